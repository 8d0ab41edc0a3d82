package api

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"strings"

	"quire/internal/document"
	"quire/internal/pipeline"
	"quire/internal/resource/spool"
	"quire/internal/task/sections"
)

const (
	zipType = "application/zip"
	// sectionBytes is about what sections keep in memory for a page.
	sectionBytes = 1 << 10
)

// sections turns one document into retrieval rows.
func (s *Server) sections(w http.ResponseWriter, r *http.Request) error {
	c, err := s.accept(r, uploadSpec{})
	if err != nil {
		return err
	}
	defer c.close()

	o, err := s.parseSectionsOrder(r, c)
	if err != nil {
		return err
	}
	if err := s.resolve(r, &o.order); err != nil {
		return err
	}

	var result *sections.Result
	in := sections.Input{Name: path.Base(cmp.Or(c.files[0].name, "document")), Dir: c.dir, Images: o.zipped}
	err = c.run(r.Context(), func(ctx context.Context) error {
		reading, err := s.open(ctx, c, c.files[0], &o.order)
		if err != nil {
			return err
		}
		doc := reading.doc
		defer reading.closeDoc()
		if err := s.opts.Sections.CheckLength(len(doc.Pages())); err != nil {
			return err
		}
		if err := c.memory.Add(sectionBytes * int64(len(doc.Pages()))); err != nil {
			return err
		}
		read := doc.Read
		if o.leaveScans {
			read = doc.ReadOwnText
		}
		if err := read(ctx, doc.Pages(), reading.pages.Put); err != nil {
			return err
		}
		in.Doc, in.Pages = doc, spool.Load(ctx, s.opts.Heap, reading.pages.All())
		if result, err = s.opts.Sections.Build(ctx, in); err == nil {
			c.closeLater(result)
		}
		return err
	})
	if err != nil {
		return err
	}

	if !o.zipped {
		w.Header().Set("Content-Type", "application/json")
		return result.WriteJSON(direct(r))
	}
	w.Header().Set("Content-Type", zipType)
	offerAs(w.Header(), strings.TrimSuffix(in.Name, path.Ext(in.Name))+".zip")
	return result.WriteZIP(direct(r))
}

// sectionsOrder is what a call for sections, or a job of them, asks for.
type sectionsOrder struct {
	order
	zipped, leaveScans bool
}

func (s *Server) parseSectionsOrder(r *http.Request, c *call) (o sectionsOrder, err error) {
	o.request = pipeline.Request{
		Engine: c.form.text("engine"), Lang: c.form.text("lang"), Quality: c.form.text("quality"), DPI: valueOr(c.form.integer("dpi"), 0),
		Pages: c.form.text("pages"), Password: c.form.text("password"), TextLayer: c.form.text("text_layer"),
	}
	formatName := c.form.text("format")
	c.form.refuseOtherFields()
	if err := c.form.err(); err != nil {
		return o, err
	}
	// A caller who names no engine leaves scans to the model, which has to look at them anyway.
	o.leaveScans = o.request.Engine == "" && s.opts.Sections.Transcribes()
	o.zipped, err = wantsZIP(r, formatName)
	return o, err
}

// wantsZIP goes by the field, else the Accept header.
func wantsZIP(r *http.Request, field string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(field)) {
	case "":
		return strings.HasPrefix(r.Header.Get("Accept"), zipType), nil
	case "json":
		return false, nil
	case "zip":
		return true, nil
	default:
		return false, document.Errorf(document.CodeInvalidField, "format must be json or zip")
	}
}
