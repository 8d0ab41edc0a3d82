package worker

import (
	"context"
	"fmt"
	"time"
)

// RunProgram is RunOnce for a worker whose handler does not reply, but replaces its process with another
// program. That is watched as the worker was, until it ends. It returns the program's exit status, and tells spent of its
// processor time however it ends.
func RunProgram(ctx context.Context, spec *Spec, call Call, spent func(time.Duration)) (status int, err error) {
	args, err := marshal(call.Args)
	if err != nil {
		return 0, fmt.Errorf("encode the call: %w", err)
	}
	p, err := start(ctx, spec)
	if err != nil {
		return 0, err
	}
	defer func() {
		p.kill(Recycled)
		spent(p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime())
	}()

	done := make(chan outcome, 1)
	go func() {
		o := p.exchange(call, args)
		if o.err != nil { // the socket closes as the program starts
			<-p.exited
		}
		done <- o
	}()
	switch o := p.supervise(ctx, done, call.ExtraMemory); {
	case o.err == nil:
		return 0, decodeReply(o.reply, nil)
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case p.ended != "" || !p.cmd.ProcessState.Exited():
		p.kill(Crashed)
		return 0, &DiedError{Kind: spec.Kind, Reason: p.ended, Detail: p.cmd.ProcessState.String()} // what it wrote may quote the document
	default:
		return p.cmd.ProcessState.ExitCode(), nil
	}
}
