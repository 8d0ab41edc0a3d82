package server

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/task"
)

// Start opens one of the call's files for a task. The caller must Do and Close the run.
func (c *Call) Start(ctx context.Context, file Upload, spec task.Spec) (*task.Run, error) {
	if file.Err != nil {
		return nil, file.Err
	}
	spec.Filename = file.Name
	return c.server.Tasks.Start(ctx, spec, file.Path, c.Dir, c.Memory)
}

// RunTask does a task for one file, up to a result that is ready in the spool.
func (c *Call) RunTask(file Upload, spec task.Spec) (*task.Run, error) {
	run, err := c.runTask(c.Request.Context(), file, spec)
	if err == nil {
		run.Result.Pages = c.server.ReplyPages(c.Request, run.Pages.All())
	}
	return run, err
}

func (c *Call) runTask(ctx context.Context, file Upload, spec task.Spec) (run *task.Run, err error) {
	err = c.Run(ctx, func(ctx context.Context) error {
		if run, err = c.Start(ctx, file, spec); err != nil {
			return err
		}
		c.CloseLater(run)
		return run.Do(ctx)
	})
	return run, err
}

// ReadOrFail runs a task and summarises it, for applications that retry when they tire of
// waiting, and whose replies have no way to say that nothing was read.
func (c *Call) ReadOrFail(w http.ResponseWriter, file Upload, spec task.Spec) (*document.Result, *format.Summary, error) {
	run, err := c.runKept(file, spec)
	if err != nil {
		return nil, nil, err
	}
	summary, err := Summarise(w, run.Result)
	if err != nil {
		return nil, nil, err
	}
	return run.Result, summary, c.server.NothingRead(summary)
}

// NothingRead is the error for a document that has unread pages and no text, unless that is to be a 200.
func (s *Server) NothingRead(summary *format.Summary) error {
	if !summary.NothingRead() || s.UnreadStatus < http.StatusBadRequest {
		return nil
	}
	first := summary.FirstUnread
	return document.Errorf(document.CodeUnread, "no text was read, and %d of %d page(s) are unread; page %d: %s",
		summary.Unread.Count, summary.NumPages, first.Page, first.Why)
}

// Summarise adds up the pages, and says in headers what most formats cannot say.
func Summarise(w http.ResponseWriter, result *document.Result) (*format.Summary, error) {
	summary, err := format.Summarise(result.Pages)
	if err != nil {
		return nil, err
	}
	tally, _ := json.Marshal(summary.Tally()) // its numbers are finite
	setHeaders(w, map[string]string{
		"X-OCR-Tally":          string(tally),
		"X-OCR-Engine":         result.Engine,
		"X-OCR-Num-Pages":      strconv.Itoa(summary.NumPages),
		"X-OCR-Unread-Pages":   summary.Unread.String(),
		"X-OCR-Degraded-Pages": summary.Degraded.String(),
		"X-OCR-Doubtful-Pages": summary.Doubtful.String(),
		"X-OCR-No-Text-Pages":  summary.NoText.String(),
		"X-OCR-Repaired":       result.Repaired,
	})
	return summary, nil
}

// DescribePDF says in headers what became of a searchable PDF's pages, and what it conforms to.
func DescribePDF(w http.ResponseWriter, report document.PDFReport) {
	setHeaders(w, map[string]string{
		"X-OCR-PDFA":             report.Conformance,
		"X-OCR-PDFA-Dropped":     strings.Join(report.Dropped, ","),
		"X-OCR-Rasterized-Pages": format.RangesOf(report.Rasterized),
		"X-OCR-Removed-Pages":    format.RangesOf(report.Removed),
	})
}

// setHeaders keeps the names' spelling, and leaves out what is empty.
func setHeaders(w http.ResponseWriter, values map[string]string) {
	for name, value := range values {
		if value != "" {
			w.Header()[name] = []string{value}
		}
	}
}
