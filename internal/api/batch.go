package api

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"

	"golang.org/x/sync/errgroup"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/resource/spool"
)

// maxOpenInBatch bounds the documents of one batch that are open at once.
const maxOpenInBatch = 16

// entry is how one file of a batch ended: with its JSON in the spool, or with an error.
type entry struct {
	path string
	err  error
}

// batch reads many documents. One that fails is reported in its place, and costs the others nothing.
func (s *Server) batch(w http.ResponseWriter, r *http.Request) error {
	c, err := s.accept(r, uploadSpec{many: true})
	if err != nil {
		return err
	}
	defer c.close()
	c.timeout = 0 // it would throw away the files that have been read

	o, err := parseOrder(r, c.form)
	if err != nil {
		return err
	}
	if o.format != format.JSON {
		return document.Errorf(document.CodeInvalidField, "a batch is always answered in JSON: for %s, send each file to /v1/ocr", o.format)
	}

	entries := make([]entry, len(c.files))
	if err := s.resolve(r, o); err != nil {
		for i := range entries {
			entries[i].err = err
		}
		c.ticket.Done()
		return s.writeBatch(w, c, entries)
	}

	read := func(ctx context.Context, i int) {
		entries[i].err = recovering(func() (err error) {
			entries[i].path, err = s.readEntry(ctx, c, c.files[i], o)
			return err
		})
	}
	err = c.run(r.Context(), func(ctx context.Context) error {
		// One more than the engines can take keeps them busy when each file is a single page.
		var files errgroup.Group
		files.SetLimit(min(s.opts.Pipeline.Stats().Width+1, maxOpenInBatch))
		for i := 0; i < len(entries) && ctx.Err() == nil; i++ {
			files.Go(func() error {
				read(ctx, i)
				return nil
			})
		}
		_ = files.Wait() // each error is in its entry
		// Long documents that did not fit in memory together may fit one by one.
		for i := 0; i < len(entries) && ctx.Err() == nil; i++ {
			if document.CodeOf(entries[i].err) == document.CodeOverloaded {
				read(ctx, i)
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return s.writeBatch(w, c, entries)
}

// readEntry reads one file to its JSON, so that nothing of it stays open while the rest are read.
func (s *Server) readEntry(ctx context.Context, c *call, file upload, o *order) (string, error) {
	reading, err := s.open(ctx, c, file, o)
	if err != nil {
		return "", err
	}
	defer c.memory.Remove(reading.pagesBytes)
	defer reading.pages.Close()
	defer reading.closeDoc()
	result, err := reading.read(ctx)
	if err != nil {
		return "", err
	}
	out, err := c.dir.Create()
	if err != nil {
		return "", err
	}
	defer out.Close()
	defer c.memory.Remove(int64(len(result.Structured)))
	result.Pages = spool.Load(ctx, s.opts.Heap, reading.pages.All())
	return out.Name(), format.WriteJSON(out, result, format.Field{Key: "filename", Value: file.name})
}

func (s *Server) writeBatch(w http.ResponseWriter, c *call, entries []entry) error {
	ok := 0
	for _, e := range entries {
		if e.err == nil {
			ok++
		}
	}
	w.Header().Set("Content-Type", format.JSON.ContentType())
	before := fmt.Sprintf(`{"num_files":%d,"num_ok":%d,"results":[`, len(entries), ok)
	for i, e := range entries {
		if _, err := io.WriteString(w, before); err != nil {
			return err
		}
		before = ","
		var err error
		if e.err == nil {
			err = copyFile(direct(c.request), e.path)
		} else {
			err = json.NewEncoder(w).Encode(batchFailure(c.files[i], s.record(c.request, e.err)))
		}
		if err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, "]}\n")
	return err
}

func batchFailure(file upload, failure *document.Error) map[string]any {
	object := map[string]any{"filename": file.name, "error": failure.Message, "code": failure.Code}
	// The contract gives no status for an empty or oversized file, nor for the unexpected.
	if file.err == nil && failure.Code != document.CodeInternal {
		object["status"] = statusOf(failure.Code)
	}
	return object
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = spool.Copy(w, file)
	return err
}
