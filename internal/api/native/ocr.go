package native

import (
	"net/http"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/task"
)

// checkedSpec is the task that a call's form asks for.
func (h handlers) checkedSpec(c *server.Call, kind task.Kind) (task.Spec, error) {
	spec, err := task.Parse(kind, c.Form, c.Request.Header.Get("Accept"))
	if c.Form.NameIgnored(c.Request); err == nil {
		err = h.Tasks.Check(c.Request.Context(), &spec, c.Memory)
	}
	return spec, err
}

// runTask is the route that does a kind of task for one document, while its caller waits.
func (h handlers) runTask(kind task.Kind) http.HandlerFunc {
	return h.Handle(func(w http.ResponseWriter, r *http.Request) error {
		c, err := h.AdmitForm(r, server.FormSpec{})
		if err != nil {
			return err
		}
		defer c.Close()
		spec, err := h.checkedSpec(c, kind)
		if err != nil {
			return err
		}
		if spec.Format == format.NDJSON {
			return h.stream(w, c, spec)
		}
		run, err := c.RunTask(c.Files[0], spec)
		if err != nil {
			return err
		}
		if kind == task.Sections {
			describeBody(w, spec.Format, run.Spec.ResultName())
			return run.Products.Writers[spec.Format](server.Direct(r))
		}
		return h.writeResult(w, r, run.Spec, run.Result, func() error {
			if run.PDF != nil {
				server.DescribePDF(w, run.PDF.Report)
				return server.SendFile(w, r, run.PDF, run.PDF.Size(), "")
			}
			return format.Write(w, spec.Format, run.Result, spec.Options)
		})
	})
}

// writeResult settles the status and the headers, and then has the body sent.
func (h handlers) writeResult(w http.ResponseWriter, r *http.Request, spec task.Spec, result *document.Result, send func() error) error {
	summary, err := server.Summarise(w, result)
	if err != nil {
		return err
	}
	if err = h.NothingRead(summary); err == nil {
		describeBody(w, spec.Format, spec.ResultName())
		result.Filename = spec.BaseName()
		return send()
	}
	unread := h.Record(r, err)
	w.Header().Set("Content-Type", format.JSON.ContentType())
	w.WriteHeader(h.UnreadStatus)
	return format.WriteJSON(w, result, spec.Options,
		format.Field{Key: "error", Value: server.ErrorObject{Message: unread.Message, Type: string(unread.Code)}},
		format.Field{Key: "detail", Value: unread.Message},
		format.Field{Key: "code", Value: unread.Code})
}

// describeBody sets a result's type. All but JSON is offered as a file.
func describeBody(w http.ResponseWriter, f format.Format, filename string) {
	w.Header().Set("Content-Type", f.ContentType())
	if f != format.JSON {
		server.OfferAs(w.Header(), filename)
	}
}
