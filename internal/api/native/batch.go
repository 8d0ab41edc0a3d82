package native

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/resource/spool"
	"quire/internal/task"
)

// maxOpenInBatch bounds the documents of one batch that are open at once.
const maxOpenInBatch = 16

// entry is how one file of a batch ended: with its JSON in the spool, or with an error.
type entry struct {
	path string
	err  error
}

// batch reads many documents. One that fails gets an error for its result, and costs the others nothing.
func (h handlers) batch(w http.ResponseWriter, r *http.Request) error {
	c, err := h.AdmitForm(r, server.FormSpec{Many: true})
	if err != nil {
		return err
	}
	defer c.Close()
	c.Timeout = 0 // it would throw away the files that have been read

	spec, err := task.Parse(task.OCR, c.Form, r.Header.Get("Accept"))
	if err != nil {
		return err
	}
	if spec.Format != format.JSON {
		return document.Errorf(document.CodeInvalidField,
			"a batch is always answered in JSON: for %s, send each file to /v1/ocr", spec.Format)
	}

	entries := make([]entry, len(c.Files))
	if err := h.Tasks.Check(r.Context(), &spec, c.Memory); err != nil {
		for i := range entries {
			entries[i].err = err
		}
		c.Ticket.Done()
		return h.writeBatch(w, c, entries)
	}

	b := &batchRun{handlers: h, call: c, spec: spec}
	read := func(ctx context.Context, i int) { entries[i].path, entries[i].err = b.readUpload(ctx, c.Files[i]) }
	err = c.Run(r.Context(), func(ctx context.Context) error {
		// Files of one page keep the engines busy only if others are being opened, rendered and written meanwhile.
		// The pipeline bounds the pages that have pixels, however many files are open.
		var files errgroup.Group
		files.SetLimit(maxOpenInBatch)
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
	return h.writeBatch(w, c, entries)
}

// batchRun reads the files of one batch.
type batchRun struct {
	handlers
	call *server.Call
	spec task.Spec
	// members is held while those of one file are read.
	members sync.Mutex
}

// readUpload reads a file, and the documents inside it, to its JSON.
func (b *batchRun) readUpload(ctx context.Context, file server.Upload) (path string, err error) {
	defer document.Contain(&err)
	if file.Err != nil {
		return "", file.Err
	}
	unpacked, err := b.Pipeline.Unpack(ctx, file.Path, file.Name, b.spec.Request)
	if err != nil {
		return "", err
	}
	defer unpacked.Close()
	if unpacked.Count == 0 {
		return b.readDocument(ctx, file, b.call.Dir)
	}
	members := memberFields(func(list *memberList) error { return b.readMembers(ctx, file.Name, unpacked, list) })
	if unpacked.Own != nil {
		return b.readDocument(ctx, file, b.call.Dir, members...)
	}
	request, _ := b.Pipeline.Resolve(b.spec.Request) // it was checked
	return b.write(&document.Result{Engine: request.Engine, Lang: request.Lang, Pages: document.PagesOf()}, file, b.call.Dir, members)
}

// readDocument reads a file's own pages to its JSON, so that nothing of it stays open while the rest are read.
func (b *batchRun) readDocument(ctx context.Context, file server.Upload, dir *spool.Dir, members ...format.Field) (path string, err error) {
	defer document.Contain(&err)
	if file.Err != nil {
		return "", file.Err
	}
	spec := b.spec
	spec.Filename, spec.HasMembers = file.Name, members != nil
	run, err := b.Tasks.Start(ctx, spec, file.Path, dir, b.call.Memory)
	if err != nil {
		return "", err
	}
	defer run.Close()
	if err := run.Do(ctx); err != nil {
		return "", err
	}
	run.Result.Pages = spool.Load(ctx, b.Heap, run.Pages.All())
	return b.write(run.Result, file, dir, members)
}

func (b *batchRun) write(result *document.Result, file server.Upload, dir *spool.Dir, members []format.Field) (path string, err error) {
	out, err := dir.Create()
	if err != nil {
		return "", err
	}
	defer out.Close()
	return out.Name(), format.WriteJSON(out, result, b.spec.Options,
		append([]format.Field{{Key: "filename", Value: file.Name}}, members...)...)
}

func (h handlers) writeBatch(w http.ResponseWriter, c *server.Call, entries []entry) error {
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
			err = copyFile(server.Direct(c.Request), e.path)
		} else {
			err = json.NewEncoder(w).Encode(newBatchFailure(c.Files[i], h.Record(c.Request, e.err)))
		}
		if err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, "]}\n")
	return err
}

// batchFailure is the result for a file that was not read.
type batchFailure struct {
	Filename string        `json:"filename"`
	Error    string        `json:"error"`
	Code     document.Code `json:"code"`
	Status   int           `json:"status,omitempty"`
}

func newBatchFailure(file server.Upload, failure *document.Error) batchFailure {
	object := batchFailure{Filename: file.Name, Error: failure.Message, Code: failure.Code}
	// The contract gives no status for an empty or oversized file, nor for the unexpected.
	if file.Err == nil && failure.Code != document.CodeInternal {
		object.Status = server.StatusOf(failure.Code)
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
