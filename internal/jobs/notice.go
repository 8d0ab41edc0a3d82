package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/jobs/webhook"
	"quire/internal/resource/tracing"
)

const (
	noticesAtOnce = 8
	noticeTimeout = 20 * time.Second
	// A notice is tried again after a second, and then after four times as long each time: for about a day in all.
	noticeTries = 10
)

// notice is the webhook that a job's end calls. It holds all that is sent, since the job may be erased first.
type notice struct {
	Job   string `json:"job"`
	URL   string `json:"url"`
	Body  string `json:"body"`
	Trace string `json:"trace,omitempty"`
}

func (notice) Kind() string { return "notice" }

// queueNotice belongs in the transaction that ends a job. The message has nothing of the document.
func (s *Service) queueNotice(ctx context.Context, tx *store.Tx, job *Job) error {
	if job.Spec.Webhook == "" {
		return nil
	}
	var code *document.Code
	if failure := job.Outcome.Error; failure != nil {
		code = &failure.Code
	}
	body, err := json.Marshal(map[string]any{
		"type": "job." + job.Status, "timestamp": job.Finished.UTC().Truncate(time.Millisecond),
		"data": map[string]any{
			"id": job.ID, "status": job.Status, "num_pages": job.NumPages, "pages_unread": job.PagesUnread, "error_code": code,
		},
	})
	if err == nil {
		_, err = s.queue.InsertTx(ctx, tx.SQL, notice{job.ID, job.Spec.Webhook, string(body), job.Outcome.Trace},
			&river.InsertOpts{Queue: noticeQueue})
	}
	return err
}

func (s *Service) runNotice(ctx context.Context, row *rivertype.JobRow, n notice) error {
	err := s.opts.Webhooks.Send(tracing.FromParent(ctx, n.Trace), n.URL, n.Job, []byte(n.Body))
	if err == nil {
		return nil
	}
	h := historyOf(row)
	if h.Failures++; h.Failures >= noticeTries || errors.Is(err, webhook.ErrGone) {
		s.log.ErrorContext(ctx, "a job's webhook is given up", "job", n.Job, "tries", h.Failures, "error", err)
		return nil
	}
	s.log.WarnContext(ctx, "a job's webhook failed; will try again", "job", n.Job, "tries", h.Failures, "error", err)
	if err := river.MetadataSet(ctx, historyKey, h); err != nil {
		return err
	}
	return river.JobSnooze(time.Second << (2 * (h.Failures - 1)))
}
