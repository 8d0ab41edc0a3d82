package llm

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"quire/internal/llm/gate"
)

// Admission decides when a call may go to a model server. One is shared by all clients.
type Admission struct {
	// Gated admits the tasks whose names start with one of Prefixes, and Ungated the rest.
	Gated, Ungated gate.Gate
	Prefixes       []string
	Logger         *slog.Logger
	// Observe, if set, hears of every call as it ends. One that got no slot ran for 0.
	Observe func(task string, waited, ran time.Duration, err error)
}

// run makes a call once it has a slot.
func (a *Admission) run(ctx context.Context, task string, call func() error) (err error) {
	var waited, ran time.Duration
	start := time.Now()
	if a.Observe != nil {
		defer func() { a.Observe(task, waited, ran, err) }()
	}

	gated := slices.ContainsFunc(a.Prefixes, func(prefix string) bool { return strings.HasPrefix(task, prefix) })
	through := a.Ungated
	if gated {
		through = a.Gated
	}
	lease, err := through.Acquire(ctx)
	waited = time.Since(start)
	if err != nil {
		return err
	}
	defer lease.Release()
	if gated {
		a.Logger.InfoContext(ctx, "page_memory.vlm_gate.acquired", "task", task, "inflight", lease.InFlight, "waited", waited)
	}
	err = call()
	ran = time.Since(start) - waited
	return err
}
