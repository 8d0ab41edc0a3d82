// Package worker runs native code and decoders in supervised child processes, so
// that a crash, a hang or a leak costs one call and never the server.
//
// A worker is this same binary, executed again. It serves one call at a time over
// a Unix socket, and pixels travel as open files beside the messages.
package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"quire/internal/document"
)

const (
	workerArg = "__worker" // quire __worker KIND
	socketFD  = 3
)

// Kinds maps each kind of worker to its constructor, which gets Spec.Options.
type Kinds map[string]func(options json.RawMessage) (Handler, error)

// Handler serves one call. A *document.Error reaches the caller as it is; of any
// other error only the text does.
type Handler func(req *Request) (Reply, error)

// Request is a call as the worker sees it.
type Request struct {
	Method string
	// Files are closed when the handler returns, unless it takes them.
	Files []*os.File

	args []byte
}

// Decode unpacks the call's arguments.
func (r *Request) Decode(args any) error { return unmarshal(r.args, args) }

// Take makes the handler the owner of the i-th file.
func (r *Request) Take(i int) *os.File {
	file := r.Files[i]
	r.Files[i] = nil
	return file
}

// Reply is a handler's answer. Its files are closed once they are sent.
type Reply struct {
	Value any
	Files []*os.File
}

// Main turns this process into a worker if it was started as one, and then never
// returns. Call it first, in main and in TestMain.
func Main(kinds Kinds) {
	if len(os.Args) != 3 || os.Args[1] != workerArg {
		return
	}
	if err := serve(kinds, os.Args[2]); err != nil && !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(kinds Kinds, kind string) error {
	// systemd signals every process of a unit, but the server needs its workers to drain.
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT)
	// Both are conveniences: a name in ps, and being the kernel's first choice if all caps fail.
	_ = os.WriteFile("/proc/self/comm", []byte("quire-"+kind), 0)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	construct, ok := kinds[kind]
	if !ok {
		return fmt.Errorf("unknown kind %q", kind)
	}
	conn, err := unixConn(os.NewFile(socketFD, "parent"))
	if err != nil {
		return err
	}
	// The first call carries the options, and puts the real handler in its place.
	var handle Handler
	handle = func(req *Request) (_ Reply, err error) {
		handle, err = construct(req.args)
		return Reply{}, err
	}
	for {
		call, err := receive(conn)
		if err != nil {
			return err
		}
		reply := answer(handle, call)
		err = send(conn, reply)
		closeFiles(reply.files)
		if err != nil {
			return err
		}
	}
}

func answer(handle Handler, call message) message {
	before := cpuTime()
	reply, err := handle(&Request{Method: call.Method, Files: call.files, args: call.body})
	closeFiles(call.files)

	m := message{files: reply.Files}
	if err == nil {
		m.body, err = marshal(reply.Value)
	}
	if len(m.body) > maxMessage/2 {
		m.body, err = nil, fmt.Errorf("the reply is over %d MiB", maxMessage/2>>20)
	}
	if err != nil {
		m.Failure = err.Error()
		m.Refusal, _ = errors.AsType[*document.Error](err)
	}
	m.CPU = cpuTime() - before
	return m
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail for RUSAGE_SELF
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
