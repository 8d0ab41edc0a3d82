package jobs

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/riverqueue/river/rivertype"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/raster"
)

// Members counts the documents inside a job's file. Each is a job of its own, and lasts as long as this one, which ends after them all.
type Members struct {
	Total int `json:"total"`
	// Added have a job, which has Ended for some. Failed is those of them that have no result.
	Added  int `json:"added"`
	Ended  int `json:"ended"`
	Failed int `json:"failed"`
	// Pages and PagesUnread are of those that have ended.
	Pages       int `json:"pages"`
	PagesUnread int `json:"pages_unread"`
	// OwnDone means that nothing is left to do for the file's own pages, if it has any.
	OwnDone bool `json:"own_done"`
}

// endOwnPart ends a job, unless it has to wait for its members.
func (j *Job) endOwnPart() {
	if m := j.Outcome.Members; m != nil {
		if m.OwnDone = true; m.Ended < m.Total {
			return
		}
	}
	j.end(Done)
}

// countMember adds a member that has ended, which may end the job.
func (j *Job) countMember(member *Job) {
	m := j.Outcome.Members
	m.Ended, m.Pages, m.PagesUnread = m.Ended+1, m.Pages+member.PagesDone, m.PagesUnread+member.PagesUnread
	if member.Status != Done {
		m.Failed++
	}
	if m.OwnDone {
		j.endOwnPart()
	}
}

// tellParent belongs in the transaction that ends a member. So a member is always locked before its parent.
func (s *Service) tellParent(ctx context.Context, tx *store.Tx, member *Job) error {
	parent, err := lock(ctx, tx, member.parent)
	switch {
	case errors.Is(err, errNoSuchJob):
		return nil
	case err != nil || parent.Ended() || parent.damage != nil:
		return err
	}
	parent.countMember(member)
	return s.save(ctx, tx, parent)
}

// runUnpack makes a job of each member. A run that is cut short is taken up where it stopped.
func (s *Service) runUnpack(ctx context.Context, row *rivertype.JobRow, args unpacking) error {
	r := &run{row: row, job: args.Job}
	return s.conclude(ctx, r, s.addMembers(ctx, r))
}

func (s *Service) addMembers(ctx context.Context, r *run) error {
	job, err := s.pending(ctx, r.job)
	if err != nil {
		return err
	}
	ctx, span := s.workFor(ctx, job, "job unpack")
	defer span.End()
	if err := cmp.Or(r.checkLostRuns(), s.markRunning(ctx, job)); err != nil {
		return err
	}
	dir, err := s.opts.Tasks.Spool.NewDir()
	if err != nil {
		return err
	}
	defer dir.Remove()
	path, request, err := s.fetch(ctx, job, dir)
	if err != nil {
		return err
	}
	unpacked, err := s.opts.Tasks.Pipeline.Unpack(ctx, path, job.Spec.Filename, request)
	if err != nil {
		return err
	}
	defer unpacked.Close()
	if dir.Remove(); unpacked.Count != job.Outcome.Members.Total {
		return document.Errorf(document.CodeCorruptDocument,
			"the file held %d others when it was accepted, and holds %d now", job.Outcome.Members.Total, unpacked.Count)
	}
	place := 0
	for member, err := range unpacked.Members() {
		if err == nil && place >= job.Outcome.Members.Added {
			err = s.addMember(ctx, job, place, member, request.Password)
			r.progressed = r.progressed || err == nil
		}
		if place++; err != nil {
			return err
		}
	}
	return nil
}

// addMember records a member that cannot be opened as a job that has failed.
func (s *Service) addMember(ctx context.Context, parent *Job, place int, member raster.Member, password string) (err error) {
	job := &Job{Status: Queued, Spec: parent.Spec, Owner: parent.Owner, parent: parent.ID, place: place}
	job.Spec.Filename, job.Spec.Request.Password = parent.Spec.Filename+"/"+member.Name, password
	job.Spec.Webhook, job.Spec.HasMembers, job.Spec.Bytes, job.Outcome.Engine = "", false, 0, parent.Outcome.Engine
	job.Outcome.Trace = parent.Outcome.Trace
	if err = member.Err; err == nil {
		// It counts against the limit, but is not refused by it: the job has been accepted.
		err = s.storeDocument(ctx, job, member.Path, store.Quota{Kind: s.quota().Kind})
	}
	if ctx.Err() != nil || transient(err) {
		s.store.Abandon(ctx, job.source)
		return cmp.Or(err, ctx.Err())
	}
	if job.Spec.Request.Password = ""; err != nil {
		job.fail(err)
	}
	err = s.advance(ctx, parent.ID, func(tx *store.Tx, parent *Job) error {
		if parent.Outcome.Members.Added != place { // a run that was taken for lost has been quicker
			return tx.DropBlob(ctx, job.source)
		}
		if parent.Outcome.Members.Added++; job.Ended() {
			parent.countMember(job)
		}
		_, err := s.enqueue(ctx, tx, job, "")
		return err
	})
	if isOver(err) { // it was erased meanwhile
		s.store.Abandon(ctx, job.source)
	}
	return err
}

// Members yields a job's members from a place among them on, as far as they have been added. It holds no connection in between.
func (s *Service) Members(ctx context.Context, job *Job, from int) iter.Seq2[*Job, error] {
	const batch = 20
	return func(yield func(*Job, error) bool) {
		for next, more := from, job.Outcome.Members != nil; more; {
			var some []*Job
			err := s.store.Query(ctx, func(row store.Row) error {
				member, err := scan(row)
				some = append(some, member)
				return err
			}, "SELECT "+jobColumns+" FROM quire_jobs WHERE parent = $1 AND place >= $2 ORDER BY place LIMIT $3", job.ID, next, batch)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, member := range some {
				if next = member.place + 1; !yield(member, nil) {
					return
				}
			}
			more = len(some) == batch
		}
	}
}

// Place is a member's position among its parent's.
func (j *Job) Place() int { return j.place }

// Parent is the id of the job that this is a member of, or empty.
func (j *Job) Parent() string { return j.parent }

// eraseMembers is for a job that has ended, and so gets no more.
func (s *Service) eraseMembers(ctx context.Context, id string) error {
	const batch = 200
	for {
		ids, err := s.store.Strings(ctx, "SELECT id FROM quire_jobs WHERE parent = $1 LIMIT $2", id, batch)
		if err != nil || len(ids) == 0 {
			return err
		}
		err = s.store.Transact(ctx, func(tx *store.Tx) error {
			for _, id := range ids {
				member, err := lock(ctx, tx, id)
				if err == nil {
					err = remove(ctx, tx, member)
				}
				if err != nil && !errors.Is(err, errNoSuchJob) {
					return err
				}
			}
			return nil
		})
		if document.CodeOf(err) == document.CodeStorageFull { // one by one, each makes room for the next
			_, err = s.eraseOne(ctx, ids[0])
		}
		if err != nil {
			return err
		}
	}
}
