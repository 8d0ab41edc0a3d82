package api

import (
	"net/http"
	"os"

	"quire/internal/api/server/admission"
	"quire/internal/document"
)

// health says only that the process answers, so that a busy server is never restarted for it.
func health(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]any{"ok": true, "pid": os.Getpid()})
}

// ready says whether a document sent now could be read. A full queue still counts as ready.
func (s *Server) ready(w http.ResponseWriter, _ *http.Request) error {
	if s.queue.Stats().Draining {
		return admission.ShuttingDown()
	}
	if _, serving := s.opts.Pipeline.DefaultEngine(); serving == "" {
		return document.Errorf(document.CodeEngineUnavailable, "no engine can serve as ocr.default_engine: /v1/ocr/engines gives the reasons")
	}
	if err := s.opts.Spool.Probe(); err != nil {
		return document.Errorf(document.CodeUnavailable, "%s", document.AsError(err).Message).Because(err)
	}
	return writeJSON(w, http.StatusOK, map[string]bool{"ready": true})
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

// status feeds the web page's live panel.
func (s *Server) status(w http.ResponseWriter, _ *http.Request) error {
	pages, resources := s.opts.Pipeline.Stats(), s.opts.Resources()
	return writeJSON(w, http.StatusOK, map[string]any{
		"queue":       s.queue.Stats(),
		"pages":       map[string]int{"running": pages.Running, "waiting": pages.Waiting, "width": pages.Width},
		"memory":      resources.Memory,
		"workers":     resources.Workers,
		"spool_bytes": s.opts.Spool.Used(),
	})
}
