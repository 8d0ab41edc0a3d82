package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/require"
)

// Redis is a redis-server of the test's own, on loopback, that keeps nothing on disk.
type Redis struct {
	// Addr is its host:port, and URL the same as a redis.url. Both survive a restart.
	Addr, URL string
	// Socket is the path of its Unix socket.
	Socket string

	tb   testing.TB
	args []string
	cmd  *exec.Cmd
}

// StartRedis starts a server that stops when the test ends. args go first on its command line.
func StartRedis(tb testing.TB, args ...string) *Redis {
	tb.Helper()
	addr := FreeAddr(tb)
	r := &Redis{Addr: addr, URL: "redis://" + addr, Socket: filepath.Join(os.TempDir(), "quire-redis-"+addr), tb: tb, args: args}
	tb.Cleanup(r.Stop)
	r.Start()
	return r
}

// Start starts a stopped server again, empty, and waits until it listens.
func (r *Redis) Start() {
	r.tb.Helper()
	host, port, err := net.SplitHostPort(r.Addr)
	require.NoError(r.tb, err)
	cmd := exec.Command(Program(r.tb, "redis-server"), slices.Concat(r.args, []string{
		"--bind", host, "--port", port, "--unixsocket", r.Socket, "--save", "", "--appendonly", "no",
	})...)
	cmd.Dir = r.tb.TempDir()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(r.tb, cmd.Start())
	r.cmd = cmd
	awaitListening(r.tb, r.Addr, "redis-server")
}

// Do runs a command, which must succeed, and returns its reply.
func (r *Redis) Do(command string, args ...any) any {
	r.tb.Helper()
	conn, err := redis.Dial("tcp", r.Addr)
	require.NoError(r.tb, err)
	defer conn.Close()
	reply, err := conn.Do(command, args...)
	require.NoError(r.tb, err)
	return reply
}

// Stop kills the server, as a crash would.
func (r *Redis) Stop() {
	if r.cmd == nil {
		return
	}
	_ = r.cmd.Process.Kill() // fails only if it has already exited
	_ = r.cmd.Wait()         // reports the kill
	_ = os.Remove(r.Socket)
	r.cmd = nil
}
