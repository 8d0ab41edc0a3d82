package api

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"quire/internal/document"
	"quire/internal/task/extract"
)

func (s *Server) listSchemas(w http.ResponseWriter, r *http.Request) error {
	list := startList(w, "schemas")
	if err := s.opts.Schemas.List(r.Context(), func(schema extract.Listing) error { return list.add(schema) }); err != nil {
		return err
	}
	return list.end(nil)
}

func (s *Server) getSchema(w http.ResponseWriter, r *http.Request) error {
	schema, err := s.opts.Schemas.Get(r.Context(), chi.URLParam(r, "name"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, schema)
}

func (s *Server) putSchema(w http.ResponseWriter, r *http.Request) error {
	var schema extract.Schema
	if err := readJSON(r, extract.MaxSchemaBytes, &schema); err != nil {
		return err
	}
	err := s.compiling(r, len(schema.Body), func() (err error) {
		schema, err = s.opts.Schemas.Put(r.Context(), schema)
		return err
	})
	if document.CodeOf(err) == document.CodeInvalidField {
		return invalid(problem{Type: "dict_type", Loc: []string{"body", "schema"}, Msg: document.AsError(err).Message})
	}
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, schema)
}

func (s *Server) compiling(r *http.Request, size int, step func() error) error {
	return extract.Compiling(r.Context(), s.opts.Heap, size, step)
}

func (s *Server) deleteSchema(w http.ResponseWriter, r *http.Request) error {
	name := chi.URLParam(r, "name")
	if err := s.opts.Schemas.Delete(r.Context(), name); err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string]string{"deleted": name})
}
