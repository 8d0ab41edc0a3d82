package api

import (
	"context"
	"net/http"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/resource/spool"
)

// stream sends each page as soon as its reading is final. The pages pass through the spool,
// so the reading runs ahead of a slow client and is never held up by it.
func (s *Server) stream(w http.ResponseWriter, c *call, o *order) error {
	ctx, stop := context.WithCancelCause(c.request.Context())
	opened, done := make(chan *spool.Pages, 1), make(chan struct{})
	var repaired string
	var result *document.Result
	var readErr error
	go func() {
		defer close(done)
		defer close(opened)
		readErr = c.run(ctx, func(ctx context.Context) error {
			reading, err := s.open(ctx, c, c.files[0], o)
			if err != nil {
				return err
			}
			defer reading.closeDoc()
			repaired = reading.doc.Info().Repaired
			opened <- reading.pages
			result, err = reading.read(ctx)
			return err
		})
		stop(readErr)
	}()
	defer func() {
		stop(nil)
		<-done
	}()

	pages, ok := <-opened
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
		return out.Fail(s.record(c.request, err))
	}

	for page, err := range s.loadBetween(c.request, pages.Follow(ctx), outcomeOf(c.request).flush) {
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
	if unread := s.nothingRead(out.Summary()); unread != nil {
		return fail(unread)
	}
	result.Pages = s.replyPages(c.request, pages.All())
	return out.Finish(result)
}
