package gate_test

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

	"quire/internal/llm/gate"
	"quire/internal/testkit/testenv"
)

func portOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

func await(t *testing.T, server *testenv.Redis, want, command string, args ...any) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(fmt.Sprintf("%s", server.Do(command, args...)), want) },
		patience, 20*time.Millisecond, want)
}

func TestAClusterServesFromAnyOfItsNodes(t *testing.T) {
	t.Parallel()
	var nodes []*testenv.Redis
	bus := testenv.FreeAddr(t)
	for _, addr := range []string{bus, testenv.FreeAddr(t)} {
		nodes = append(nodes, testenv.StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", portOf(addr)))
	}
	nodes[0].Do("CLUSTER", "ADDSLOTSRANGE", 0, 8191)
	nodes[1].Do("CLUSTER", "ADDSLOTSRANGE", 8192, 16383)
	nodes[1].Do("CLUSTER", "MEET", "127.0.0.1", portOf(nodes[0].Addr), portOf(bus))
	var gates []gate.Gate
	for _, node := range nodes {
		await(t, node, "cluster_state:ok", "CLUSTER", "INFO")
		gates = append(gates, connect(t, node, time.Hour, gate.Options{Limit: 2, Wait: time.Second}))
	}
	first, second := acquire(t, gates[0]), acquire(t, gates[1])
	assert.Equal(t, []int{1, 2}, []int{first.InFlight, second.InFlight})
	requireBusy(t, gates[0], "vlm_wait_timeout_seconds")
	second.Release()
	acquire(t, gates[0])
}

func TestSentinelsNameTheMasterAlsoAfterAFailover(t *testing.T) {
	t.Parallel()
	master := testenv.StartRedis(t, "--repl-diskless-sync-delay", "0")
	replica := testenv.StartRedis(t, "--replicaof", "127.0.0.1", portOf(master.Addr))
	await(t, replica, "master_link_status:up", "INFO", "replication")
	conf := filepath.Join(t.TempDir(), "sentinel.conf")
	require.NoError(t, os.WriteFile(conf, []byte("sentinel monitor gate 127.0.0.1 "+portOf(master.Addr)+" 1\n"), 0o600))
	sentinel := testenv.StartRedis(t, conf, "--sentinel")
	// The first Sentinel of the two is down.
	g := connect(t, &testenv.Redis{URL: "redis://" + testenv.FreeAddr(t) + "?master_name=gate&addr=" + sentinel.Addr},
		time.Hour, gate.Options{Limit: 5, Wait: patience})
	acquire(t, g)
	assert.EqualValues(t, 1, master.Do("ZCARD", gate.InFlightKey))

	await(t, sentinel, "master-link-status ok", "SENTINEL", "REPLICAS", "gate")
	sentinel.Do("SENTINEL", "FAILOVER", "gate")
	await(t, sentinel, portOf(replica.Addr), "SENTINEL", "get-master-addr-by-name", "gate")
	master.Do("REPLICAOF", "127.0.0.1", portOf(replica.Addr)) // as the Sentinel does some seconds later
	acquire(t, g)
	await(t, replica, "=2)", "ZCARD", gate.InFlightKey)
}
