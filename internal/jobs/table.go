package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/resource/team"
	"quire/internal/task"
)

// rowVersion covers the JSON of Spec and Outcome. Adding a field that an older
// release may ignore does not raise it.
const rowVersion = 1

const jobColumns = `id, version, spec, outcome, status, source, password, fingerprint, num_pages, pages_done,
	pages_unread, pages_with_text, fetch_ms, read_ms, created_at, started_at, read_at, finished_at, owner, coalesce(parent, ''), place`

var (
	errNoSuchJob = document.Errorf(document.CodeNotFound, "no such job; a job is kept for jobs.retention_hours after it ends")
	errEnded     = document.Errorf(document.CodeConflict, "the job has ended")
)

// newerData is a wait and not a failure: in a rolling upgrade, another replica can read it.
func newerData(what string, found, known int) error {
	return document.Errorf(document.CodeUnavailable,
		"this %s was stored by a newer release of Quire (format %d; this release reads up to %d)", what, found, known)
}

// queryOne runs a statement that yields jobColumns, and fails with errNoSuchJob if it yields nothing.
func queryOne(ctx context.Context, db store.Querier, statement string, args ...any) (job *Job, err error) {
	err = db.Query(ctx, func(row store.Row) (err error) {
		job, err = scan(row)
		return err
	}, statement, args...)
	if err == nil && job == nil {
		err = errNoSuchJob
	}
	return job, err
}

func (s *Service) find(ctx context.Context, where string, args ...any) (*Job, error) {
	return queryOne(ctx, s.store, "SELECT "+jobColumns+" FROM quire_jobs WHERE "+where, args...)
}

// scan gives what it can of a damaged row, so that the job can still be listed, deleted and expire.
func scan(row store.Row) (*Job, error) {
	var (
		j                                    Job
		version, fetchMilli, readMilli       number
		pages, done, unread, withText, place number
		created, started, read, finished     number
		spec, outcome                        []byte
	)
	err := row.Scan(&j.ID, &version, &spec, &outcome, &j.Status, &j.source, &j.password, &j.fingerprint, &pages, &done,
		&unread, &withText, &fetchMilli, &readMilli, &created, &started, &read, &finished, &j.Owner, &j.parent, &place)
	if err != nil {
		return nil, err
	}
	if version.Int64 > rowVersion {
		return nil, newerData("job", int(version.Int64), rowVersion)
	}
	j.NumPages, j.PagesDone, j.PagesUnread, j.pagesWithText = int(pages.Int64), int(done.Int64), int(unread.Int64), int(withText.Int64)
	j.Fetching, j.Reading = time.Duration(fetchMilli.Int64)*time.Millisecond, time.Duration(readMilli.Int64)*time.Millisecond
	j.Created, j.Started, j.Read = timeOf(created.NullInt64), timeOf(started.NullInt64), timeOf(read.NullInt64)
	if j.Finished = timeOf(finished.NullInt64); finished.err != nil {
		j.Finished = j.Created // as expire takes it
	}
	j.place, j.bytes = int(place.Int64), int64(len(spec)+len(outcome))

	// The first four decide what the result is. The other numbers only describe the job.
	err = errors.Join(pages.err, done.err, version.err, finished.err, json.Unmarshal(spec, &j.Spec), json.Unmarshal(outcome, &j.Outcome))
	if err = cmp.Or(err, j.check()); err != nil {
		j.damage = damaged("job", err)
		j.Status = Failed
		j.Outcome = Outcome{Error: document.Errorf(document.CodeInternal, "the stored job is damaged: delete it, and send its file again")}
		if j.Spec.Task != task.Sections {
			j.Spec.Task = task.OCR
		}
	}
	return &j, nil
}

// number is a column of integers, in which SQLite may hold anything.
type number struct {
	sql.NullInt64
	err error
}

// Scan implements sql.Scanner.
func (n *number) Scan(value any) error {
	if n.err = n.NullInt64.Scan(value); n.err != nil {
		n.NullInt64 = sql.NullInt64{}
	}
	return nil
}

// check finds damage that is still valid JSON.
func (j *Job) check() error {
	switch {
	case j.Spec.Task != task.OCR && j.Spec.Task != task.Sections, j.Outcome.Engine == "" && j.Status != Failed:
		return errors.New("it has no task or no engine")
	case j.Spec.HasMembers && j.Outcome.Members == nil && j.Status != Failed:
		return errors.New("it has lost the count of its members")
	case j.Status == Queued || j.Status == Running:
		if !j.Ended() {
			return nil
		}
	case j.Status == Done, j.Status == Cancelled, j.Status == Failed && j.Outcome.Error != nil:
		if j.Ended() {
			return nil
		}
	}
	return errors.New("its status does not fit the rest")
}

func damaged(what string, cause error) error {
	return document.Errorf(document.CodeInternal, "a stored %s is damaged", what).Because(cause)
}

// insert reports false if the owner already has a job with this key.
func insert(ctx context.Context, tx *store.Tx, j *Job, key string) (bool, error) {
	inserted, err := tx.Exec(ctx, `INSERT INTO quire_jobs
		(id, owner, idempotency_key, fingerprint, source, num_pages, created_at, parent, place, version, spec, outcome, status)
		VALUES ($1, `+store.OwnerOf("$2")+`, nullif($3, ''), $4, $5, $6, $7, nullif($8, ''), $9, 0, '', '', '') ON CONFLICT DO NOTHING`,
		j.ID, j.Owner, key, j.fingerprint, j.source, j.NumPages, j.Created.UnixMilli(), j.parent, j.place)
	if err != nil || inserted == 0 {
		return false, err
	}
	return true, update(ctx, tx, j)
}

// update writes all that can change.
func update(ctx context.Context, tx *store.Tx, j *Job) error {
	spec, specErr := json.Marshal(j.Spec)
	outcome, outcomeErr := json.Marshal(j.Outcome)
	if err := errors.Join(specErr, outcomeErr); err != nil {
		return document.AsError(err)
	}
	_, err := tx.Exec(ctx, `UPDATE quire_jobs SET version = $2, spec = $3, outcome = $4, status = $5, password = $6,
		pages_done = $7, pages_unread = $8, pages_with_text = $9, fetch_ms = $10, read_ms = $11,
		started_at = $12, read_at = $13, finished_at = $14 WHERE id = $1`,
		j.ID, rowVersion, string(spec), string(outcome), string(j.Status), j.password,
		j.PagesDone, j.PagesUnread, j.pagesWithText, j.Fetching.Milliseconds(), j.Reading.Milliseconds(),
		milliOf(j.Started), milliOf(j.Read), milliOf(j.Finished))
	return err
}

// save is update for a job that had not ended. If it has now, those who wait for that are told.
func (s *Service) save(ctx context.Context, tx *store.Tx, job *Job) error {
	if err := update(ctx, tx, job); err != nil || !job.Ended() {
		return err
	}
	tx.OnCommit(func() {
		owner := s.opts.Teams().ByOwner(job.Owner)
		s.log.InfoContext(team.With(ctx, owner), "job ended", "job", job.ID, "status", job.Status, "pages", job.PagesDone, "unread",
			job.PagesUnread)
		if s.working.drop(job.ID); job.parent == "" {
			s.opts.OnEnd(owner.Name, string(job.Status))
		}
	})
	if job.parent != "" {
		return s.tellParent(ctx, tx, job)
	}
	return s.queueNotice(ctx, tx, job)
}

// lock reads a job, and keeps other transactions off it. SQLite has no FOR UPDATE.
func lock(ctx context.Context, tx *store.Tx, id string) (*Job, error) {
	return queryOne(ctx, tx, "UPDATE quire_jobs SET version = version WHERE id = $1 RETURNING "+jobColumns, id)
}

// advance edits a job atomically. It fails with errEnded or errNoSuchJob if there is no more to do for it.
func (s *Service) advance(ctx context.Context, id string, edit func(*store.Tx, *Job) error) error {
	var job *Job
	err := s.store.Transact(ctx, func(tx *store.Tx) (err error) {
		if job, err = lock(ctx, tx, id); err != nil {
			return err
		}
		if job.Ended() {
			return errEnded
		}
		if job.damage != nil {
			s.log.ErrorContext(ctx, "a damaged job fails", "job", id, "error", job.damage)
			job.end(Failed)
		} else if err := edit(tx, job); err != nil {
			return err
		}
		return s.save(ctx, tx, job)
	})
	if err == nil && job.damage != nil {
		return errEnded
	}
	return err
}

func timeOf(milli sql.NullInt64) time.Time {
	if !milli.Valid {
		return time.Time{}
	}
	return time.UnixMilli(milli.Int64)
}

func milliOf(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMilli(), Valid: !t.IsZero()}
}
