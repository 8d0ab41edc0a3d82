package worker_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/resource/worker"
)

func TestMain(m *testing.M) {
	worker.Main(worker.Kinds{"puppet": newPuppet})
	goleak.VerifyTestMain(m)
}

// newPuppet makes a worker that behaves, or misbehaves, as each call tells it to.
func newPuppet(options json.RawMessage) (worker.Handler, error) {
	if string(options) == `"broken"` {
		return nil, errors.New("no model")
	}
	return func(req *worker.Request) (worker.Reply, error) {
		switch req.Method {
		case "crash":
			panic("on purpose")
		case "freeze":
			return worker.Reply{}, errors.Join(syscall.Kill(os.Getpid(), syscall.SIGSTOP), hang())
		case "hang":
			return worker.Reply{}, hang()
		case "grow":
			return worker.Reply{}, grow()
		case "grow and hang":
			return worker.Reply{}, errors.Join(grow(), hang())
		case "refuse":
			return worker.Reply{}, fmt.Errorf("open: %w", document.Errorf(document.CodePasswordRequired, "locked"))
		case "env":
			return worker.Reply{Value: os.Environ()}, nil
		case "invert":
			return invert(req)
		default:
			return worker.Reply{Value: os.Getpid()}, nil
		}
	}, nil
}

func hang() error {
	time.Sleep(time.Hour)
	return errors.New("nobody stopped it")
}

const growth = 200 << 20

func grow() error {
	_, err := syscall.Mmap(-1, 0, growth, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_POPULATE)
	return err
}

func invert(req *worker.Request) (worker.Reply, error) {
	var shape pixels.Shape
	if err := req.Decode(&shape); err != nil {
		return worker.Reply{}, err
	}
	in, err := pixels.Map(req.Take(0), shape)
	if err != nil {
		return worker.Reply{}, err
	}
	defer in.Close()
	out, err := pixels.NewShared(shape)
	if err != nil {
		return worker.Reply{}, err
	}
	for i, level := range in.Pix {
		out.Pix[i] = ^level
	}
	return worker.Reply{Files: []*os.File{out.Detach()}}, nil
}

type testPool struct {
	*worker.Pool
	t        *testing.T
	mu       sync.Mutex
	restarts []worker.Reason
}

func newPool(t *testing.T, opts worker.PoolOptions) *testPool {
	p := &testPool{t: t}
	opts.OnRestart = func(_ string, reason worker.Reason) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.restarts = append(p.restarts, reason)
	}
	p.Pool = worker.NewPool(opts)
	t.Cleanup(p.Close)
	return p
}

func (p *testPool) call(ctx context.Context, spec *worker.Spec, call worker.Call) error {
	w, err := p.Acquire(p.t.Context(), spec)
	require.NoError(p.t, err)
	defer w.Release()
	_, err = w.Call(ctx, call)
	return err
}

func (p *testPool) pid(spec *worker.Spec) (pid int) {
	err := p.call(p.t.Context(), spec, worker.Call{Reply: &pid})
	require.NoError(p.t, err)
	return pid
}

func gone(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

func TestPixelsCrossAsFiles(t *testing.T) {
	in, err := pixels.NewShared(pixels.Shape{Width: 3, Height: 1, Channels: pixels.Grey})
	require.NoError(t, err)
	defer in.Close()
	copy(in.Pix, []byte{0, 1, 255})

	files, err := worker.RunOnce(t.Context(), &worker.Spec{Kind: "puppet"},
		worker.Call{Method: "invert", Args: in.Shape, Files: []*os.File{in.File()}})
	require.NoError(t, err)
	out, err := pixels.Map(files[0], in.Shape)
	require.NoError(t, err)
	defer out.Close()
	assert.Equal(t, []byte{255, 254, 0}, out.Pix)
}

func TestARefusalCrossesIntactAndKeepsTheWorker(t *testing.T) {
	pool, spec := newPool(t, worker.PoolOptions{}), &worker.Spec{Kind: "puppet"}
	pid := pool.pid(spec)
	err := pool.call(t.Context(), spec, worker.Call{Method: "refuse"})
	assert.Equal(t, document.Errorf(document.CodePasswordRequired, "locked"), err)
	assert.Equal(t, pid, pool.pid(spec))
}

func TestAWorkerThatMisbehavesIsGoneWhenTheCallReturns(t *testing.T) {
	for method, reason := range map[string]worker.Reason{"crash": worker.Crashed, "freeze": worker.Frozen, "grow and hang": worker.OverCap} {
		t.Run(method, func(t *testing.T) {
			pool, spec := newPool(t, worker.PoolOptions{}), &worker.Spec{Kind: "puppet", MemoryCap: growth / 2}
			pid := pool.pid(spec)
			err := pool.call(t.Context(), spec, worker.Call{Method: method})
			var died *worker.DiedError
			require.ErrorAs(t, err, &died)
			assert.Equal(t, reason, died.Reason)
			assert.True(t, gone(pid))
			assert.NotEqual(t, pid, pool.pid(spec))
			assert.Equal(t, []worker.Reason{reason}, pool.restarts)
		})
	}
}

func TestCancellingStopsTheWorkerFirst(t *testing.T) {
	pool, spec := newPool(t, worker.PoolOptions{}), &worker.Spec{Kind: "puppet"}
	pid := pool.pid(spec)
	w, err := pool.Acquire(t.Context(), spec)
	require.NoError(t, err)
	defer w.Release()
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, assert.AnError)
	defer cancel()
	_, err = w.Call(ctx, worker.Call{Method: "hang"})
	require.ErrorIs(t, err, assert.AnError)
	assert.True(t, gone(pid))
}

func TestAWorkerThatHasGrownIsRecycled(t *testing.T) {
	pool := newPool(t, worker.PoolOptions{})
	spec := &worker.Spec{Kind: "puppet", MemoryCap: growth / 2, RecycleAbove: growth / 2}
	pid := pool.pid(spec)
	err := pool.call(t.Context(), spec, worker.Call{Method: "grow", ExtraMemory: growth})
	require.NoError(t, err)
	assert.True(t, gone(pid))
	assert.Equal(t, []worker.Reason{worker.Recycled}, pool.restarts)
}

func TestAnIdleWorkerThatWasKilledCostsNoCall(t *testing.T) {
	pool, spec := newPool(t, worker.PoolOptions{}), &worker.Spec{Kind: "puppet"}
	pid := pool.pid(spec)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	require.Eventually(t, func() bool { return gone(pid) }, time.Minute, 10*time.Millisecond)
	assert.NotEqual(t, pid, pool.pid(spec))
}

func TestIdleWorkersExit(t *testing.T) {
	pool := newPool(t, worker.PoolOptions{IdleExit: 50 * time.Millisecond})
	pid := pool.pid(&worker.Spec{Kind: "puppet"})
	require.Eventually(t, func() bool { return len(pool.Workers()) == 0 }, time.Minute, 10*time.Millisecond)
	assert.True(t, gone(pid), "it is listed until it has ended")
}

func TestKindsShareTheResidentAllowance(t *testing.T) {
	pool := newPool(t, worker.PoolOptions{Size: 1, Bytes: 2})
	a, b, c := &worker.Spec{
		Kind: "puppet", Allowance: 1,
	}, &worker.Spec{Kind: "puppet", Allowance: 1}, &worker.Spec{Kind: "puppet", Allowance: 1}
	pidA, pidB := pool.pid(a), pool.pid(b)
	assert.Equal(t, pidA, pool.pid(a))
	pool.pid(c)
	assert.True(t, gone(pidB), "the longest idle makes room")
	assert.Len(t, pool.Workers(), 2)

	w := pool.TryAcquire(t.Context(), a)
	require.NotNil(t, w)
	assert.Nil(t, pool.TryAcquire(t.Context(), c), "only one may be busy")
	w.Release()
}

func TestEachKindIsCountedAtItsOwnSize(t *testing.T) {
	pool := newPool(t, worker.PoolOptions{Size: 2, Bytes: 190})
	small, large := &worker.Spec{Kind: "puppet", Allowance: 64}, &worker.Spec{Kind: "puppet", Allowance: 190}
	assert.Equal(t, []int{2, 1, 0}, []int{pool.Fit(small), pool.Fit(large), pool.Fit(&worker.Spec{Allowance: 191})})

	one, two := pool.TryAcquire(t.Context(), small), pool.TryAcquire(t.Context(), small)
	require.True(t, one != nil && two != nil)
	one.Release()
	assert.Nil(t, pool.TryAcquire(t.Context(), large), "a small one is still busy")
	two.Release()
	pid := pool.pid(large)
	require.Len(t, pool.Workers(), 1, "both small ones make room")
	assert.Equal(t, pid, pool.Workers()[0].PID)
}

func TestThePoolIsNotLockedWhileAWorkerEnds(t *testing.T) {
	var pool *worker.Pool
	ended := 0
	pool = worker.NewPool(worker.PoolOptions{OnRestart: func(string, worker.Reason) {
		ended++
		assert.Empty(t, pool.Workers())
	}})
	w, err := pool.Acquire(t.Context(), &worker.Spec{Kind: "puppet", RecycleAbove: 1})
	require.NoError(t, err)
	w.Release()
	assert.Equal(t, 1, ended)
}

func TestAWorkerThatWillNotStartSaysWhy(t *testing.T) {
	pool := newPool(t, worker.PoolOptions{})
	_, err := pool.Acquire(t.Context(), &worker.Spec{Kind: "puppet", Options: "broken"})
	require.ErrorIs(t, err, worker.ErrStart)
	require.ErrorContains(t, err, "no model")
	assert.NotZero(t, pool.pid(&worker.Spec{Kind: "puppet"}), "its turn came back")
}

func TestWorkersInheritNoSecrets(t *testing.T) {
	t.Setenv("QUIRE_SERVER_TOKENS", "secret")
	var env []string
	_, err := worker.RunOnce(t.Context(), &worker.Spec{Kind: "puppet", Env: []string{"A=b"}}, worker.Call{Method: "env", Reply: &env})
	require.NoError(t, err)
	assert.Contains(t, env, "A=b")
	assert.NotContains(t, env, "QUIRE_SERVER_TOKENS=secret")
}
