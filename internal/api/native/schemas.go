package native

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/task/extract"
)

func (d door) listSchemas(w http.ResponseWriter, r *http.Request) error {
	list := server.StartList(w, "schemas")
	if err := d.Schemas.List(r.Context(), func(schema extract.Listing) error { return list.Add(schema) }); err != nil {
		return err
	}
	return list.End(nil)
}

func (d door) getSchema(w http.ResponseWriter, r *http.Request) error {
	schema, err := d.Schemas.Get(r.Context(), chi.URLParam(r, "name"))
	if err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, schema)
}

func (d door) putSchema(w http.ResponseWriter, r *http.Request) error {
	var schema extract.Schema
	if err := server.ReadJSON(r, extract.MaxSchemaBytes, &schema); err != nil {
		return err
	}
	err := extract.Compiling(r.Context(), d.Heap, len(schema.Body), func() (err error) {
		schema, err = d.Schemas.Put(r.Context(), schema)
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

func (d door) deleteSchema(w http.ResponseWriter, r *http.Request) error {
	name := chi.URLParam(r, "name")
	if err := d.Schemas.Delete(r.Context(), name); err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, map[string]string{"deleted": name})
}
