package pdfium

import (
	"iter"
	"math"

	"quire/internal/document"
)

// pdfium's numbers for kinds of annotation.
const link, freeText, line, stamp, ink, widget, watermark = 2, 3, 4, 13, 15, 20, 24

// Page is a loaded page. Its geometry is in PDF user space, where y grows upwards.
type Page struct {
	*Document
	page uint32
	form uint32 // the form environment, if it has fields
	flat bool
	// Box is the part of user space that is displayed.
	Box document.Box
	// Turns is how many quarter turns clockwise it is displayed at.
	Turns int
	// Unit is the length of a unit of user space in points. pdfium ignores /UserUnit, so it is 1 until the caller sets it.
	Unit float64
}

// Load parses a page, which must be closed before the document is suspended.
func (d *Document) Load(index int) (*Page, error) {
	d.PageSize(index) // which reads the page tree that far
	p := &Page{Document: d, Unit: 1, page: d.call("FPDF_LoadPage", d.handle, uint32(index))}
	if p.page == 0 {
		return nil, ErrMalformed
	}
	if p.flat = d.flattened[index]; d.Edited() && !p.flat && p.endsFlat() {
		p.Close()
		return nil, ErrStale
	}
	// Fields are only drawn through a form, even in a merged file that has lost its own. Each page
	// has a new one, or a field would show the value of another page's field of the same name.
	if p.hasAnnotation(func(kind uint32) bool { return kind == widget }) {
		if d.formInfo == 0 {
			d.formInfo = d.call("FPDF_FORMFILLINFO_Create")
		}
		p.form = d.call("FPDFDOC_InitFormFillEnvironment", d.handle, d.formInfo)
		d.call("FORM_OnAfterLoadPage", p.page, p.form) // draws the values that have no appearance yet
	}
	d.call("FPDF_GetPageBoundingBox", p.page, d.scratch)
	p.Box = d.rect()
	p.Turns = d.number("FPDFPage_GetRotation", p.page) & 3
	if p.Box.Area() == 0 {
		p.Close()
		return nil, ErrMalformed
	}
	return p, nil
}

// LoadFlat is Load, but first makes form values and annotations part of the content, so
// that their text can be read.
func (d *Document) LoadFlat(index int) (*Page, error) {
	p, err := d.Load(index)
	if err != nil || d.flattened[index] || !p.annotated() {
		return p, err
	}
	shared, objects := d.Edited(), p.number("FPDFPage_CountObjects", p.page)
	d.flattened[index] = true
	// Flattening overlooks boxes that the page inherits, and would change its size.
	for _, set := range []string{"FPDFPage_SetMediaBox", "FPDFPage_SetCropBox"} {
		d.call(set, p.page, single(p.Box[0]), single(p.Box[1]), single(p.Box[2]), single(p.Box[3]))
	}
	p.fieldsToStamps()
	d.call("FPDFPage_Flatten", p.page, 0)
	p.Close()
	// Flattening adds one form. More means that this page's content draws it for another page too.
	if p, err = d.Load(index); err == nil && shared && p.number("FPDFPage_CountObjects", p.page) > objects+1 {
		p.Close()
		return nil, ErrStale
	}
	return p, err
}

// fieldsToStamps relabels the page's fields, which have their appearances by now. To flatten a
// field, pdfium loads the annotations of every page, to see whether another has it too.
func (p *Page) fieldsToStamps() {
	if p.form == 0 {
		return
	}
	key, value := p.cString("Subtype"), p.cString("S\x00t\x00a\x00m\x00p\x00\x00") // in UTF-16
	for annotation, kind := range p.annotations() {
		if kind == widget {
			p.call("FPDFAnnot_SetStringValue", annotation, key, value)
		}
	}
	p.call("free", key)
	p.call("free", value)
}

// endsFlat reports whether the page ends as a flattened one does: with a form that holds only forms.
func (p *Page) endsFlat() bool {
	isForm := func(object uint32) bool { return Kind(p.call("FPDFPageObj_GetType", object)) == kindForm }
	last := p.call("FPDFPage_GetObject", p.page, p.call("FPDFPage_CountObjects", p.page)-1)
	if !isForm(last) {
		return false
	}
	for i := range p.number("FPDFFormObj_CountObjects", last) {
		if !isForm(p.call("FPDFFormObj_GetObject", last, uint32(i))) {
			return false
		}
	}
	return true
}

// Annotation reports whether an object was an annotation's, before the page was flattened.
func (o Object) Annotation() bool {
	p := o.p
	return p.flat && o.top != 0 && o.top == p.call("FPDFPage_GetObject", p.page, p.call("FPDFPage_CountObjects", p.page)-1) && p.endsFlat()
}

func single(v float64) uint32 { return math.Float32bits(float32(v)) }

// rect reads an FS_RECTF result.
func (in *instance) rect() document.Box {
	return document.Box{in.float(0), min(in.float(1), in.float(3)), in.float(2), max(in.float(1), in.float(3))}
}

// matrix reads an FS_MATRIX result.
func (in *instance) matrix() document.Transform {
	return document.Transform{in.float(0), in.float(1), in.float(2), in.float(3), in.float(4), in.float(5)}
}

// Close frees the page, and the images that were decoded for it.
func (p *Page) Close() {
	if p.form != 0 {
		p.call("FORM_OnBeforeClosePage", p.page, p.form)
		p.call("FPDFDOC_ExitFormFillEnvironment", p.form)
	}
	p.call("FPDF_ClosePage", p.page)
}

// Size is the displayed size in points.
func (p *Page) Size() (width, height float64) {
	if p.Turns%2 == 1 {
		return p.Unit * p.Box.Height(), p.Unit * p.Box.Width()
	}
	return p.Unit * p.Box.Width(), p.Unit * p.Box.Height()
}

// ToUser maps a render of the given size to user space.
func (p *Page) ToUser(width, height int) document.Transform {
	b := p.Box
	clockwise := [4]document.Point{{b[0], b[3]}, {b[2], b[3]}, {b[2], b[1]}, {b[0], b[1]}}
	origin, right, below := clockwise[(4-p.Turns)%4], clockwise[(5-p.Turns)%4], clockwise[(7-p.Turns)%4]
	w, h := float64(width), float64(height)
	return document.Transform{
		(right[0] - origin[0]) / w, (right[1] - origin[1]) / w,
		(below[0] - origin[0]) / h, (below[1] - origin[1]) / h,
		origin[0], origin[1],
	}
}

// annotated reports whether the page has an annotation that may show text.
func (p *Page) annotated() bool {
	return p.hasAnnotation(func(kind uint32) bool {
		return kind == freeText || kind == line || kind == stamp || kind == ink || kind == widget || kind == watermark
	})
}

// Marked reports whether the page has any annotation but links.
func (p *Page) Marked() bool {
	return p.hasAnnotation(func(kind uint32) bool { return kind != link })
}

func (p *Page) hasAnnotation(wanted func(kind uint32) bool) bool {
	for _, kind := range p.annotations() {
		if wanted(kind) {
			return true
		}
	}
	return false
}

// annotations lends each annotation's handle, with its kind.
func (p *Page) annotations() iter.Seq2[uint32, uint32] {
	return func(yield func(annotation, kind uint32) bool) {
		for i := range p.number("FPDFPage_GetAnnotCount", p.page) {
			if annotation := p.call("FPDFPage_GetAnnot", p.page, uint32(i)); annotation != 0 {
				more := yield(annotation, p.call("FPDFAnnot_GetSubtype", annotation))
				if p.call("FPDFPage_CloseAnnot", annotation); !more {
					return
				}
			}
		}
	}
}
