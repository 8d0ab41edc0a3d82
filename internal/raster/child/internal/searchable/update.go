package searchable

import (
	"io"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/protocol/overlay"
)

// Original is a PDF that is to gain text.
type Original struct {
	File     *io.SectionReader
	Pages    int
	Password string
	// OnlyUnlocked makes it an ErrEncrypted for the file to be encrypted at all.
	OnlyUnlocked bool
}

// Update writes a PDF with the layers added, within memory bytes. An encrypted
// PDF keeps its encryption, passwords and permissions.
// What is wrong with the PDF shows as pdffile.ErrMalformed, ErrEncrypted or ErrMemory.
func Update(w io.Writer, original Original, layers io.Reader, memory int64) error {
	// The tables, an object stream and a page's content are held at once, and each doubles as it grows.
	share := memory / 8
	in, err := pdffile.Open(original.File, original.Password, share)
	if err != nil {
		return err
	}
	if original.OnlyUnlocked && in.Trailer["/Encrypt"] != nil {
		return pdffile.ErrEncrypted
	}
	out := pdffile.NewUpdate(w, in)
	u := &updater{
		in: in, out: out, share: share, font: newFont(out), layers: overlay.NewReader(layers),
		visited: map[pdffile.Ref]bool{}, hasFont: map[pdffile.Ref]bool{}, forms: map[pdffile.Ref]bool{},
	}
	root, _ := in.Trailer["/Root"].(pdffile.Ref)
	err = u.walk(in.Dict(root)["/Pages"], nil, 0)
	switch {
	case in.Err() != nil:
		return in.Err()
	case err != nil:
		return err
	case u.pages != original.Pages: // then the renderer numbered them differently
		return pdffile.ErrMalformed
	}
	if err := u.font.finish(out); err != nil {
		return err
	}
	return out.Finish(root)
}

type updater struct {
	in     *pdffile.Reader
	out    *pdffile.Writer
	share  int64
	font   *font
	layers *overlay.Reader

	pages   int
	visited map[pdffile.Ref]bool // nodes of the page tree
	hasFont map[pdffile.Ref]bool // objects that have been given the font
	forms   map[pdffile.Ref]bool // whether each still shows text, once stripped
	spanEnd pdffile.Ref
}

// node is a page, or a branch of the page tree.
type node struct {
	ref  pdffile.Ref
	dict pdffile.Dict
}

// walk updates the pages under a node. Heir is the nearest node above it that has resources.
func (u *updater) walk(value any, inherited *node, depth int) error {
	const deepest = 256
	ref, _ := value.(pdffile.Ref)
	n := &node{ref, u.in.Dict(ref)}
	if n.dict == nil || depth > deepest || (u.visited[ref] && n.dict["/Kids"] != nil) {
		return pdffile.ErrMalformed
	}
	repeated := u.visited[ref]
	u.visited[ref] = true
	if u.in.Dict(n.dict["/Resources"]) != nil {
		inherited = n
	}
	if n.dict["/Kids"] != nil {
		for _, kid := range u.in.Array(n.dict["/Kids"]) {
			if err := u.walk(kid, inherited, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	l, err := u.layers.Take(u.pages)
	if u.pages++; l == nil || repeated {
		return err
	}
	if inherited == nil {
		inherited, n.dict["/Resources"] = n, pdffile.Dict{}
	}
	return u.updatePage(n, inherited, l)
}

// hideText makes extractors see a space in place of the text that follows, up to an EMC.
const hideText = "/Span<</ActualText( )>>BDC\n"

func (u *updater) updatePage(page, inherited *node, l *overlay.Layer) error {
	contents := slices.DeleteFunc(u.in.Array(page.dict["/Contents"]), func(value any) bool {
		_, isStream := u.in.Resolve(value).(*pdffile.Stream)
		return !isStream
	})
	var outline *document.Quad
	if l.Whole {
		outline = &l.Page
	}
	showsText, err := u.strip(contents, u.in.Dict(inherited.dict["/Resources"]), outline, 0)
	if err != nil || len(l.Lines) == 0 {
		return err
	}
	// The text goes first, where no transform that the page leaves in force can move it.
	text := u.font.show(l.Lines)
	if showsText && l.Whole {
		if u.spanEnd == (pdffile.Ref{}) {
			u.spanEnd = u.out.AddDeflated("", []byte("\nEMC\n"))
		}
		text, contents = append(text, hideText...), append(contents, u.spanEnd)
	}
	page.dict["/Contents"] = slices.Insert(contents, 0, any(u.out.AddDeflated("", text)))
	if holder := u.addFont(inherited); holder != page && !u.hasFont[holder.ref] {
		u.hasFont[holder.ref] = true
		u.out.Put(holder.ref, "%s", pdffile.Source(holder.dict))
	}
	u.out.Put(page.ref, "%s", pdffile.Source(page.dict))
	return u.out.Err()
}

// addFont adds the font to a node's resources, and returns the one object that this changes.
// Pages often share resources that name all their images, so a copy for each would not do.
func (u *updater) addFont(holder *node) *node {
	dict := holder.dict
	for _, key := range []pdffile.Name{"/Resources", "/Font"} {
		inner := u.in.Dict(dict[key])
		if ref, indirect := dict[key].(pdffile.Ref); inner == nil {
			inner = pdffile.Dict{}
			dict[key] = inner
		} else if indirect {
			holder = &node{ref, inner}
		}
		dict = inner
	}
	dict[u.font.name()] = u.font.ref
	return holder
}
