package stamps_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/pipeline/stamps"
	"quire/internal/testkit/testdoc"
)

func TestOnlyStampsAndSignaturesAreFound(t *testing.T) {
	for name, test := range map[string]struct {
		draw              func(testdoc.Pen)
		stamps, signature []document.Box
	}{
		"print":   {draw: func(testdoc.Pen) {}},
		"a stamp": {draw: func(p testdoc.Pen) { p.Stamp(450, 1700, 150, 150) }, stamps: []document.Box{{300, 1550, 600, 1850}}},
		"an oval": {draw: func(p testdoc.Pen) { p.Stamp(450, 1700, 200, 130) }, stamps: []document.Box{{250, 1570, 650, 1830}}},
		"a tilted frame": {stamps: []document.Box{{400, 1500, 810, 1680}}, draw: func(p testdoc.Pen) {
			p.Lines(document.Point{400, 1530}, document.Point{800, 1500}, document.Point{810, 1650}, document.Point{410, 1680},
				document.Point{400, 1530})
			for i := range 6 {
				p.Ellipse(470+50*float64(i), 1600-4*float64(i), 15, 25)
			}
		}},
		"a signature": {draw: func(p testdoc.Pen) { p.Sign(1000, 1700) }, signature: []document.Box{{1000, 1640, 1420, 1760}}},
		"a signature on a line and into a stamp": {
			draw: func(p testdoc.Pen) {
				p.Stamp(900, 1700, 150, 150)
				p.Sign(1000, 1700)
				p.Lines(document.Point{1060, 1730}, document.Point{1550, 1730})
			},
			stamps: []document.Box{{750, 1550, 1050, 1850}}, signature: []document.Box{{1000, 1640, 1420, 1760}},
		},
		"a bare circle": {draw: func(p testdoc.Pen) { p.Ellipse(450, 1700, 150, 150) }},
		"a pie chart": {draw: func(p testdoc.Pen) {
			p.Ellipse(450, 1700, 150, 150)
			p.Lines(document.Point{450, 1550}, document.Point{450, 1700}, document.Point{556, 1806})
		}},
		"a printed box": {draw: func(p testdoc.Pen) {
			p.Lines(document.Point{400, 1500}, document.Point{800, 1500}, document.Point{800, 1650}, document.Point{400, 1650},
				document.Point{400, 1500})
			for i := range 6 {
				p.Ellipse(470+50*float64(i), 1580, 10, 10)
			}
		}},
		"a tick": {draw: func(p testdoc.Pen) {
			p.Lines(document.Point{400, 1550}, document.Point{430, 1600}, document.Point{560, 1480})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pen, lines := testdoc.Letter()
			test.draw(pen)
			stamped, signed := stamps.Find(pen.Image, lines)
			for _, pair := range [][2][]document.Box{{test.stamps, stamped}, {test.signature, signed}} {
				require.Len(t, pair[1], len(pair[0]), "%v %v", stamped, signed)
				for i, want := range pair[0] {
					assert.InDeltaSlice(t, want[:], pair[1][i][:], 60)
				}
			}
		})
	}
}

func TestASidewaysPageIsLookedAtUpright(t *testing.T) {
	pen, lines := testdoc.Letter()
	pen.Sign(1000, 1700)
	turn := document.Transform{0, 1, -1, 0, float64(pen.Image.Height), 0}
	for i, line := range lines {
		lines[i].Quad = turn.ApplyQuad(line.Quad)
		lines[i].Words[0].Quad = lines[i].Quad
	}
	_, signed := stamps.Find(pixels.Rotate(pen.Image, 90), lines)
	require.Len(t, signed, 1)
	want := turn.ApplyQuad(document.Box{1000, 1640, 1420, 1760}.Quad()).Box()
	assert.InDeltaSlice(t, want[:], signed[0][:], 15)
}

func TestNoiseOfAnyShapeHasNeither(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 20 {
		img := pixels.New(pixels.Shape{Width: 1 + random.IntN(600), Height: 1 + random.IntN(600), Channels: 1 + 2*random.IntN(2)})
		rarity := 2 + random.IntN(20)
		for i := range img.Pix {
			img.Pix[i] = byte(math.MaxUint8 * min(1, random.IntN(rarity)))
		}
		stamped, signed := stamps.Find(img, nil)
		assert.Empty(t, append(stamped, signed...))
	}
}

func BenchmarkFind(b *testing.B) {
	pen, lines := testdoc.Letter()
	pen.Stamp(450, 1700, 150, 150)
	pen.Sign(1000, 1700)
	b.ReportAllocs()
	for b.Loop() {
		stamps.Find(pen.Image, lines)
	}
}
