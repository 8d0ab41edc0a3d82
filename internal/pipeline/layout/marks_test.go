package layout_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/pipeline/layout"
	"quire/internal/testkit/testdoc"
)

type colour = [3]byte

var black, blue = colour{}, colour{40, 60, 190}

// paper is an A4 page at 200 DPI.
func paper(level byte) *pixels.Image {
	shape := pixels.Shape{Width: 1654, Height: 2339, Channels: pixels.RGB}
	return &pixels.Image{Shape: shape, Pix: bytes.Repeat([]byte{level}, int(shape.Bytes()))}
}

// prose is a rendered page of text, and its words as lines.
func prose() (*pixels.Image, []document.Line) {
	const pixelsPerPoint = 200.0 / 72
	page := testdoc.Prose(1, testdoc.FullPage)
	scale := document.Transform{pixelsPerPoint, 0, 0, pixelsPerPoint, 0, 0}
	var lines []document.Line
	for _, word := range page.Words() {
		lines = append(lines, document.Line{Text: word.Text, Quad: scale.ApplyQuad(word.Box.Quad()), Conf: 1})
	}
	return page.Image(), lines
}

func TestTextLeavesNoMarks(t *testing.T) {
	assert.Equal(t, document.Marks{}, layout.FindMarks(prose()))
}

func TestAScannedTableIsFoundFromItsRules(t *testing.T) {
	for name, tc := range map[string]struct {
		paper   byte
		ink     colour
		degrees float64
	}{
		"clean":      {255, black, 0},
		"faint":      {255, colour{205, 205, 205}, 0},
		"dark paper": {110, colour{50, 50, 50}, 0},
		"skewed":     {255, black, 4},
		"turned":     {255, black, 90},
	} {
		t.Run(name, func(t *testing.T) {
			s, img := draw(spanningTable).turn(tc.degrees), paper(tc.paper)
			for _, rule := range s.marks.Rules {
				testdoc.Pen{Image: img, Ink: tc.ink}.Lines(rule[0], rule[2])
			}
			s.marks = layout.FindMarks(img, s.page.Lines)
			page := s.arranged()
			require.Equal(t, []string{"table Region"}, outline(page))
			assert.Equal(t, draw(spanningTable).arranged().Tables[0].HTML, page.Tables[0].HTML)
		})
	}
}

func TestInkIsToldApart(t *testing.T) {
	img, random := paper(250), rand.New(rand.NewPCG(1, 1))
	for y := range img.Height {
		clear(img.Row(y)[:40*pixels.RGB]) // the scanner's shadow
		for x := 300 * pixels.RGB; 300 <= y && y < 800 && x < 1000*pixels.RGB; x++ {
			img.Row(y)[x] = byte(random.IntN(160))
		}
	}
	testdoc.Pen{Image: img, Ink: blue}.Stamp(450, 1700, 150, 150)
	testdoc.Pen{Image: img}.Sign(1000, 1700)

	marks := layout.FindMarks(img, draw(article).page.Lines[:1])
	for _, tc := range []struct {
		found []document.Box
		want  document.Box
	}{
		{marks.Figures, document.Box{300, 300, 1000, 800}},
		{marks.Stamps, document.Box{300, 1550, 600, 1850}},
		{marks.Signatures, document.Box{1000, 1642, 1418, 1758}},
	} {
		require.Len(t, tc.found, 1, "%+v", marks)
		assert.InDeltaSlice(t, tc.want[:], tc.found[0][:], 15)
	}
	assert.Empty(t, marks.Rules)
}

func TestFindMarksTakesAnyImageAndAnyLines(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for seed := range uint64(60) {
		img := pixels.New(pixels.Shape{Width: 1 + random.IntN(200), Height: 1 + random.IntN(200), Channels: 1 + 2*random.IntN(2)})
		if seed%10 == 0 {
			img = pixels.New(pixels.Shape{Width: 5000 + random.IntN(50), Height: 1 + random.IntN(90), Channels: pixels.Grey})
		}
		for i := range img.Pix {
			img.Pix[i] = byte(255 * min(1, random.IntN(8)))
		}
		page := document.Box{0, 0, float64(img.Width), float64(img.Height)}
		for _, box := range layout.FindMarks(img, scatter(seed, 2).page.Lines).Figures {
			require.Equal(t, page, page.Union(box), "seed %d", seed)
		}
	}
}

func BenchmarkFindMarks(b *testing.B) {
	img, lines := prose()
	b.ReportAllocs()
	for b.Loop() {
		layout.FindMarks(img, lines)
	}
}
