package testenv

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Postgres is a database server of the test's own, on loopback.
type Postgres struct {
	tb         testing.TB
	dir        string
	host, port string
	user       *syscall.Credential
	cmd        *exec.Cmd
}

// StartPostgres starts an empty server that stops when the test ends.
func StartPostgres(tb testing.TB) *Postgres {
	tb.Helper()
	// Not tb.TempDir, whose parent another user cannot enter.
	dir, err := os.MkdirTemp("", "quire-postgres-")
	require.NoError(tb, err)
	p := &Postgres{tb: tb, dir: dir}
	tb.Cleanup(func() {
		p.Stop()
		require.NoError(tb, os.RemoveAll(dir))
	})
	p.host, p.port, err = net.SplitHostPort(FreeAddr(tb))
	require.NoError(tb, err)
	if os.Geteuid() == 0 { // Postgres refuses to run as root
		p.user = nobody(tb)
		require.NoError(tb, os.Chown(dir, int(p.user.Uid), int(p.user.Gid)))
	}
	output, err := p.command("initdb", "-D", dir, "-U", "quire", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput()
	require.NoError(tb, err, "%s", output)
	p.Start()
	return p
}

// NewDatabase makes an empty database, and returns its jobs.database_url, which survives a restart.
func (p *Postgres) NewDatabase(tb testing.TB) string {
	tb.Helper()
	name := rand.Text()
	output, err := p.command("createdb", "-h", p.host, "-p", p.port, "-U", "quire", name).CombinedOutput()
	require.NoError(tb, err, "%s", output)
	return fmt.Sprintf("postgres://quire@%s/%s?sslmode=disable", net.JoinHostPort(p.host, p.port), name)
}

// Start starts a stopped server again, with its data, and waits until it answers.
func (p *Postgres) Start() {
	p.tb.Helper()
	p.cmd = p.command("postgres", "-D", p.dir, "-h", p.host, "-p", p.port, "-k", "", "-c", "shared_buffers=32MB", "-c", "max_connections=300")
	require.NoError(p.tb, p.cmd.Start())
	require.Eventually(p.tb, func() bool {
		return p.command("pg_isready", "-h", p.host, "-p", p.port, "-U", "quire", "-d", "postgres").Run() == nil
	}, 2*time.Minute, 100*time.Millisecond, "Postgres did not start")
}

// Stop ends the server without a checkpoint, so that it has to recover as from a crash.
func (p *Postgres) Stop() {
	if p.cmd == nil {
		return
	}
	_ = p.cmd.Process.Signal(syscall.SIGQUIT) // fails only if it has already exited
	_ = p.cmd.Wait()
	p.cmd = nil
}

func (p *Postgres) command(name string, args ...string) *exec.Cmd {
	// Debian keeps the server's programs off PATH.
	paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	if len(paths) == 0 {
		paths = []string{Program(p.tb, name)}
	}
	cmd := exec.Command(paths[len(paths)-1], args...)
	cmd.Dir = p.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user, Pdeathsig: syscall.SIGQUIT}
	return cmd
}

func nobody(tb testing.TB) *syscall.Credential {
	tb.Helper()
	account, err := user.Lookup("nobody")
	require.NoError(tb, err)
	uid, err := strconv.ParseUint(account.Uid, 10, 32)
	require.NoError(tb, err)
	gid, err := strconv.ParseUint(account.Gid, 10, 32)
	require.NoError(tb, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// StartPooler puts PgBouncer, in transaction mode, before a database. It returns the URL that goes through it.
func (p *Postgres) StartPooler(tb testing.TB, databaseURL string) string {
	tb.Helper()
	addr := FreeAddr(tb)
	host, port, err := net.SplitHostPort(addr)
	require.NoError(tb, err)
	settings := fmt.Sprintf("[databases]\n* = host=%s port=%s user=quire\n[pgbouncer]\nlisten_addr = %s\nlisten_port = %s\n"+
		"unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n",
		p.host, p.port, host, port)
	require.NoError(tb, os.WriteFile(filepath.Join(p.dir, "pooler.ini"), []byte(settings), 0o644))
	cmd := p.command("pgbouncer", "pooler.ini")
	require.NoError(tb, cmd.Start())
	tb.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	awaitListening(tb, addr, "PgBouncer")
	return strings.Replace(databaseURL, net.JoinHostPort(p.host, p.port), addr, 1)
}
