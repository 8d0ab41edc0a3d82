// Package pdfdict reads what a PDF's dictionaries say of a page besides its content: its annotations,
// form fields, tags and unit. pdfium does not tell all of that, and forgets the annotations of a page
// that it has flattened. It runs in the raster worker. Places are in user space.
package pdfdict

import (
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
)

// File is the dictionaries of one PDF. A nil File says nothing of any page.
type File struct {
	syntax *pdffile.Reader
	pages  *pdffile.Pages
	// layered means that some optional content may be switched off.
	layered bool
	tags    tagTree
}

// New looks at a file's catalogue.
func New(syntax *pdffile.Reader, pages *pdffile.Pages) *File {
	catalogue := syntax.Dict(syntax.Trailer["/Root"])
	return &File{
		syntax: syntax, pages: pages, layered: hasHiddenLayers(syntax, syntax.Dict(catalogue["/OCProperties"])),
		tags: tagTree{root: catalogue["/StructTreeRoot"]},
	}
}

func hasHiddenLayers(syntax *pdffile.Reader, layers pdffile.Dict) bool {
	const mostLookedAt = 64
	view, groups := syntax.Dict(layers["/D"]), syntax.Array(layers["/OCGs"])
	if len(syntax.Array(view["/OFF"])) > 0 || syntax.Text(view["/BaseState"]) == "OFF" || len(groups) > mostLookedAt {
		return true
	}
	return slices.ContainsFunc(groups, func(group any) bool {
		return syntax.Text(syntax.Dict(syntax.Dict(syntax.Dict(group)["/Usage"])["/View"])["/ViewState"]) == "OFF"
	})
}

// Bytes is about the memory that the File holds, without its syntax and pages.
func (f *File) Bytes() int64 {
	if f == nil {
		return 0
	}
	return f.tags.bytes
}

// Page is the dictionary of one page.
type Page struct {
	*File
	dict pdffile.Dict
}

// Page looks a page up.
func (f *File) Page(index int) Page {
	if f == nil {
		return Page{}
	}
	dict, _ := f.pages.Page(index)
	return Page{f, dict}
}

// Layered reports whether the page may have content in a layer that is switched off.
func (p Page) Layered() bool { return p.File != nil && p.layered }

// Unit is the length of a unit of user space, in points.
func (p Page) Unit() float64 {
	const least, most = 0.001, 75_000 // the second is Acrobat's limit
	if p.dict == nil {
		return 1
	}
	if unit := p.number(p.dict["/UserUnit"]); least <= unit && unit <= most {
		return unit
	}
	return 1
}

// number keeps a hostile file's infinities out of geometry and JSON.
func (f *File) number(value any) float64 {
	const largest = 1e9
	if n := pdffile.Real(f.syntax.Resolve(value)); math.Abs(n) < largest {
		return n
	}
	return 0
}

func (f *File) numbers(value any) []float64 {
	var numbers []float64
	for _, item := range f.syntax.Array(value) {
		numbers = append(numbers, f.number(item))
	}
	return numbers
}

// rect takes any two opposite corners.
func (f *File) rect(value any) document.Box {
	n := f.numbers(value)
	if len(n) < len(document.Box{}) {
		return document.Box{}
	}
	return document.Box{n[0], n[1], n[2], n[3]}.Quad().Box()
}

// Text is an entry of the page's own.
func (p Page) Text(key pdffile.Name) string {
	if p.dict == nil {
		return ""
	}
	return p.syntax.Text(p.dict[key])
}
