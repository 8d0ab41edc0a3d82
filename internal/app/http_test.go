package app

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestStuckRequestsDoNotOutlastTheGrace(t *testing.T) {
	const s = time.Second
	for grace, wantAbort := range map[time.Duration]time.Duration{0: 0, s: s / 2, 4 * s: 2 * s, 6 * s: 3 * s, 25 * s: 22 * s} {
		synctest.Test(t, func(t *testing.T) { // whose clock is simulated
			start, aborted := time.Now(), time.Duration(-1)
			stuck := func(ctx context.Context) error {
				<-ctx.Done()
				return ctx.Err()
			}
			stopWithin(t.Context(), grace, slog.New(slog.DiscardHandler), nil, func(error) { aborted = time.Since(start) }, stuck)
			assert.Equal(t, wantAbort, aborted)
			assert.Equal(t, grace, time.Since(start))
		})
	}
}
