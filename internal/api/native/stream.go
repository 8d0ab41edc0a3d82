package native

import (
	"context"
	"net/http"

	"quire/internal/api/server"
	"quire/internal/format"
	"quire/internal/task"
)

// stream sends each page as soon as it is final. The pages pass through the spool,
// so reading runs ahead of a slow client and is never held up by it.
func (h handlers) stream(w http.ResponseWriter, c *server.Call, spec task.Spec) error {
	ctx, stop := context.WithCancelCause(c.Request.Context())
	opened, done := make(chan *task.Run, 1), make(chan struct{})
	var repaired string
	var readErr error
	go func() {
		defer close(done)
		defer close(opened)
		readErr = c.Run(ctx, func(ctx context.Context) error {
			run, err := c.Start(ctx, c.Files[0], spec)
			if err != nil {
				return err
			}
			c.CloseLater(run)
			repaired = run.Result.Repaired
			opened <- run
			return run.Do(ctx)
		})
		stop(readErr)
	}()
	defer func() {
		stop(nil)
		<-done
	}()

	run, ok := <-opened
	if !ok {
		return readErr
	}
	w.Header().Set("Content-Type", format.NDJSON.ContentType())
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold the pages back
	out := format.NewStream(w, repaired)
	fail := func(err error) error {
		if out.Summary().NumPages == 0 {
			return err // there is still time for a status
		}
		return out.Fail(h.Record(c.Request, err))
	}

	for page, err := range h.StreamPages(c.Request, run.Pages.Follow(ctx)) {
		if err != nil {
			return fail(err)
		}
		if err := out.Page(page); err != nil {
			return err
		}
	}
	if <-done; readErr != nil {
		return fail(readErr)
	}
	if unread := h.NothingRead(out.Summary()); unread != nil {
		return fail(unread)
	}
	run.Result.Pages = h.ReplyPages(c.Request, run.Pages.All())
	return out.Finish(run.Result)
}
