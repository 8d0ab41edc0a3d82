package native

import (
	"cmp"
	"net/http"
	"time"

	"quire/internal/api/server"
	"quire/internal/jobs/usage"
	"quire/internal/resource/team"
)

// usage tells a team what it has used, what it holds now, and its limits.
func (h handlers) usage(w http.ResponseWriter, r *http.Request) error {
	query, t := server.QueryForm(r), team.Of(r.Context())
	day := func(name, fallback string) string {
		text := cmp.Or(query.Text(name), fallback)
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			query.Note(name, "date_parsing", "Input should be a date such as 2026-03-01", text)
		}
		return text
	}
	from, to := day("from", "0001-01-01"), day("to", "9999-12-31")
	if err := query.RefuseOptions(); err != nil {
		return err
	}
	report, err := h.Usage.Report(r.Context(), from, to)
	if err != nil {
		return err
	}
	queued, err := h.Jobs.QueuedPages(r.Context(), t.Owner)
	if err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, struct {
		Object string `json:"object"`
		Team   string `json:"team"`
		usage.Report
		QueuedPages int         `json:"queued_pages"`
		Limits      team.Limits `json:"limits"`
	}{"usage", t.Name, report, queued, t.Limits})
}
