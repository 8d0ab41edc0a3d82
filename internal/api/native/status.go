package native

import (
	"net/http"
	"os"

	"quire/internal/api/server"
	"quire/internal/api/server/admission"
	"quire/internal/document"
)

// health says only that the process answers, so that a busy server is never restarted for it.
func health(w http.ResponseWriter, _ *http.Request) error {
	return server.WriteJSON(w, http.StatusOK, struct {
		OK  bool `json:"ok"`
		PID int  `json:"pid"`
	}{true, os.Getpid()})
}

// ready says whether a document sent now could be read. A full queue still counts as ready.
func (h handlers) ready(w http.ResponseWriter, _ *http.Request) error {
	if h.Queue.Stats().Draining {
		return admission.ShuttingDown()
	}
	if _, serving := h.Pipeline.DefaultEngine(); serving == "" {
		return document.Errorf(document.CodeEngineUnavailable, "no engine can serve as ocr.default_engine: /v1/ocr/engines gives the reasons")
	}
	if err := h.Spool.Probe(); err != nil {
		return document.Errorf(document.CodeUnavailable, "%s", document.AsError(err).Message).Because(err)
	}
	return server.WriteJSON(w, http.StatusOK, map[string]bool{"ready": true})
}

// Resources is what the service holds, as the status route shows it.
type Resources struct {
	Memory  Memory    `json:"memory"`
	Workers []Workers `json:"workers"`
}

// Memory is in bytes.
type Memory struct {
	// Limit and Used are of the whole process tree.
	Limit int64 `json:"limit_bytes"`
	Used  int64 `json:"used_bytes"`
	// Budget is the part of the limit that pages may hold, and Reserved what they hold now.
	Budget   int64 `json:"budget_bytes"`
	Reserved int64 `json:"reserved_bytes"`
	// Requests is what replies and requests hold of the server's own share.
	Requests int64 `json:"requests_bytes"`
}

// Workers is one pool of worker processes.
type Workers struct {
	Pool    string `json:"pool"`
	Size    int    `json:"size"`
	Running int    `json:"running"`
	Busy    int    `json:"busy"`
}

type pageCounts struct {
	Running int `json:"running"`
	Waiting int `json:"waiting"`
	Width   int `json:"width"`
}

// status feeds the web page's live panel.
func (h handlers) status(w http.ResponseWriter, _ *http.Request) error {
	pages := h.Pipeline.Stats()
	return server.WriteJSON(w, http.StatusOK, struct {
		Resources
		Queue      admission.Stats `json:"queue"`
		Pages      pageCounts      `json:"pages"`
		SpoolBytes int64           `json:"spool_bytes"`
		MaxUpload  int64           `json:"max_upload_bytes"`
	}{h.resources(), h.Queue.Stats(), pageCounts{pages.Running, pages.Waiting, pages.Width}, h.Spool.Used(), h.Limits.UploadBytes})
}
