package clients

import (
	"net"

	"golang.org/x/sys/unix"
)

const (
	// receiveBytes, which the kernel doubles, still lets a client 50 ms away send faster than its scan is read.
	receiveBytes = 128 << 10
	unsentBytes  = 32 << 10
)

// boundBuffers keeps a connection's kernel buffers small. They count against the
// cgroup, and left alone they grow to megabytes for a fast sender or a stalled reader.
// A connection that refuses the options works without them.
func boundBuffers(conn net.Conn) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	_ = tcp.SetReadBuffer(receiveBytes)
	if raw, err := tcp.SyscallConn(); err == nil {
		// Unlike a small send buffer, this does not slow a client that is reading.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, unsentBytes)
		})
	}
}
