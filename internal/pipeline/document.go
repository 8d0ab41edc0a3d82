package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/pipeline/textlayer"
	"quire/internal/raster"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

// Document is a file that has been priced and can be read. It holds no page, and
// is safe for concurrent use.
type Document struct {
	p       *Pipeline
	req     Request
	source  *raster.Document
	dir     string
	pages   []int
	engines *fallbackChain
	ownText *textlayer.Reader // nil unless the file's own text may be used
	// renderSlots keeps a document of slow pages from holding every slot while they queue behind one another.
	renderSlots *budget.Ledger

	retries  atomic.Int64
	timeouts atomic.Int64
	refusals atomic.Int64
}

// Open checks the request and prices the file, without loading a page. Scratch
// files go next to path.
func (p *Pipeline) Open(ctx context.Context, path string, req Request) (*Document, error) {
	req, err := p.Resolve(req)
	if err != nil {
		return nil, err
	}
	defer p.timer(ctx, stagePrice)()
	source, err := p.opts.Raster.Open(ctx, path, req.Password)
	if err != nil {
		return nil, err
	}
	d := &Document{p: p, req: req, source: source, dir: filepath.Dir(path), renderSlots: budget.NewLedger(int64(p.opts.Raster.Width() + 1))}
	d.pages, err = selectPages(req.Pages, len(source.Info().Pages), req.PagesIfThere)
	if limit := p.opts.MaxPages; limit > 0 && len(d.pages) > limit {
		err = document.Errorf(document.CodeTooLarge,
			"%d pages are over the limit of %d (ocr.max_pages); select fewer with the pages field", len(d.pages), limit)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	first := p.find(req.Engine)
	d.engines = &fallbackChain{engines: append([]*queuedEngine{first}, p.usable(p.opts.Fallbacks, req.engineOptions(), first)...)}
	if req.TextLayer == textLayerAuto && source.Info().Kind == raster.KindPDF {
		d.ownText = textlayer.New(pageSource{d}, d.pages)
	}
	return d, nil
}

// Unpack takes out the documents that a file holds. The caller must close the result.
func (p *Pipeline) Unpack(ctx context.Context, path, name string, req Request) (*raster.Unpacked, error) {
	req, err := p.Resolve(req)
	if err != nil {
		return nil, err
	}
	defer p.timer(ctx, stageUnpack)()
	return p.opts.Raster.Unpack(ctx, raster.Source{Path: path, Name: name, Password: req.Password, Lang: req.Lang})
}

// Pages lists the selected pages, in order. The caller must not change it.
func (d *Document) Pages() []int { return d.pages }

// Info describes the file.
func (d *Document) Info() raster.Info { return d.source.Info() }

// Engine names the engine that reads the next page: the one asked for, until a
// fallback takes over.
func (d *Document) Engine() string { return d.engines.current().Name }

// Result describes the document as it has been read so far.
func (d *Document) Result(pages document.Pages) *document.Result {
	s := d.engines.current()
	return &document.Result{
		Engine: s.Name, Lang: d.req.Lang, LangApplied: s.info.LanguageAware,
		Repaired: d.Info().Repaired, Metadata: d.Info().Metadata, Attachments: d.Info().Attachments, Pages: pages,
	}
}

// Outline lists a PDF's bookmarks.
func (d *Document) Outline(ctx context.Context) ([]document.Bookmark, error) {
	return d.source.Outline(ctx)
}

// View lends a page's pixels to look, which must not keep them or wait for anything.
// A page that cannot be rendered is a *document.PageError.
func (d *Document) View(ctx context.Context, index int, target raster.Target, look func(*pixels.Image) error) error {
	held, err := d.render(ctx, index, target, viewBytesPerPixel)
	if err != nil {
		return err
	}
	defer held.release()
	return look(held.Image)
}

// viewBytesPerPixel lets a viewer make one colour copy, as an encoder may.
const viewBytesPerPixel = 3

// Close gives up the file.
func (d *Document) Close() { d.source.Close() }

// Searchable writes the document to out as a PDF, with the pages' text laid over it invisibly,
// and counts it against disk. Whether a signed file may be changed is for the caller to decide.
func (d *Document) Searchable(ctx context.Context, pages document.Pages, asked raster.PDFRequest, out *os.File, disk *spool.Claim,
) (document.PDFReport, error) {
	return d.source.Searchable(ctx, pages, asked, out, disk)
}

// HeapBytes is the memory that the open document takes in the server for its lists of pages.
func (d *Document) HeapBytes() int64 {
	const perPDFPage, perFrame, perSelected, perLabel = 40, 256, 64, 96
	each := perFrame
	if d.Info().Kind == raster.KindPDF {
		each = perPDFPage
	}
	return int64(each*len(d.Info().Pages) + perSelected*len(d.pages) + perLabel*len(d.Info().Labels))
}
