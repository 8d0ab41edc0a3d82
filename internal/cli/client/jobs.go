package client

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"quire/internal/document"
)

const (
	pollInterval = 500 * time.Millisecond
	eraseTimeout = 5 * time.Second
)

// job is the part of a job's status that is followed.
type job struct {
	ID        string          `json:"id"`
	Status    string          `json:"status"`
	NumPages  int             `json:"num_pages"`
	PagesDone int             `json:"pages_done"`
	Error     *document.Error `json:"error"`
}

// ReadAsJob is Read for long documents: it outlasts a restart of the server, and
// reports progress. The job is erased at the end. A server without jobs gets a plain Read.
func (c *Client) ReadAsJob(ctx context.Context, upload Upload, out io.Writer, progress func(done, total int)) (Outcome, error) {
	j, err := c.job(ctx, call{method: http.MethodPost, path: "/v1/jobs", upload: &upload, idempotencyKey: rand.Text()})
	if document.CodeOf(err) == document.CodeNotFound {
		return c.Read(ctx, upload, out)
	} else if err != nil {
		return Outcome{}, err
	}
	path := "/v1/jobs/" + url.PathEscape(j.ID)
	defer c.erase(ctx, path)

	for j.Status == "queued" || j.Status == "running" {
		progress(j.PagesDone, j.NumPages)
		if err := sleep(ctx, pollInterval); err != nil {
			return Outcome{}, err
		}
		if j, err = c.job(ctx, call{method: http.MethodGet, path: path}); document.CodeOf(err) == document.CodeNotFound {
			return Outcome{}, errors.New("its job was deleted on the server")
		} else if err != nil {
			return Outcome{}, err
		}
	}
	// Asking for its result would give the same error, and one that looks transient would be waited out.
	if j.Error != nil && j.Error.Code != document.CodeUnread {
		return Outcome{}, j.Error
	}
	return c.fetch(ctx, call{method: http.MethodGet, path: path + "/result?format=" + string(upload.Format)}, upload.Format, out)
}

func (c *Client) job(ctx context.Context, call call) (job, error) {
	var j job
	resp, err := c.send(ctx, call)
	if err != nil {
		return j, err
	}
	defer resp.Body.Close()
	err = decode(resp, &j)
	return j, err
}

// erase also cancels. If it fails, the job expires by itself.
func (c *Client) erase(ctx context.Context, path string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), eraseTimeout)
	defer cancel()
	if resp, err := c.once(ctx, call{method: http.MethodDelete, path: path}); err == nil {
		_ = resp.Body.Close()
	}
}
