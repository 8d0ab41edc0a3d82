package clients_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/api/server/clients"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serve returns a function that opens a connection and sends it the start of a request.
func serve(t *testing.T, limits clients.Limits, handler http.HandlerFunc) func(start string) net.Conn {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := &http.Server{Handler: handler}
	stopped := make(chan error)
	go func() { stopped <- clients.Serve(server, listener, limits) }()
	t.Cleanup(func() {
		require.NoError(t, server.Close())
		assert.ErrorIs(t, <-stopped, http.ErrServerClosed)
	})
	return func(start string) net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = io.WriteString(conn, start)
		require.NoError(t, err)
		return conn
	}
}

const get = "GET / HTTP/1.1\r\nHost: quire\r\n\r\n"

func post(length int) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: quire\r\nContent-Length: %d\r\n\r\n", length)
}

func status(t *testing.T, conn net.Conn) int {
	t.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer reply.Body.Close()
	return reply.StatusCode
}

func swallow(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); errors.Is(err, clients.ErrStalled) {
		w.WriteHeader(http.StatusRequestTimeout)
	}
}

func TestATrickleTimesOutThoughItNeverPauses(t *testing.T) {
	stalled := make(chan error, 1)
	dial := serve(t, clients.Limits{Connections: 8, Timeout: 300 * time.Millisecond}, func(_ http.ResponseWriter, r *http.Request) {
		_, err := io.Copy(io.Discard, r.Body)
		stalled <- err
	})
	conn := dial(post(1000))
	for range 1000 {
		if _, err := conn.Write([]byte{0}); err != nil || len(stalled) > 0 {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	assert.ErrorIs(t, <-stalled, clients.ErrStalled)
}

func TestSlowWorkIsNotHeldAgainstTheClient(t *testing.T) {
	const timeout = time.Second
	dial := serve(t, clients.Limits{Connections: 8, Timeout: timeout}, func(w http.ResponseWriter, r *http.Request) {
		swallow(w, r)
		swallow(w, r)
		time.Sleep(timeout * 3 / 2)
		assert.NoError(t, r.Context().Err())
		_, _ = io.WriteString(w, "done")
	})
	assert.Equal(t, http.StatusOK, status(t, dial(post(2)+"hi")))
}

func TestAReaderThatStallsHoldsLittleAndIsDropped(t *testing.T) {
	failed := make(chan error, 1)
	dial := serve(t, clients.Limits{Connections: 8, Timeout: 300 * time.Millisecond}, func(w http.ResponseWriter, _ *http.Request) {
		taken, err := w.Write(make([]byte, 16<<20))
		assert.Less(t, taken, 1<<20, "bytes in the kernel's buffers")
		failed <- err
	})
	dial(get)
	assert.ErrorIs(t, <-failed, os.ErrDeadlineExceeded)
}

func TestAClientThatSendsEverythingFirstSeesAnEarlyRefusal(t *testing.T) {
	dial := serve(t, clients.Limits{Connections: 8, Timeout: time.Minute}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	const size = 32 << 20
	conn := dial(post(size))
	_, err := conn.Write(make([]byte, size))
	require.NoError(t, err)
	assert.Equal(t, http.StatusTooManyRequests, status(t, conn))

	assert.Equal(t, http.StatusTooManyRequests, status(t, dial(post(size))), "the answer does not wait for the body")
}

func TestStalledConnectionsMakeWayForNewOnes(t *testing.T) {
	dial := serve(t, clients.Limits{Connections: 2, Timeout: time.Hour}, swallow)
	dial("GET / HT")
	dial(post(100))
	dial("")
	assert.Equal(t, http.StatusOK, status(t, dial(get)))
}

func TestAConnectionThatIsBeingServedIsNeverEvicted(t *testing.T) {
	entered, proceed := make(chan struct{}, 2), make(chan struct{})
	dial := serve(t, clients.Limits{Connections: 1, Timeout: time.Minute}, func(http.ResponseWriter, *http.Request) {
		entered <- struct{}{}
		<-proceed
	})
	first := dial(get)
	<-entered
	second := dial(get)
	time.Sleep(1200 * time.Millisecond)
	assert.Empty(t, entered, "the second connection is over the limit")

	close(proceed)
	assert.Equal(t, http.StatusOK, status(t, first))
	assert.Equal(t, http.StatusOK, status(t, second))
}

func TestReadersThatKeepUpButNeverEndMakeWayToo(t *testing.T) {
	dial := serve(t, clients.Limits{Connections: 4, Timeout: time.Hour}, func(w http.ResponseWriter, r *http.Request) {
		for err := error(nil); err == nil && r.URL.Path == "/endless"; {
			_, err = w.Write(make([]byte, 32<<10))
		}
	})
	for range 4 {
		conn := dial("GET /endless HTTP/1.1\r\nHost: quire\r\n\r\n")
		go func() {
			for err := error(nil); err == nil; time.Sleep(10 * time.Millisecond) {
				_, err = conn.Read(make([]byte, 32<<10))
			}
		}()
	}
	assert.Equal(t, http.StatusOK, status(t, dial(get)))
}

func TestAHeadOfVeryManyLinesIsRefusedAndABodyIsNot(t *testing.T) {
	dial := serve(t, clients.Limits{Connections: 8, Timeout: time.Hour}, swallow)
	assert.Equal(t, http.StatusBadRequest, status(t, dial("GET / HTTP/1.1\r\n"+strings.Repeat("a:\r\n", 900))))

	lines := post(9000) + strings.Repeat("\n", 9000)
	conn := dial(lines)
	assert.Equal(t, http.StatusOK, status(t, conn))
	_, err := io.WriteString(conn, lines)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, status(t, conn))
}
