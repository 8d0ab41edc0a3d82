package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// throttledHandler passes on River's warnings and errors, each at most twice a minute:
// while the database is down, River reports every poll.
type throttledHandler struct {
	slog.Handler
	lastSeen *sync.Map // time.Time by message; River's messages are constants
}

func newThrottledHandler(next slog.Handler) slog.Handler {
	return throttledHandler{next, new(sync.Map)}
}

func (h throttledHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

func (h throttledHandler) Handle(ctx context.Context, record slog.Record) error {
	if last, seen := h.lastSeen.Load(record.Message); seen && record.Time.Sub(last.(time.Time)) < 30*time.Second {
		return nil
	}
	h.lastSeen.Store(record.Message, record.Time)
	return h.Handler.Handle(ctx, record)
}

func (h throttledHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return throttledHandler{h.Handler.WithAttrs(attrs), h.lastSeen}
}

func (h throttledHandler) WithGroup(name string) slog.Handler {
	return throttledHandler{h.Handler.WithGroup(name), h.lastSeen}
}
