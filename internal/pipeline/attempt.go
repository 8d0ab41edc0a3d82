package pipeline

import (
	"context"
	"errors"

	"quire/internal/document"
	"quire/internal/resource/budget"
	"quire/internal/resource/worker"
)

// atEngine is how every call to an engine is made: in its turn, within its time, and once more if its worker died.
func (p *Pipeline) atEngine(ctx context.Context, s *queuedEngine, call func(context.Context) error) error {
	turn, err := p.takeSlot(ctx, s.turns)
	if err != nil {
		return err
	}
	defer turn.Release()
	slot, err := p.takeSlot(ctx, p.readSlots)
	if err != nil {
		return err
	}
	defer slot.Release()
	if err := s.cooldownError(); err != nil {
		return err
	}

	defer p.timer(ctx, stageRead)()
	if s.remote() {
		return call(ctx) // a model call has its own deadline, and may wait at the gate
	}
	for range worker.Attempts {
		if err = p.withPageTimeout(ctx, call); worker.Died(err) == nil {
			break
		}
	}
	switch code := document.CodeOf(err); {
	case ctx.Err() != nil || document.TimedOut(err) > 0:
	case code == document.CodeEngineUnavailable:
		p.opts.Logger.ErrorContext(ctx, "engine did not load", "engine", s.Name, "error", err)
		s.coolDown(err, p.opts.Cooldown)
	case worker.Died(err) != nil:
		return worker.Died(err).PageError()
	case code == document.CodeInternal:
		return &document.PageError{Why: s.info.Name + " failed on this page; the server's log has the cause", Cause: err}
	}
	return err
}

func (p *Pipeline) withPageTimeout(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := document.WithPageTimeout(ctx, p.opts.PageTimeout)
	defer cancel()
	err := call(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// takeSlot waits for one of a ledger's slots, and reports how long that took.
func (p *Pipeline) takeSlot(ctx context.Context, slots *budget.Ledger) (*budget.Reservation, error) {
	defer p.timer(ctx, stageWait)()
	return slots.Reserve(ctx, 1)
}

// notEngineError marks a failure on the way to an engine, which another engine would not mend.
type notEngineError struct{ error }

func (e notEngineError) Unwrap() error { return e.error }

// failure says what follows from an error.
type failure struct {
	// page is set if only that page is lost. Otherwise the request is.
	page *document.PageError
	// engine means that another engine might succeed.
	engine bool
}

// classify is the one judge of errors. A busy model is not its engine's fault: the caller is told to come back.
func classify(err error) failure {
	page, _ := errors.AsType[*document.PageError](err)
	code := document.CodeOf(err)
	blameless := code.CallerFault() || code == document.CodeModelBusy || document.TimedOut(err) > 0 || errors.As(err, new(notEngineError))
	return failure{page: page, engine: !blameless}
}
