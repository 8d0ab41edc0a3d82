package searchable

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/pdftext"
	"quire/internal/raster/protocol/overlay"
)

// Original is a PDF that is to gain text.
type Original struct {
	File     *io.SectionReader
	Pages    int
	Password string
	// OnlyUnlocked makes it an ErrEncrypted for the file to be encrypted at all.
	OnlyUnlocked bool
	// Text is all that an extractor finds on a page, in a frame.
	Text func(index int, toSource document.Transform) ([]pdftext.Run, error)
}

// Share is the part of the memory that any one of a PDF's tables, its changes, an object stream
// and a page's content may take. They are held at once, and each doubles as it grows.
func Share(memory int64) int64 { return memory / 8 }

// Update writes what goes after a PDF's end to add the layers, within memory bytes. That is nothing
// if they change nothing. An encrypted PDF keeps its encryption, passwords and permissions.
// What is wrong with the PDF shows as pdffile.ErrMalformed, ErrEncrypted or ErrMemory.
func Update(w io.Writer, original Original, layers io.Reader, memory int64) error {
	in, err := pdffile.Open(original.File, original.Password, Share(memory))
	if err != nil {
		return err
	}
	if original.OnlyUnlocked && in.Trailer["/Encrypt"] != nil {
		return pdffile.ErrEncrypted
	}
	out := pdffile.NewAppendix(w, in)
	u := &updater{
		Original: original, in: in, out: out, share: Share(memory), font: newFont(out), layers: overlay.NewReader(layers),
		visited: map[pdffile.Ref]bool{}, forms: map[pdffile.Ref]bool{},
	}
	root, _ := in.Trailer["/Root"].(pdffile.Ref)
	u.tagged = in.Dict(root)["/StructTreeRoot"] != nil
	err = u.walk(in.Dict(root)["/Pages"], inherited{}, 0)
	switch {
	case in.Err() != nil:
		return in.Err()
	case err != nil:
		return err
	case u.pages != original.Pages: // then the renderer numbered them differently
		return pdffile.ErrMalformed
	}
	if err := u.font.finish(); err != nil {
		return err
	}
	out.PutEdits()
	return out.Finish(root)
}

type updater struct {
	Original
	in     *pdffile.Reader
	out    *pdffile.Writer
	share  int64
	font   *font
	layers *overlay.Reader
	tagged bool

	pages   int
	visited map[pdffile.Ref]bool // nodes of the page tree
	forms   map[pdffile.Ref]bool // whether each still shows text, once stripped
	spanEnd pdffile.Ref
}

// inherited is what a page has from the nearest node that has it, which may be the page itself.
type inherited struct {
	resourcesIn      pdffile.Ref
	rotate, mediaBox any
}

// walk updates the pages under a node of the page tree.
func (u *updater) walk(value any, from inherited, depth int) error {
	const deepest = 256
	ref, _ := value.(pdffile.Ref)
	node := u.in.Dict(ref)
	if node == nil || depth > deepest || (u.visited[ref] && node["/Kids"] != nil) {
		return pdffile.ErrMalformed
	}
	repeated := u.visited[ref]
	u.visited[ref] = true
	from.rotate, from.mediaBox = pdffile.Either(node["/Rotate"], from.rotate), pdffile.Either(node["/MediaBox"], from.mediaBox)
	if node["/Resources"] != nil || node["/Kids"] == nil && from.resourcesIn == (pdffile.Ref{}) {
		from.resourcesIn = ref
	}
	if node["/Kids"] != nil {
		for _, kid := range u.in.Array(node["/Kids"]) {
			if err := u.walk(kid, from, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	l, err := u.layers.Take(u.pages)
	if u.pages++; l == nil || repeated {
		return err
	}
	var added resources
	u.in.Edit(ref, func(page pdffile.Dict) {
		if turn(page, int(pdffile.Real(u.in.Resolve(from.rotate))), l); l.Read {
			added, err = u.updatePage(page, from, l)
		}
	})
	u.addResources(from.resourcesIn, added)
	return cmp.Or(err, u.out.Err())
}

// hideText makes extractors see a space in place of the text that follows, up to an EMC.
const hideText = "/Span<</ActualText( )>>BDC\n"

func (u *updater) updatePage(page pdffile.Dict, from inherited, l *overlay.Layer) (resources, error) {
	contents := slices.DeleteFunc(u.in.Array(page["/Contents"]), func(value any) bool { return u.in.Stream(value) == nil })
	kept, keepsAll, err := u.keptText(page, l)
	showsText := false
	if err == nil && !keepsAll {
		var outline *document.Quad
		if l.Whole {
			outline = new(l.ToSource.ApplyQuad(l.Frame.Quad()))
		}
		showsText, err = u.strip(contents, u.in.Dict(u.in.Dict(from.resourcesIn)["/Resources"]), outline, 0)
	}
	if err != nil {
		return nil, err
	}
	if l.Tilt != 0 && !u.moveAnnotations(page, l) {
		l.Tilt = 0
	}
	s := straighten(l, l.ToSource)
	if s.grown {
		media := s.box.Union(u.in.Box(from.mediaBox))
		page["/CropBox"], page["/MediaBox"] = pdffile.Numbers(s.box[:]...), pdffile.Numbers(media[:]...)
	}
	// The text goes first, where no transform that the page leaves in force can move it.
	before, added := u.font.write(s.set(kept.without(rowsIn(l))), s.box)
	if before = append(before, s.operators...); showsText && l.Whole && added != nil {
		if u.spanEnd == (pdffile.Ref{}) {
			u.spanEnd = u.out.AddDeflated("", []byte("\nEMC\n"))
		}
		before, contents = append(before, hideText...), append(contents, u.spanEnd)
	}
	if len(before) > 0 {
		page["/Contents"] = slices.Insert(contents, 0, any(u.out.AddDeflated("", before)))
	}
	return added, nil
}

// addResources adds to the resources of a node of the page tree, wherever they are written.
// Pages often share resources that name all their images, so a copy for each would not do.
func (u *updater) addResources(node pdffile.Ref, added resources) {
	for kind, names := range added {
		u.in.Edit(node, func(holder pdffile.Dict) {
			u.in.EditEntry(holder, "/Resources", func(all pdffile.Dict) {
				u.in.EditEntry(all, kind, func(ofKind pdffile.Dict) { maps.Copy(ofKind, pdffile.DictOf(names)) })
			})
		})
	}
}
