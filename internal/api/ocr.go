package api

import (
	"context"
	"io"
	"net/http"
	"os"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/pipeline"
	"quire/internal/resource/spool"
)

// ocr reads one document. A JSON body makes the call one of Mistral's.
func (s *Server) ocr(w http.ResponseWriter, r *http.Request) error {
	if speaksMistral(r) {
		return s.mistralOCR(w, r)
	}
	c, err := s.accept(r, uploadSpec{})
	if err != nil {
		return err
	}
	defer c.close()

	o, err := parseOrder(r, c.form)
	if err != nil {
		return err
	}
	if err := s.resolve(r, o); err != nil {
		return err
	}
	if o.format == format.NDJSON {
		return s.stream(w, c, o)
	}

	out, err := s.produce(c, c.files[0], o)
	if err != nil {
		return err
	}
	return s.writeResult(w, r, out)
}

// produce runs a call that has one file, up to a reply that is ready in the spool.
func (s *Server) produce(c *call, file upload, o *order) (reply, error) {
	out := reply{name: file.name, format: o.format}
	err := c.run(c.request.Context(), func(ctx context.Context) error {
		reading, err := s.open(ctx, c, file, o)
		if err != nil {
			return err
		}
		defer reading.closeDoc()
		if out.result, err = reading.read(ctx); err != nil {
			return err
		}
		out.result.Pages = s.replyPages(c.request, reading.pages.All())
		if o.format != format.PDF {
			return nil
		}
		pdf, size, err := c.searchable(ctx, reading.doc, reading.pages.All())
		out.pdf = fileDownload(c.request, io.NewSectionReader(pdf, 0, size), size, "")
		return err
	})
	return out, err
}

// reading is one document on its way through the pipeline.
type reading struct {
	call  *call
	order *order
	// doc is for the caller of open to close, with closeDoc. pages is closed with the call.
	doc   *pipeline.Document
	pages *spool.Pages
	// The memory that each of them holds.
	docBytes, pagesBytes int64
}

func (r *reading) closeDoc() {
	r.doc.Close()
	r.doc = nil
	r.call.memory.Remove(r.docBytes)
}

// open prices a file, and makes room for its pages.
func (s *Server) open(ctx context.Context, c *call, file upload, o *order) (*reading, error) {
	if file.err != nil {
		return nil, file.err
	}
	doc, err := s.opts.Pipeline.Open(ctx, file.path, o.request)
	if err != nil {
		return nil, err
	}
	if o.format == format.PDF && doc.Info().Signed && !o.invalidateSignatures {
		doc.Close()
		return nil, errSigned()
	}
	r := &reading{call: c, order: o, doc: doc, docBytes: doc.HeapBytes(), pagesBytes: spool.IndexBytes * int64(len(doc.Pages()))}
	if err := c.memory.Add(r.docBytes + r.pagesBytes); err != nil {
		doc.Close()
		return nil, err
	}
	if r.pages, err = c.dir.NewPages(doc.Pages()); err != nil {
		r.closeDoc()
		return nil, err
	}
	c.closeLater(r.pages)
	return r, nil
}

func errSigned() error {
	return document.Errorf(document.CodeSignedDocument,
		"the PDF is signed, and a text layer would break its signatures: send invalidate_signatures=true to add one anyway")
}

// read reads the pages into the spool, and then extracts fields if the order asks for that.
// The result's Pages are left for the caller to load.
func (r *reading) read(ctx context.Context) (*document.Result, error) {
	err := r.doc.Read(ctx, r.doc.Pages(), func(page *document.Page) error {
		if r.doc.MayReplace(page) {
			return r.pages.PutDraft(page)
		}
		return r.pages.Put(page)
	})
	if r.pages.Settle(); err != nil {
		return nil, err
	}
	result, opts := r.doc.Result(nil), r.call.server.opts
	if r.order.plan == nil {
		return result, nil
	}
	if result.Structured, err = opts.Extractor.Run(ctx, r.order.plan, spool.LoadText(ctx, opts.Heap, r.pages.All())); err != nil {
		return nil, err
	}
	return result, r.call.memory.Add(int64(len(result.Structured)))
}

// searchable builds the PDF in the call's folder.
func (c *call) searchable(ctx context.Context, doc *pipeline.Document, pages spool.StoredPages) (*os.File, int64, error) {
	file, err := os.CreateTemp(c.dir.Path(), "")
	if err != nil {
		return nil, 0, spool.Explain(err)
	}
	disk := c.server.opts.Spool.NewClaim()
	c.closeLater(file)
	c.closeLater(disk)
	if err := doc.Searchable(ctx, spool.Load(ctx, c.server.opts.Heap, pages), file, disk); err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	return file, info.Size(), nil
}
