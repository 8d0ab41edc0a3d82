// Package integrity finds the data of a PDF page that breaks off or is corrupt. pdfium draws
// what it can of such data and reports nothing. It runs in the raster worker, and streams what it checks,
// which bounds its memory.
package integrity

import (
	"errors"
	"io"

	"quire/internal/document/pdffile"
)

// Damage is what is wrong with a page, in words for the caller, or "".
type Damage string

// The kinds of damage.
const (
	Content Damage = "the page's content is damaged"
	Image   Damage = "the page's image is damaged"
)

const (
	// deepest is further than pdfium follows forms.
	deepest = 1024
	// mostRemembered is how many verdicts are kept before all are forgotten.
	mostRemembered = 4096
	// padding is the bytes that programs fill up a stream with.
	padding = "\x00 \r\n"
)

// Checker checks the pages of one file.
type Checker struct {
	file  *pdffile.Reader
	pages *pdffile.Pages

	// What many pages share is not read again for each.
	verdicts            map[pdffile.Ref]Damage
	resources, xobjects lastDict
}

// New makes a Checker of a file's pages.
func New(file *pdffile.Reader, pages *pdffile.Pages) *Checker {
	return &Checker{file: file, pages: pages, verdicts: map[pdffile.Ref]Damage{}}
}

// Bytes is about the memory that the Checker holds, with its file and its pages.
func (c *Checker) Bytes() int64 {
	const perEntry = 96
	return c.file.Bytes() + c.pages.Bytes() + perEntry*int64(len(c.verdicts)+len(c.resources.dict)+len(c.xobjects.dict))
}

// Check looks at a page's content, and at the forms and images that it draws. Deflated images take
// as long to check as to decode, so a caller that decodes them can leave out those
// that it is given as they are stored: not masks, nor those with a second filter.
// The only error is pdffile.ErrMemory.
func (c *Checker) Check(index int, deflated bool) (Damage, error) {
	node, resources := c.pages.Page(index)
	if len(c.verdicts) > mostRemembered {
		clear(c.verdicts)
	}
	v := &visit{Checker: c, deflated: deflated, seen: map[pdffile.Ref]bool{}}
	var streams []*pdffile.Stream
	for _, value := range c.file.Array(node["/Contents"]) {
		if stream, ok := c.file.Resolve(value).(*pdffile.Stream); ok {
			streams = append(streams, stream)
		}
	}
	return v.content(streams, resources, 0), v.err
}

// visit is the check of one page.
type visit struct {
	*Checker
	deflated bool
	seen     map[pdffile.Ref]bool
	err      error
}

// object checks a form or an image. Resources are those of the content that draws it.
func (v *visit) object(value, resources any, isMask bool, depth int) Damage {
	ref, indirect := value.(pdffile.Ref)
	if damage, known := v.verdicts[ref]; known || !indirect || v.seen[ref] || depth > deepest {
		return damage
	}
	v.seen[ref] = true
	stream, ok := v.file.Resolve(ref).(*pdffile.Stream)
	if !ok {
		return ""
	}
	var damage Damage
	switch {
	case v.file.Resolve(stream.Dict["/Subtype"]) == pdffile.Name("/Form"):
		damage = v.content([]*pdffile.Stream{stream}, pdffile.Either(stream.Dict["/Resources"], resources), depth+1)
	case v.imageBreaksOff(stream, isMask):
		damage = Image
	default:
		// In a layered scan, the text is in a mask.
		if damage = v.object(stream.Dict["/Mask"], nil, true, depth+1); damage == "" {
			damage = v.object(stream.Dict["/SMask"], nil, true, depth+1)
		}
	}
	if v.err == nil && v.deflated && (stream.Dict["/Resources"] != nil || stream.Dict["/Width"] != nil) {
		v.verdicts[ref] = damage // it would be the same on any page
	}
	return damage
}

// coded is a stream's data under its last filter. It is nil if that cannot be had, and
// broken then says whether damage is the reason.
func (v *visit) coded(stream *pdffile.Stream) (data *io.SectionReader, broken bool) {
	data, err := v.file.Coded(stream)
	return data, v.isDamage(err)
}

func (v *visit) isDamage(err error) bool {
	if errors.Is(err, pdffile.ErrMemory) {
		v.err = err
	}
	return pdffile.IsCorrupt(err) || errors.Is(err, io.ErrUnexpectedEOF)
}

// lastDict is the indirect dictionary that was resolved last. One that every page shares can be as long as the document.
type lastDict struct {
	ref  pdffile.Ref
	dict pdffile.Dict
}

func (l *lastDict) resolve(file *pdffile.Reader, value any) pdffile.Dict {
	ref, indirect := value.(pdffile.Ref)
	if !indirect {
		return file.Dict(value)
	}
	if ref != l.ref {
		l.ref, l.dict = ref, file.Dict(ref)
	}
	return l.dict
}
