package jobs_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/jobs/store"
	"quire/test/harness"
)

// If one of these changes, a job that is sent again after an upgrade gets a 409.
func TestARequestKeepsItsFingerprint(t *testing.T) {
	t.Parallel()
	pinned := []struct{ fields, fingerprint string }{
		{"", "8d8b5c57932e9c5826891ca93b61b34aeb9c009851d7af563aa50e7535b0ab80"},
		{"task=sections format=zip", "d387af439ff2bd29ff469f29a552a9495917618206d32bdfedb9ffb9034b8de2"},
		{
			"task=sections engine=paddle lang=en quality=fast dpi=100 pages=0 text_layer=off",
			"c7905dd13c8a85b2d678e9d473c6d8b561d63aea67589886a605910220834840",
		},
		{`structured=true schema={"title":""} format=ndjson`, "270d20d6ae550d76a8215284e58be0d19e0750f9c49d5fbc4ebacc3fa34c980e"},
		{
			"engine=Paddle lang=en quality=fast word_list=false pages=0 password=secret text_layer=off detect=layout dpi=100 native_dpi=true " +
				"max_dpi_factor=1.5 page_image_format=png max_tokens=9 max_continuations=0 layout=false unlock=true " +
				"format=PDF invalidate_signatures=true",
			"2a766de62e2987c390ace0b7a4a8c3d6339c592aaf9a08e48bd5bf80874be517",
		},
	}
	srv := oneMachine(t).start(t, newModel(t, nil).settings(nil))
	blank := []byte("P5 64 64 255\n" + strings.Repeat("\xff", 64*64))
	var want []string
	for i, request := range pinned {
		upload := harness.Upload("/v1/jobs", blank, strings.Fields(strings.ReplaceAll(request.fields, "=", " "))...)
		upload.Header.Set("Idempotency-Key", fmt.Sprint(i))
		srv.Do(t, upload).Expect(t, http.StatusAccepted)
		want = append(want, request.fingerprint)
	}
	srv.Kill()

	db, err := store.Open(t.Context(), store.Options{DataDir: srv.DataDir, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer db.Close()
	got, err := db.Strings(t.Context(), "SELECT fingerprint FROM quire_jobs ORDER BY idempotency_key")
	require.NoError(t, err)
	assert.Equal(t, want, got)
}
