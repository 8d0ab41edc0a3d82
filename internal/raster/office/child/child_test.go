package child_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/raster/office"
	"quire/internal/raster/office/child"
	"quire/internal/resource/worker"
)

func TestMain(m *testing.M) {
	worker.Main(worker.Kinds{office.Kind: child.New})
	os.Exit(m.Run())
}

// A shell stands in for LibreOffice, since it can be told what to try.
func TestTheProgramReachesOnlyItsOwnFolder(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside")
	require.NoError(t, os.WriteFile(outside, []byte("text\n"), 0o600))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	address := strings.Replace(listener.Addr().String(), ":", "/", 1)

	run := func(script string) (int, error) {
		command := office.Command{Program: "/usr/bin/bash", Args: []string{"-c", script}, Dir: t.TempDir()}
		return worker.RunProgram(t.Context(), &worker.Spec{Kind: office.Kind, MemoryCap: 40 << 20}, worker.Call{Args: command},
			func(spent time.Duration) { assert.Positive(t, spent) })
	}
	for script, allowed := range map[string]bool{
		"echo text > own && read line < own": true, "read line < " + outside: false, "echo text > " + outside: false,
		"read line < /etc/passwd": false, "exec 3<>/dev/tcp/" + address: false, "exec 3<>/dev/udp/" + address: false,
		"(true) && true": false, fmt.Sprint("kill -0 ", os.Getpid()): false,
	} {
		status, err := run(script)
		require.NoError(t, err, script)
		assert.Equal(t, allowed, status == 0, script)
	}

	_, err = run("printf -v text %100000000s; while :; do :; done")
	require.NotNil(t, worker.Died(err), "%v", err)
	assert.Equal(t, worker.OverCap, worker.Died(err).Reason)
}
