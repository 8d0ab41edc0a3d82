package jobs

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
)

// What needs a queue, a store or a pipeline is tested against the real binary, in test/jobs.

func TestWhatFollowsAFailedRun(t *testing.T) {
	s := &Service{opts: Options{MaxAttempts: 3, Patience: time.Hour}}
	now := time.Now()
	lately, longAgo := now.Add(-time.Minute), now.Add(-2*time.Hour)
	failure := func(code document.Code) error { return document.Errorf(code, "failed") }
	noEngine := failure(document.CodeEngineUnavailable)

	for name, test := range map[string]struct {
		before, after history
		err           error
		progressed    bool
		want          decision
	}{
		"busy model":    {err: failure(document.CodeModelBusy), want: wait},
		"store down":    {err: failure(document.CodeUnavailable), want: wait},
		"disk full":     {err: failure(document.CodeStorageFull), want: wait},
		"bad input":     {err: failure(document.CodeCorruptDocument), want: refuse},
		"stopping":      {err: errStopping, want: resume},
		"first failure": {err: errors.New("bug"), after: history{Failures: 1}, want: retry},
		"last failure": {
			before: history{Failures: 2}, err: failure(document.CodeModelFailed), after: history{Failures: 3}, want: giveUp,
		},
		"slow, but moving":    {before: history{StalledSince: longAgo}, err: errTimedOut, progressed: true, want: resume},
		"starved":             {err: errTimedOut, after: history{StalledSince: now}, want: wait},
		"engine briefly down": {before: history{StalledSince: lately}, err: noEngine, after: history{StalledSince: lately}, want: wait},
		"engine down for long": {
			before: history{StalledSince: longAgo}, err: noEngine, after: history{Failures: 1, StalledSince: longAgo}, want: retry,
		},
		"engine down once again": {
			before: history{StalledSince: longAgo}, err: noEngine, progressed: true, after: history{StalledSince: now}, want: wait,
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := test.before
			assert.Equal(t, test.want, s.decide(&h, test.err, test.progressed, now))
			assert.Equal(t, test.after, h)
		})
	}
}

func TestBackoff(t *testing.T) {
	for failures, want := range map[int]time.Duration{0: time.Second, 1: 4 * time.Second, 3: 64 * time.Second, 100: 5 * time.Minute} {
		assert.Equal(t, want, history{Failures: failures}.backoff())
	}
}

func TestTimeLeft(t *testing.T) {
	now := time.Now()
	job := &Job{NumPages: 100, Started: now.Add(-time.Minute)}
	_, known := job.TimeLeft(now)
	assert.False(t, known)

	job.PagesDone = 25
	left, known := job.TimeLeft(now)
	assert.True(t, known)
	assert.Equal(t, 3*time.Minute, left)
}

func TestDamagedPageIsAnError(t *testing.T) {
	page := &document.Page{Index: 7, Text: "Sum: 100"}
	compressed, err := new(compressor).compress(page)
	require.NoError(t, err)
	for i := range compressed.data {
		flipped := bytes.Clone(compressed.data)
		flipped[i] ^= 1
		if got, err := decompress(pageVersion, flipped, 1<<20); err == nil {
			assert.Equal(t, page, got, "byte %d", i)
		}
		_, err := decompress(pageVersion, compressed.data[:i], 1<<20)
		assert.Error(t, err, "cut at %d", i)
	}
}

func TestAPasswordOpensOnlyWithItsUpload(t *testing.T) {
	const password = "open-sesame"
	own, other := filepath.Join(t.TempDir(), "own"), filepath.Join(t.TempDir(), "other")
	require.NoError(t, errors.Join(os.WriteFile(own, []byte("one"), 0o600), os.WriteFile(other, []byte("two"), 0o600)))
	sealed, err := sealPassword(password, own)
	require.NoError(t, err)
	unsealed, err := unsealPassword(sealed, own)
	require.NoError(t, err)
	assert.Equal(t, password, unsealed)
	_, err = unsealPassword(sealed, other)
	assert.ErrorContains(t, err, "not the one")
}

func TestRiversWarningsAreThrottled(t *testing.T) {
	var out strings.Builder
	log := slog.New(newThrottledHandler(slog.NewTextHandler(&out, nil)))
	log.Info("started")
	log.Error("no database")
	log.With("queue", "local").Error("no database")
	log.Warn("stuck")
	assert.Equal(t, 2, strings.Count(out.String(), "\n"), out.String())
}
