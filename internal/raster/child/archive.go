package child

import (
	"errors"
	"image"
	"io"
	"maps"
	"os"
	"runtime/debug"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/pdfa"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/child/internal/pdftext"
	"quire/internal/raster/child/internal/recode"
	"quire/internal/raster/child/internal/searchable"
	"quire/internal/raster/protocol"
)

// draft is a searchable PDF that is to be written anew: the original, and updates that lie in scratch files.
type draft struct {
	*call
	file    *io.SectionReader
	updates []*os.File

	in      *pdffile.Reader
	pages   []pdffile.Ref
	removal searchable.Removal
	mender  *pdfa.Mender
}

// rewriteSearchable makes a draft with the text that add gives it, and writes that anew as the options ask.
func (c *call) rewriteSearchable(original *io.SectionReader, add func(io.Writer) error, out *os.File) error {
	d := &draft{call: c, file: original}
	defer d.close()
	if err := d.extend(add); err != nil {
		return err
	}
	if err := d.prepare(); err != nil {
		return err
	}
	copier := pdffile.Copier{Recode: (&recode.Streams{File: d.in, Level: c.PDF.Optimize}).Recode, Edit: func(object any) any {
		if d.removal.Redirect(object); d.mender != nil {
			return d.mender.Clean(object)
		}
		return object
	}}
	if err := c.writeTo(out, func(w io.Writer) error { return copier.Copy(w, d.in) }); err != nil {
		return err
	}
	c.reply.Report.Removed = c.PDF.Remove
	if d.mender != nil {
		c.reply.Report.Conformance, c.reply.Report.Dropped = pdfa.Conformance, d.mender.Dropped()
		return nil
	}
	if info, err := out.Stat(); err != nil || len(c.PDF.Remove) > 0 || c.PDF.Optimize > 0 && info.Size() < d.file.Size() {
		return err
	}
	// Writing it anew has gained nothing.
	return c.writeTo(out, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(d.file, 0, d.file.Size()))
		return err
	})
}

func (d *draft) close() {
	d.cache.drop(d.Document)
	for _, file := range d.updates {
		_ = file.Close() // it has no name
	}
}

// extend adds what write gives to the draft's end.
func (d *draft) extend(write func(io.Writer) error) error {
	file, err := d.scratch(write)
	if err != nil {
		return err
	}
	d.updates = append(d.updates, file)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	longer := &view{ReaderAt: d.file, size: d.file.Size(), update: io.NewSectionReader(interruptibleFile{d.ctx, file}, 0, info.Size())}
	d.file = io.NewSectionReader(longer, 0, longer.Size())
	d.cache.drop(d.Document)
	return nil
}

// prepare opens the draft with the changes that it needs. Pages that do not conform for all that become pictures.
func (d *draft) prepare() error {
	faults, err := d.change(nil)
	if err != nil || len(faults) == 0 {
		return err
	}
	d.in, d.mender = nil, nil
	debug.FreeOSMemory() // pdfium is about to use the same reservation
	indices := slices.Sorted(maps.Keys(faults))
	var pictures *searchable.Pictures
	if err := d.extend(func(w io.Writer) (err error) { pictures, err = d.addPictures(w, indices); return err }); err != nil {
		return err
	}
	if faults, err = d.change(pictures); err != nil {
		return err
	}
	for _, index := range slices.Sorted(maps.Keys(faults)) {
		return document.Errorf(document.CodeUnsupportedFormat,
			"page %d cannot conform to PDF/A, even as a picture: %v; leave out output_type=pdfa", index, faults[index])
	}
	d.reply.Report.Rasterized = indices
	return nil
}

// change opens the draft and changes it in memory. It returns why each page that does not conform does not.
func (d *draft) change(pictures *searchable.Pictures) (faults map[int]error, err error) {
	if d.in, err = pdffile.Open(d.file, d.Password, searchable.Share(d.Reserved)); err != nil {
		return nil, err
	}
	if d.pages, err = d.in.FlattenPages(); err != nil {
		return nil, err
	}
	if len(d.pages) != d.Pages { // then the renderer numbered them differently
		return nil, pdffile.ErrMalformed
	}
	var replaced map[int]bool
	if pictures != nil {
		replaced = pictures.Replace(d.in, d.pages)
	}
	d.removal = searchable.Remove(d.in, d.pages, d.PDF.Remove)
	if !d.PDF.PDFA() {
		return nil, d.in.Err()
	}
	if d.in.Trailer["/Encrypt"] != nil {
		return nil, pdffile.ErrEncrypted
	}
	d.mender = pdfa.NewMender(d.in, d.standardFont)
	if faults, err = d.mender.Mend(d.pages, replaced); err == nil {
		d.mender.Describe(pdfa.Description{Title: d.PDF.Title, Language: d.PDF.Language, Date: d.PDF.Date})
	}
	return faults, errors.Join(err, d.in.Err())
}

func (d *draft) standardFont(name string) (program []byte, err error) {
	err = d.beside(d.file).withPDF(func(doc *pdfium.Document) error {
		program = doc.StandardFont(name)
		return nil
	})
	return program, err
}

func (d *draft) addPictures(w io.Writer, indices []int) (*searchable.Pictures, error) {
	in, err := pdffile.Open(d.file, d.Password, searchable.Share(d.Reserved))
	if err != nil {
		return nil, err
	}
	pictures := searchable.NewPictures(w, in, d.PDF.Optimize)
	for _, index := range indices {
		r, err := d.rendering(index)
		if err == nil {
			err = pictures.Add(index, r)
		}
		r.Image.Close()
		if why, ok := errors.AsType[unreadableError](err); ok {
			err = document.Errorf(document.CodeCorruptDocument, "page %d cannot conform to PDF/A, nor be drawn: %v", index, why)
		}
		if err != nil {
			return nil, err
		}
	}
	return pictures, pictures.Finish()
}

// rendering draws a page at the resolution of print, or at a scan's own.
func (d *draft) rendering(index int) (r searchable.Rendering, err error) {
	const printDPI, mostDPI = 300, 600
	err = d.withPageOf(d.file, index, false, func(on *call, page *pdfium.Page) error {
		found, err := on.inspect(page)
		if err != nil {
			return err
		}
		scale := printDPI / 72.0
		if found.mostlyImages() && found.only {
			scale = min(found.density, mostDPI/72.0)
		}
		width, height := page.Size()
		size := protocol.Scaled(width, height, scale).Capped(d.opts.PixelCap(pixels.RGB) / 2)
		whole := image.Pt(size[0], size[1])
		r.ToSource = page.ToUser(size[0], size[1])
		r.Image, err = page.Render(whole, image.Rectangle{Max: whole}, coloured(page))
		return err
	})
	if err != nil {
		return r, err
	}
	return r, d.withPageOf(d.file, index, true, func(_ *call, page *pdfium.Page) error {
		r.Text = pdftext.Runs(page, protocol.Annotations{}, r.ToSource)
		return nil
	})
}
