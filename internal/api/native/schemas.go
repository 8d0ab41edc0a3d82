package native

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/task/extract"
)

func (h handlers) listSchemas(w http.ResponseWriter, r *http.Request) error {
	list := server.StartList(w, "schemas")
	if err := h.Schemas.List(r.Context(), func(schema extract.Listing) error { return list.Add(schema) }); err != nil {
		return err
	}
	return list.End(nil)
}

func (h handlers) getSchema(w http.ResponseWriter, r *http.Request) error {
	schema, err := h.Schemas.Get(r.Context(), chi.URLParam(r, "name"))
	if err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, schema)
}

func (h handlers) putSchema(w http.ResponseWriter, r *http.Request) error {
	var schema extract.Schema
	if err := server.ReadJSON(r, extract.MaxSchemaBytes, &schema); err != nil {
		return err
	}
	err := extract.Compiling(r.Context(), h.Heap, len(schema.Body), func() (err error) {
		schema, err = h.Schemas.Put(r.Context(), schema)
		return err
	})
	if document.CodeOf(err) == document.CodeInvalidField {
		return server.Invalid(server.Problem{Type: "dict_type", Loc: []string{"body", "schema"}, Msg: document.AsError(err).Message})
	}
	if err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, schema)
}

func (h handlers) deleteSchema(w http.ResponseWriter, r *http.Request) error {
	name := chi.URLParam(r, "name")
	if err := h.Schemas.Delete(r.Context(), name); err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, map[string]string{"deleted": name})
}
