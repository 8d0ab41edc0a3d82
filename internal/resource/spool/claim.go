package spool

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Claim is room in the spool for files that no Dir counts: those without a name, and
// those that a worker writes. It is safe for concurrent use.
type Claim struct {
	spool *Spool
	size  atomic.Int64
}

// NewClaim starts an empty claim. A nil Spool has no limit.
func (s *Spool) NewClaim() *Claim {
	if s == nil {
		s = &Spool{}
	}
	return &Claim{spool: s}
}

// Add takes room for bytes that are about to be written.
func (c *Claim) Add(n int64) error {
	if err := c.spool.reserve(n); err != nil {
		return err
	}
	c.size.Add(n)
	return nil
}

// Set makes the claim what is on disk, whether or not that fits the limit.
func (c *Claim) Set(n int64) { c.spool.used.Add(n - c.size.Swap(n)) }

// Close gives the room back, once the files are gone. It never fails.
func (c *Claim) Close() error {
	c.Set(0)
	return nil
}

// Overwrite empties a file, and writes it from the start under the claim.
func (c *Claim) Overwrite(file *os.File) (io.Writer, error) { return overwrite(file, c.Add) }

// Lend runs a call to a worker, which is to be given the socket and to write only through a Meter
// on it. Each write is added to the claim before it is made. If one is refused, that is the error.
func (c *Claim) Lend(call func(socket *os.File) error) error {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "claim"), os.NewFile(uintptr(ends[1]), "meter")
	defer theirs.Close()
	refusal := make(chan error)
	go func() {
		err := c.answer(ours)
		_ = ours.Close() // which tells the worker
		refusal <- err
	}()
	err = call(theirs)
	_ = ours.Close() // nothing more is asked
	if refused := <-refusal; refused != nil {
		return refused
	}
	return err
}

// answer accepts sizes until the socket closes or one does not fit.
func (c *Claim) answer(socket io.ReadWriter) error {
	var size [4]byte
	for {
		if n, _ := io.ReadFull(socket, size[:]); n < len(size) {
			return nil
		}
		if err := c.Add(int64(binary.LittleEndian.Uint32(size[:]))); err != nil {
			return err
		}
		_, _ = socket.Write([]byte{1}) // after a failure, the next read fails too
	}
}

// Meter is a worker's side of Claim.Lend.
type Meter struct{ Socket *os.File }

// Overwrite empties a file, and writes it from the start as far as the server has room.
func (m Meter) Overwrite(file *os.File) (io.Writer, error) { return overwrite(file, m.ask) }

var errNoRoom = errors.New("the server has no room in the spool")

func (m Meter) ask(n int64) error {
	if _, err := m.Socket.Write(binary.LittleEndian.AppendUint32(nil, uint32(n))); err != nil {
		return errors.Join(errNoRoom, err)
	}
	if n, _ := m.Socket.Read(make([]byte, 1)); n == 0 {
		return errNoRoom
	}
	return nil
}

func overwrite(file *os.File, reserve func(int64) error) (io.Writer, error) {
	return &overwriter{file: file, reserve: reserve}, Explain(file.Truncate(0))
}

// overwriter does not let dirty pages pile up.
type overwriter struct {
	file    *os.File
	reserve func(int64) error
	size    int64
}

func (w *overwriter) Write(data []byte) (int, error) {
	if err := w.reserve(int64(len(data))); err != nil {
		return 0, err
	}
	n, err := w.file.WriteAt(data, w.size)
	flush(w.file, w.size, w.size+int64(n))
	w.size += int64(n)
	return n, Explain(err)
}
