//go:build soak

package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

const clients = 32

// errand is one call, and what makes its outcome acceptable.
type errand func(harness.Client) error

func errands(t *testing.T, secondEngine string) []errand {
	var all []errand
	add := func(times int, e errand) { all = append(all, slices.Repeat([]errand{e}, times)...) }
	reads := func(file []byte, fields ...string) errand {
		return func(c harness.Client) error {
			_, err := read(c, file, fields...)
			return err
		}
	}
	add(size(8, 4), reads(repeated(t, scan(1, size(10, 2), 4, 250), size(4, 1)), "dpi", "250"))
	add(size(4, 1), reads(scan(2, size(4, 1), testdoc.FullPage, 250), "quality", "balanced"))
	add(size(2, 1), reads(scan(3, size(4, 1), 6, 300), "engine", secondEngine))
	add(size(8, 2), reads(photo(t, 4000)))
	add(size(8, 22), batch(size(6, 1)))
	for name, file := range giants(t) {
		add(size(2, 1), accounted(name, file))
	}
	own := ownFiles(t)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		add(1, accounted(name, own[name]))
	}
	return all
}

func batch(files int) errand {
	var parts []harness.Part
	for i, page := range testdoc.Numbered(files) {
		parts = append(parts, harness.File("files", fmt.Sprint(i), page.PNG()))
	}
	request := harness.Form("/v1/ocr/batch", parts...)
	return func(c harness.Client) error {
		reply, err := insist(c, request)
		if err != nil {
			return err
		}
		var envelope struct{ Results []harness.Document }
		if err := json.Unmarshal(reply.Body, &envelope); err != nil || len(envelope.Results) != files {
			return fmt.Errorf("status %d: %.300s", reply.Status, reply.Body)
		}
		for _, doc := range envelope.Results {
			err = errors.Join(err, whole(doc))
		}
		return err
	}
}

// accounted accepts a file being refused for what it is, or a page being blank or
// unread, but no page that comes back empty without a word.
func accounted(name string, file []byte) errand {
	return func(c harness.Client) error {
		reply, err := insist(c, harness.Upload("/v1/ocr", file, "text_layer", "off"))
		if err != nil || reply.Status == http.StatusBadRequest {
			return err
		}
		var doc harness.Document
		if err := json.Unmarshal(reply.Body, &doc); err != nil || doc.NumPages == 0 || doc.NumPages != len(doc.Pages) {
			return fmt.Errorf("%s: status %d: %.300s", name, reply.Status, reply.Body)
		}
		explained := doc.BlankPages
		for _, unread := range doc.UnreadPages {
			explained = append(explained, unread.Page)
		}
		for _, page := range doc.Pages {
			if page.Text == "" && !slices.Contains(explained, page.Index) {
				return fmt.Errorf("%s: page %d is silently empty", name, page.Index)
			}
		}
		return nil
	}
}

// crowd has the clients share out the errands, and returns the pages a second.
func crowd(t *testing.T, server *harness.Server, all []errand) float64 {
	t.Helper()
	start := time.Now()
	var running sync.WaitGroup
	for client := range clients {
		running.Go(func() {
			for i := client; i < len(all); i += clients {
				assert.NoError(t, all[i](server.Client))
			}
		})
	}
	running.Wait()
	pages, seconds := server.Metric(t, "quire_pages_total"), time.Since(start).Seconds()
	t.Logf("%d calls, %.0f pages, %.2f pages a second", len(all), pages, pages/seconds)
	assert.Zero(t, server.Metric(t, "quire_worker_restarts_total", `reason="crashed"`))
	return pages / seconds
}

func TestCrowd(t *testing.T) {
	all := errands(t, "tesseract")
	t.Run("in 512 MiB", func(t *testing.T) { crowd(t, confine(t, 512, nil).Server, all) })
	t.Run("in 320 MiB with the built-in models", func(t *testing.T) {
		cold := harness.Settings{"models.dir": t.TempDir(), "data.dir": t.TempDir()}
		crowd(t, confine(t, 320, cold).Server, errands(t, "paddle"))
	})
	t.Run("in 512 MiB among the slow", func(t *testing.T) {
		if testing.Short() { // its page timeout is too short for giants
			slowCrowd(t, slices.Repeat([]errand{batch(1), accounted("a scan", scan(1, 1, 2, 200))}, 4))
		} else {
			slowCrowd(t, all)
		}
	})
	t.Run("in 2 GiB against no limit", func(t *testing.T) {
		benchmark(t)
		var limited, unlimited float64
		t.Run("2 GiB", func(t *testing.T) { limited = crowd(t, confine(t, 2048, nil).Server, all) })
		t.Run("no limit", func(t *testing.T) {
			unlimited = crowd(t, harness.Start(t, harness.Settings{"ocr.quality": "fast"}), all)
		})
		t.Logf("throughput in 2 GiB is %.0f%% of that without a limit", 100*limited/unlimited)
		assert.GreaterOrEqual(t, limited/unlimited, 0.9)
	})
}

func TestGiantsAreReadOrReportedAndNeverBlank(t *testing.T) {
	server := confine(t, 512, nil)
	for name, file := range giants(t) {
		var doc harness.Document
		server.OCR(t, file, "text_layer", "off").Decode(t, &doc)
		assert.Empty(t, doc.BlankPages, name)
		if len(doc.UnreadPages) > 0 {
			t.Logf("%s is unread: %s", name, doc.UnreadPages[0].Why)
			continue
		}
		if assert.Contains(t, doc.Text, giantPhrase, name) {
			t.Logf("%s is read at %d by %d", name, doc.Pages[0].Width, doc.Pages[0].Height)
		}
	}
}

func TestOnePageDoesNotWaitBehindLongScans(t *testing.T) {
	benchmark(t)
	server := confine(t, 2048, nil)
	page, long := scan(7, 1, testdoc.FullPage, 200), repeated(t, scan(8, 10, testdoc.FullPage, 200), 20)
	latency := func() time.Duration {
		times := make([]time.Duration, 11)
		for i := range times {
			times[i] = timed(func() { mustRead(t, server.Client, page) })
			time.Sleep(time.Duration(i) * 37 * time.Millisecond) // out of step with the other pages
		}
		slices.Sort(times)
		return times[len(times)/2]
	}
	alone := latency()

	stop := hangUpLater(t, server.Client, slices.Repeat([]harness.Request{harness.Upload("/v1/ocr", long)}, 4))
	defer stop()
	awaitPages(t, server.Client, 20)
	loaded := latency()
	t.Logf("median latency %v alone, %v behind four 200-page scans: %.2f times", alone, loaded, loaded.Seconds()/alone.Seconds())
	assert.LessOrEqual(t, loaded, 4*alone)
}
