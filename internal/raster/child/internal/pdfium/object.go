package pdfium

import (
	"cmp"
	"iter"
	"math"

	"quire/internal/document"
)

// Kind is what sort of thing an Object is.
type Kind uint32

// The kinds of object, with pdfium's numbers.
const (
	KindText    Kind = 1
	KindPath    Kind = 2
	KindImage   Kind = 3
	KindShading Kind = 4
	kindForm    Kind = 5
)

// ObjectID tells the objects of one loaded page apart.
type ObjectID uint32

// Object is one thing that a page draws.
type Object struct {
	ID   ObjectID
	Kind Kind
	// Box is in user space, and takes no account of clipping.
	Box document.Box

	p *Page
	holder
}

// holder is the page or the form that an object is in.
type holder struct {
	toUser document.Transform
	clip   document.Box
	top    uint32 // the page's own object that the form is, or is inside
}

// Objects yields what the page draws, from the bottom up, looking inside form XObjects.
func (p *Page) Objects() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		p.walk("FPDFPage_CountObjects", "FPDFPage_GetObject", p.page, holder{toUser: document.Transform{1, 0, 0, 1, 0, 0}, clip: p.Box}, yield)
	}
}

// walk needs no limit on its depth: pdfium's parser has one.
func (p *Page) walk(count, get string, parent uint32, in holder, yield func(Object) bool) bool {
	for i := range p.number(count, parent) {
		handle := p.call(get, parent, uint32(i))
		o := Object{ID: ObjectID(handle), Kind: Kind(p.call("FPDFPageObj_GetType", handle)), p: p, holder: in}
		if o.Kind == kindForm {
			if !p.walk("FPDFFormObj_CountObjects", "FPDFFormObj_GetObject", handle, holder{o.Matrix(), o.Clip(), cmp.Or(in.top, handle)}, yield) {
				return false
			}
			continue
		}
		if p.call("FPDFPageObj_GetBounds", handle, p.out(0), p.out(1), p.out(2), p.out(3)) == 0 {
			continue
		}
		o.Box = in.toUser.ApplyQuad(p.rect().Quad()).Box()
		if !yield(o) {
			return false
		}
	}
	return true
}

// Content is the ID by which the page's tags refer to the object, or -1.
func (o Object) Content() int {
	return o.p.number("FPDFPageObj_GetMarkedContentID", cmp.Or(o.top, uint32(o.ID)))
}

// Matrix maps the object's own space to user space. An image is the unit square of its own.
func (o Object) Matrix() document.Transform {
	o.p.call("FPDFPageObj_GetMatrix", uint32(o.ID), o.p.scratch)
	return o.p.matrix().Then(o.toUser)
}

// Only leaves the objects that are not wanted out of renders and of Chars, until it is
// called again or the page is loaded anew.
func (p *Page) Only(wanted func(Object) bool) {
	for o := range p.Objects() {
		var active uint32
		if wanted(o) {
			active = 1
		}
		p.call("FPDFPageObj_SetIsActive", uint32(o.ID), active)
	}
}

// Colour is red, green, blue and opacity.
type Colour [4]byte

var black = Colour{0, 0, 0, 0xff}

// Grey reports whether the colour has no hue.
func (c Colour) Grey() bool { return c[0] == c[1] && c[1] == c[2] }

// Inks reports whether the colour shows on white paper. pdfium calls a gradient white.
func (c Colour) Inks() bool { return c[3] > 0 && min(c[0], c[1], c[2]) < 240 }

// Opaque reports whether the colour hides what is under it.
func (c Colour) Opaque() bool { return c[3] > 0xe0 }

// Black allows for the dark greys that printers' black comes out as.
func (c Colour) Black() bool { return c.Opaque() && max(c[0], c[1], c[2]) < 56 }

// Difference is the most that any of red, green and blue differ between two colours.
func (c Colour) Difference(o Colour) (most int) {
	for i := range 3 {
		most = max(most, int(c[i])-int(o[i]), int(o[i])-int(c[i]))
	}
	return most
}

// Darkness is how far the colour is from the white paper that it is painted on, from 0 to 255.
func (c Colour) Darkness() int { return int(0xff-min(c[0], c[1], c[2])) * int(c[3]) / 0xff }

// Fill is the colour that the object is filled with.
func (o Object) Fill() Colour { return o.p.colour("FPDFPageObj_GetFillColor", uint32(o.ID)) }

// Stroke is the colour of the object's outline.
func (o Object) Stroke() Colour { return o.p.colour("FPDFPageObj_GetStrokeColor", uint32(o.ID)) }

func (in *instance) colour(get string, object uint32) Colour {
	if in.call(get, object, in.out(0), in.out(1), in.out(2), in.out(3)) == 0 {
		return black
	}
	return Colour{byte(in.uint(0)), byte(in.uint(1)), byte(in.uint(2)), byte(in.uint(3))}
}

// Blended reports whether what lies under the object shows through it. It does not know of an image's own mask.
func (o Object) Blended() bool { return o.p.call("FPDFPageObj_HasTransparency", uint32(o.ID)) != 0 }

// Invisible reports whether the object is text that draws nothing, as OCR layers are.
func (o Object) Invisible() bool { return o.Kind == KindText && o.TextColour()[3] == 0 }

// TextColour is what a text object is painted with.
func (o Object) TextColour() Colour { return o.p.textColour(uint32(o.ID)) }

// The ways in which text is painted. From clipping on, it also clips what is drawn next.
const filled, filledAndStroked, unpainted, clipping = 0, 2, 3, 4

// Clips reports whether a text object gives its shape to what is drawn next.
func (o Object) Clips() bool {
	return o.p.call("FPDFTextObj_GetTextRenderMode", uint32(o.ID)) >= clipping
}

func (in *instance) textColour(text uint32) Colour {
	switch in.call("FPDFTextObj_GetTextRenderMode", text) {
	case filled:
		return in.colour("FPDFPageObj_GetFillColor", text)
	case unpainted:
		return Colour{}
	default:
		return black // outlined, or clipping whatever is drawn next
	}
}

// Clipped is Box, cut down to the bounds of the object's clipping paths.
func (o Object) Clipped() document.Box { return o.clipTo(o.Box, math.MaxInt) }

// Clip is the part of the page that the object can show in. Clips of intricate shapes, which take long to follow, are left out.
func (o Object) Clip() document.Box {
	const mostPoints = 32
	return o.clipTo(o.clip, mostPoints)
}

func (o Object) clipTo(box document.Box, mostPoints int) document.Box {
	p := o.p
	clip := p.call("FPDFPageObj_GetClipPath", uint32(o.ID))
	for path := range p.number("FPDFClipPath_CountPaths", clip) {
		points := p.number("FPDFClipPath_CountPathSegments", clip, uint32(path))
		if points > mostPoints {
			continue
		}
		var bounds document.Box
		for i := range points {
			at := o.toUser.Apply(p.point(p.call("FPDFClipPath_GetPathSegment", clip, uint32(path), uint32(i))))
			if i == 0 {
				bounds = document.Box{at[0], at[1], at[0], at[1]}
			}
			bounds = document.Box{min(bounds[0], at[0]), min(bounds[1], at[1]), max(bounds[2], at[0]), max(bounds[3], at[1])}
		}
		box = box.Intersect(bounds)
	}
	return box
}

func (in *instance) point(segment uint32) document.Point {
	in.call("FPDFPathSegment_GetPoint", segment, in.out(0), in.out(1))
	return document.Point{in.float(0), in.float(1)}
}

// Paint says how a path is drawn.
func (o Object) Paint() (filled, stroked bool) {
	o.p.call("FPDFPath_GetDrawMode", uint32(o.ID), o.p.out(0), o.p.out(1))
	return o.p.uint(0) != 0, o.p.uint(1) != 0
}

// StrokeWidth is the thickness of a path's outline in points.
func (o Object) StrokeWidth() float64 {
	m := o.Matrix()
	o.p.call("FPDFPageObj_GetStrokeWidth", uint32(o.ID), o.p.scratch)
	return o.p.float(0) * math.Hypot(m[0], m[1]) * o.p.Unit
}

// Step is how a path gets to one of its points.
type Step uint32

// The steps of a path, with pdfium's numbers. A curve takes three.
const (
	LineTo  Step = 0
	CurveTo Step = 1
	MoveTo  Step = 2
)

// Length is the number of a path's points.
func (o Object) Length() int { return o.p.number("FPDFPath_CountSegments", uint32(o.ID)) }

// Points yields a path's points in user space.
func (o Object) Points() iter.Seq2[Step, document.Point] {
	return func(yield func(Step, document.Point) bool) {
		toUser := o.Matrix()
		for i := range o.Length() {
			segment := o.p.call("FPDFPath_GetPathSegment", uint32(o.ID), uint32(i))
			if !yield(Step(o.p.call("FPDFPathSegment_GetType", segment)), toUser.Apply(o.p.point(segment))) {
				return
			}
		}
	}
}

// Pixels is an image's own size.
func (o Object) Pixels() (width, height int) {
	if o.p.call("FPDFImageObj_GetImagePixelSize", uint32(o.ID), o.p.out(0), o.p.out(1)) == 0 {
		return 0, 0
	}
	return int(o.p.uint(0)), int(o.p.uint(1))
}

// Codec is how an image is compressed.
type Codec string

// Deflate, and the codecs that are made for scans.
const (
	Deflate  Codec = "FlateDecode"
	JPEG     Codec = "DCTDecode"
	JPEG2000 Codec = "JPXDecode"
	CCITT    Codec = "CCITTFaxDecode"
	JBIG2    Codec = "JBIG2Decode"
)

// Filters is how many codings an image has been through.
func (o Object) Filters() int { return o.p.number("FPDFImageObj_GetImageFilterCount", uint32(o.ID)) }

// Codec is the last of an image's filters.
func (o Object) Codec() Codec {
	return Codec(o.p.text("FPDFImageObj_GetImageFilter", uint32(o.ID), uint32(o.Filters()-1)))
}

// Samples is what an image's pixels stand for.
type Samples int

// The kinds of samples.
const (
	SamplesUnknown Samples = iota // not to be had without decoding
	SamplesStencil                // where the fill colour goes
	SamplesGrey
	SamplesColour
)

// Samples looks at an image's header.
func (o Object) Samples() Samples {
	if o.Codec() == JPEG2000 {
		return SamplesUnknown // pdfium would decode all of it to answer
	}
	const bitsAt, spaceAt, indexed, separation = 4, 5, 10, 8
	o.p.call("FPDFImageObj_GetImageMetadata", uint32(o.ID), o.p.page, o.p.scratch)
	switch bits, space := o.p.uint(bitsAt), o.p.uint(spaceAt); {
	case space == 0 && bits == 1:
		return SamplesStencil
	case space == 0:
		return SamplesUnknown
	case bits <= 8 && space != indexed && space != separation:
		return SamplesGrey
	default:
		return SamplesColour
	}
}

// WithData lends a copy of an image as it is stored.
func (o Object) WithData(use func([]byte)) {
	o.p.withBytes(use, "FPDFImageObj_GetImageDataRaw", uint32(o.ID))
}
