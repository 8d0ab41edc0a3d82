package native

import (
	"net/http"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/jobs"
)

// listMembers lists the jobs of the documents inside a job's file.
func (h handlers) listMembers(w http.ResponseWriter, r *http.Request) error {
	job, next, limit, err := h.jobRange(r)
	if err != nil {
		return err
	}
	list := server.StartList(w, "data")
	for member, err := range h.Jobs.Members(r.Context(), job, next) {
		if err == nil {
			err = list.Add(h.jobObject(member))
		}
		if err != nil {
			return err
		}
		if next, limit = member.Place()+1, limit-1; limit == 0 {
			break
		}
	}
	return list.End(map[string]int{"next": next})
}

// sendWithMembers answers with a job's JSON as a batch has it.
func (h handlers) sendWithMembers(w http.ResponseWriter, r *http.Request, job *jobs.Job) error {
	w.Header().Set("Content-Type", format.JSON.ContentType())
	return format.WriteJSON(w, &job.Outcome.Result, job.Spec.Options, memberFields(func(list *memberList) error {
		for member, err := range h.Jobs.Members(r.Context(), job, 0) {
			switch {
			case err != nil:
			case member.NoResult() != nil:
				err = list.addFailure(member.Spec.Filename, document.AsError(member.NoResult()))
			default:
				member.Outcome.Pages = h.ReplyPages(r, h.Jobs.AllPages(r.Context(), member))
				err = format.WriteJSON(list.next(), &member.Outcome.Result, job.Spec.Options,
					format.Field{Key: "filename", Value: member.Spec.Filename})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})...)
}

// sendBundle answers with a ZIP of the results of a job and of its members.
func (h handlers) sendBundle(w http.ResponseWriter, r *http.Request, job *jobs.Job) error {
	b, err := h.newBundle(w, r, job.Spec.BaseName()+".results.zip")
	if err == nil {
		b.format = job.Spec.Format
		err = b.addWithMembers(job)
	}
	if err != nil {
		return err
	}
	return b.close()
}
