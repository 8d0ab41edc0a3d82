package worker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"quire/internal/document"
)

// Spec says how to start a worker. A pool reuses a worker only for the same *Spec.
type Spec struct {
	Kind string
	// Options go, as JSON, to the kind's constructor.
	Options any
	// Env adds to the few variables that workers inherit.
	Env []string
	// Allowance is what a pool that counts bytes counts the worker at.
	Allowance int64
	// MemoryCap is the private memory above which the worker is killed. 0 is no cap.
	MemoryCap int64
	// Bounded says that no input can make the worker grow fast, so that its cap is only
	// there for leaks, and need not be checked often.
	Bounded bool
	// RecycleAbove is the private memory above which it is not used again. 0 is never.
	RecycleAbove int64
}

// Call is one request to a worker.
type Call struct {
	Method string
	Args   any
	// Files stay open, and the caller's.
	Files []*os.File
	// Reply, unless nil, receives the handler's value.
	Reply any
	// ExtraMemory raises the worker's cap for this call.
	ExtraMemory int64
}

// ErrStart marks a worker that could not be started or refused its options.
var ErrStart = errors.New("worker did not start")

// Reason is why a worker went away.
type Reason string

// The ends that a worker can meet.
const (
	Crashed   Reason = "crashed"
	Frozen    Reason = "frozen"
	OverCap   Reason = "over_memory"
	Cancelled Reason = "cancelled"
	Recycled  Reason = "recycled"
)

// DiedError is a call whose worker did not live to answer it.
type DiedError struct {
	Kind   string
	Reason Reason
	// Detail is its exit status and the start of what it wrote, for the log.
	Detail string
}

func (e *DiedError) Error() string {
	what := map[Reason]string{Crashed: "crashed", Frozen: "stopped responding", OverCap: "went over its memory cap"}
	return fmt.Sprintf("the %s worker %s", e.Kind, what[e.Reason])
}

// Attempts is how many workers one page may kill in a row. The first may be chance.
const Attempts = 2

// Died is the death of a worker during the call that failed with err, or nil.
func Died(err error) *DiedError {
	if died, ok := errors.AsType[*DiedError](err); ok && !errors.Is(err, ErrStart) {
		return died
	}
	return nil
}

// PageError is the outcome for a page on which Attempts workers have died.
func (e *DiedError) PageError() *document.PageError {
	return &document.PageError{Why: e.Error() + " on this page, and again on a second try", Cause: e}
}

// cancelGrace lets a call that is nearly done finish, which saves starting a new worker.
const cancelGrace = 100 * time.Millisecond

// process is a running worker. It has one owner at a time.
type process struct {
	spec   *Spec
	cmd    *exec.Cmd
	conn   *net.UnixConn
	stderr firstBytes
	exited chan struct{}

	ended Reason        // set once its owner has killed it
	cpu   time.Duration // of the last call
}

// RunOnce serves one call in a worker of its own, which is gone when it returns.
func RunOnce(ctx context.Context, spec *Spec, call Call) ([]*os.File, error) {
	p, err := start(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer p.kill(Recycled)
	return p.call(ctx, call)
}

func start(ctx context.Context, spec *Spec) (*process, error) {
	p, err := spawn(spec)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStart, err)
	}
	if _, err := p.call(ctx, Call{Args: spec.Options}); err != nil {
		p.kill(Crashed)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, fmt.Errorf("%w: %w", ErrStart, err)
	}
	return p, nil
}

// executable is still this build after an upgrade has replaced its file. The Makefile has the linker
// set it to the plain binary in a race build, whose workers would be too slow and too large.
var executable = "/proc/self/exe"

func spawn(spec *Spec) (*process, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("make socket pair: %w", err)
	}
	theirs := os.NewFile(uintptr(fds[1]), "child")
	defer theirs.Close()
	conn, err := unixConn(os.NewFile(uintptr(fds[0]), "parent"))
	if err != nil {
		return nil, err
	}

	p := &process{spec: spec, conn: conn, exited: make(chan struct{})}
	p.cmd = &exec.Cmd{
		Path:        executable,
		Args:        []string{os.Args[0], workerArg, spec.Kind},
		Env:         append(inheritedEnv(), spec.Env...),
		Stderr:      &p.stderr,
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
		WaitDelay:   time.Second,
	}
	started := make(chan error)
	go func() {
		// Pdeathsig fires when the thread that forked ends, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := withLaxTimers(p.cmd.Start)
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // the outcome is in ProcessState
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return p, nil
}

// withLaxTimers lets the kernel fire the calling thread's timers late, and so those of a
// process that it starts. After each call into C, Go's monitor thread sleeps fifty times for
// 20 µs, and waking so often would cost a worker 3% of its time.
func withLaxTimers(start func() error) error {
	const slack, asBefore = 40 * time.Millisecond, 0
	// Both only save time, and a sandbox may refuse them.
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0)
	err := start()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, asBefore, 0, 0, 0)
	return err
}

// inheritedEnv leaves out everything else, because workers parse untrusted files
// and the server's environment holds secrets.
func inheritedEnv() []string {
	prefixes := []string{"PATH=", "HOME=", "TMPDIR=", "LD_LIBRARY_PATH=", "TESSDATA_PREFIX=", "GOCOVERDIR=", "GORACE=", "QEMU_"}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
}

type outcome struct {
	reply message
	err   error
}

// call returns only when the worker has answered or is gone, so that the caller
// may then count the call's memory as free.
func (p *process) call(ctx context.Context, call Call) ([]*os.File, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	args, err := marshal(call.Args)
	if err != nil {
		return nil, fmt.Errorf("encode %s call: %w", call.Method, err)
	}
	p.stderr.reset()
	p.cpu = 0
	done := make(chan outcome, 1)
	go func() { done <- p.exchange(call, args) }()
	o := p.supervise(ctx, done, call.ExtraMemory)
	if o.err != nil {
		p.kill(Crashed)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, &DiedError{Kind: p.spec.Kind, Reason: p.ended, Detail: p.exitDetail()}
	}
	p.cpu = o.reply.CPU
	if err := decodeReply(o.reply, call.Reply); err != nil {
		closeFiles(o.reply.files)
		return nil, err
	}
	return o.reply.files, nil
}

func (p *process) exchange(call Call, args []byte) (o outcome) {
	if o.err = send(p.conn, message{header{Method: call.Method}, args, call.Files}); o.err == nil {
		o.reply, o.err = receive(p.conn)
	}
	return o
}

// supervise waits for the call's outcome, and kills the worker if it must.
func (p *process) supervise(ctx context.Context, done <-chan outcome, extraMemory int64) outcome {
	watch := watchdog{pid: p.PID(), minInterval: minInterval}
	if p.spec.Bounded {
		watch.minInterval = maxInterval
	}
	if p.spec.MemoryCap > 0 {
		watch.memoryCap = p.spec.MemoryCap + extraMemory
	}
	alarm := time.NewTimer(watch.minInterval)
	defer alarm.Stop()
	cancelled := ctx.Done()
	var graceOver <-chan time.Time
	for p.ended == "" {
		select {
		case o := <-done:
			return o
		case <-cancelled:
			cancelled, graceOver = nil, time.After(cancelGrace)
		case <-graceOver:
			p.kill(Cancelled)
		case <-alarm.C:
			reason, interval := watch.check()
			if reason != "" {
				p.kill(reason)
			}
			alarm.Reset(interval)
		}
	}
	return <-done
}

func decodeReply(reply message, into any) error {
	switch {
	case reply.Refusal != nil:
		if cause, ok := strings.CutPrefix(reply.Failure, reply.Refusal.Message+": "); ok {
			reply.Refusal.Cause = errors.New(cause)
		}
		return reply.Refusal
	case reply.Failure != "":
		return errors.New(reply.Failure)
	case into == nil:
		return nil
	default:
		return unmarshal(reply.body, into)
	}
}

// kill ends the worker and waits until its memory is free. The first reason stands.
func (p *process) kill(reason Reason) {
	if p.ended != "" {
		return
	}
	p.ended = reason
	_ = p.cmd.Process.Kill() // fails only if it has exited already
	<-p.exited
	_ = p.conn.Close() // its peer is gone
}

// PID is the id of the worker's process.
func (p *process) PID() int { return p.cmd.Process.Pid }

func (p *process) exitDetail() string {
	return strings.TrimSpace(fmt.Sprintf("%v %s", p.cmd.ProcessState, &p.stderr))
}

// firstBytes keeps the start of what a worker writes, which is where a crash gives its cause.
type firstBytes struct {
	mu   sync.Mutex
	text []byte
}

func (f *firstBytes) Write(data []byte) (int, error) {
	const keep = 1024
	f.mu.Lock()
	defer f.mu.Unlock()
	f.text = append(f.text, data[:min(len(data), keep-len(f.text))]...)
	return len(data), nil
}

func (f *firstBytes) String() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return string(f.text)
}

func (f *firstBytes) reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.text = f.text[:0]
}
