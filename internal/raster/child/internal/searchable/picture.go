package searchable

import (
	"fmt"
	"image"
	"io"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/pdftext"
	"quire/internal/raster/child/internal/recode"
)

// Rendering is a page as it is displayed.
type Rendering struct {
	Image *pixels.Image
	// ToSource takes the image's pixels to the page's user space.
	ToSource document.Transform
	// Text is placed on the image.
	Text []pdftext.Run
}

// Pictures adds to a PDF what some of its pages can be replaced with: the page's picture, with its text.
type Pictures struct {
	out   *pdffile.Writer
	root  pdffile.Ref
	font  *font
	level document.Optimize
	made  map[int]picturePage
}

type picturePage struct {
	content, resources pdffile.Ref
	box                document.Box
	scale              float64
}

// NewPictures starts what goes after the file's end.
func NewPictures(w io.Writer, in *pdffile.Reader, level document.Optimize) *Pictures {
	out := pdffile.NewAppendix(w, in)
	root, _ := in.Trailer["/Root"].(pdffile.Ref)
	return &Pictures{out: out, root: root, font: newFont(out), level: level, made: map[int]picturePage{}}
}

// Add writes the picture for a page.
func (p *Pictures) Add(index int, r Rendering) error {
	const smallestPage = 3
	coded, err := recode.Code(recode.Picture{Shape: r.Image.Shape, Rows: func(emit func([]byte)) error {
		for y := range r.Image.Height {
			emit(r.Image.Row(y))
		}
		return nil
	}}, p.level)
	if err != nil {
		return err
	}
	width, height := float64(r.Image.Width), float64(r.Image.Height)
	frame := document.Box{0, 0, width, height}.Quad()
	box := r.ToSource.ApplyQuad(frame).Box()
	scale := min(1, (largestPage-1)/max(box.Width(), box.Height()))
	s := straightening{inFrame: document.Transform{1, 0, 0, 1, 0, 0}, toPage: r.ToSource.Then(document.Transform{scale, 0, 0, scale, 0, 0})}
	box = s.toPage.ApplyQuad(frame).Box()
	box = box.Union(document.Box{box[0], box[1], box[0] + smallestPage, box[1] + smallestPage})

	var lines []line
	for _, run := range r.Text {
		for _, l := range s.set([]document.Line{run.Line}) {
			l.tag = run.Tag
			lines = append(lines, l)
		}
	}
	text, used := p.font.write(lines, box)
	piece := decode.Piece{Area: image.Rect(0, 0, r.Image.Width, r.Image.Height), Entries: coded.Entries, Write: coded.Write}
	all := withImages(used, pdffile.Dict{"/Picture": piece.AddTo(p.out)})
	m := document.Transform{width, 0, 0, -height, 0, height}.Then(s.toPage)
	content := fmt.Appendf(nil, "/Artifact BMC q %s cm/Picture Do Q EMC\n%s", pdffile.Reals(m[:]...), text)
	p.made[index] = picturePage{p.out.AddDeflated("", content), p.out.Add("%s", pdffile.Source(all)), box, scale}
	return p.out.Err()
}

// Finish ends what Add has written.
func (p *Pictures) Finish() error {
	if err := p.font.finish(); err != nil {
		return err
	}
	return p.out.Finish(p.root)
}

// Replace puts the pictures in place of their pages, in the file that has them. It reports which pages those are.
func (p *Pictures) Replace(in *pdffile.Reader, pages []pdffile.Ref) map[int]bool {
	replaced := map[int]bool{}
	for index, made := range p.made {
		replaced[index] = true
		in.Edit(pages[index], func(page pdffile.Dict) {
			for _, key := range []pdffile.Name{"/CropBox", "/BleedBox", "/TrimBox", "/ArtBox", "/Group"} {
				delete(page, key)
			}
			page["/Contents"], page["/Resources"], page["/MediaBox"] = made.content, made.resources, pdffile.Numbers(made.box[:]...)
			if made.scale == 1 {
				return
			}
			page["/UserUnit"] = pdffile.Literal(pdffile.Reals(max(1, pdffile.Real(in.Resolve(page["/UserUnit"]))) / made.scale))
			for _, annotation := range in.Array(page["/Annots"]) {
				in.Edit(annotation, func(a pdffile.Dict) {
					b := in.Box(a["/Rect"])
					a["/Rect"] = pdffile.Numbers(b[0]*made.scale, b[1]*made.scale, b[2]*made.scale, b[3]*made.scale)
				})
			}
		})
	}
	return replaced
}
