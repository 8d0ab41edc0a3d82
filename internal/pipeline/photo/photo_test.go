package photo_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/pipeline/photo"
	"quire/internal/testkit/testdoc"
)

const lineCount, fontSize = 24, 12

func prose() testdoc.Page {
	page := testdoc.Prose(1, lineCount)
	page.Height, page.DPI = 0, 90
	return page
}

// inverse finds, by Newton's method, the point that a map takes to p.
func inverse(to func(document.Point) document.Point, guess, p document.Point) document.Point {
	for range 10 {
		at, right, down := to(guess), to(document.Point{guess[0] + 1, guess[1]}), to(document.Point{guess[0], guess[1] + 1})
		step := document.UnitSquareTo(document.Quad{at, right, {}, down}).Invert().Apply(p)
		guess = document.Point{guess[0] + step[0], guess[1] + step[1]}
	}
	return guess
}

// linesIn outlines the page's lines as a detector would: each with one straight quad.
func linesIn(img *pixels.Image, page testdoc.Page, toPage func(document.Point) document.Point) []document.Line {
	boxes := map[float64]document.Box{}
	for _, word := range page.Words() {
		boxes[word.Box[1]] = boxes[word.Box[1]].Union(word.Box.Grow(2, 2))
	}
	var lines []document.Line
	for _, box := range boxes {
		q := box.Quad()
		for i := range q {
			q[i] = inverse(toPage, document.Point{float64(img.Width) / 2, float64(img.Height) / 2}, q[i])
		}
		lines = append(lines, document.Line{Quad: q})
	}
	slices.SortFunc(lines, func(a, b document.Line) int { return slices.Compare(a.Quad[0][:], b.Quad[0][:]) })
	return lines
}

func scan() (*pixels.Image, []document.Line) {
	page := prose()
	img, scale := page.Image(), 72/page.DPI
	return img, linesIn(img, page, document.Transform{scale, 0, 0, scale, 0, 0}.Apply)
}

func TestAScanIsLeftAlone(t *testing.T) {
	img, lines := scan()
	assert.Nil(t, photo.Find(img, lines))
	for y := range img.Height {
		clear(img.Row(y)[:img.Width/25])
		clear(img.Row(y)[img.Width*24/25:])
	}
	assert.Nil(t, photo.Find(img, lines), "under a scanner's black lid")
	for i := range img.Pix[:len(img.Pix)/3] {
		img.Pix[i] = min(img.Pix[i], 170)
	}
	assert.Nil(t, photo.Find(img, lines), "with some of its print on a tint")
}

func TestTheFlatPictureIsTheSheet(t *testing.T) {
	for name, shot := range map[string]testdoc.Photograph{
		"square on":   {},
		"pitched":     {Pitch: 0.15},
		"yawed":       {Yaw: 0.15, Roll: -8},
		"curled":      {Curl: 0.05},
		"in shadow":   {Shadow: 0.7},
		"all":         {Pitch: -0.1, Yaw: 0.1, Curl: 0.03, Shadow: 0.5, Roll: 5},
		"turned":      {Pitch: 0.1, Roll: 95},
		"all, turned": {Pitch: -0.1, Yaw: 0.1, Curl: 0.03, Shadow: 0.5, Roll: 95},
	} {
		t.Run(name, func(t *testing.T) {
			shot.Page = prose()
			img, toPage := shot.Image(), shot.ToPage()
			sheet := photo.Find(img, linesIn(img, shot.Page, toPage))
			require.NotNil(t, sheet)
			flat := pixels.New(sheet.Shape())
			require.NoError(t, sheet.Flatten(t.Context(), flat, img))

			onPage := func(x, y float64) document.Point { // from shares of the flat picture
				at := document.Point{x * float64(flat.Width), y * float64(flat.Height)}
				page := &document.Page{Lines: []document.Line{{Quad: document.Quad{at, {1, 1}}}}}
				sheet.Restore(page)
				assert.Equal(t, [3]int{img.Width, img.Height, int(math.Round(shot.Roll/90)) * 90}, [3]int{page.Width, page.Height, page.Turn})
				return toPage(page.Lines[0].Quad[0])
			}
			for _, share := range []float64{0.15, 0.3, 0.5, 0.7, 0.85} {
				for _, row := range []float64{0.15, 0.5, 0.85} {
					assert.InDelta(t, onPage(0.5, row)[1], onPage(share, row)[1], fontSize/3, "a row follows its line")
				}
				assert.InDelta(t, onPage(0.08, 0.5)[0], onPage(0.08, share)[0], fontSize/2, "a column follows the margin")
			}
			assert.InDelta(t, 0, onPage(0, 0.5)[0], 2*fontSize, "the left edge")
			assert.InDelta(t, testdoc.A4Width, onPage(1, 0.5)[0], 2*fontSize, "the right edge")
			assert.InDelta(t, 0, onPage(0.5, 0)[1], 2*fontSize, "the top edge")
			for x, y := range map[int]int{flat.Width / 8: flat.Height * 3 / 4, flat.Width * 3 / 4: flat.Height / 5} { // in shadow, and in the light
				var patch []byte
				for row := range 40 {
					patch = append(patch, flat.Row(y + row)[x:x+80]...)
				}
				slices.Sort(patch)
				assert.Greater(t, patch[len(patch)/2], byte(225), "paper is white")
				assert.Less(t, patch[len(patch)/100], byte(140), "ink is dark")
			}
		})
	}
}

func TestAnyPictureAndAnyLinesStayInBounds(t *testing.T) {
	random, found := rand.New(rand.NewPCG(1, 1)), 0
	for range 25 {
		img := pixels.New(pixels.Shape{Width: 1 + random.IntN(300), Height: 1 + random.IntN(300), Channels: 1 + 2*random.IntN(2)})
		for i := range img.Pix {
			y := i / img.Stride()
			img.Pix[i] = byte(min(1, y%9) * (60 + 150*y/img.Height + random.IntN(30)))
		}
		lines := make([]document.Line, random.IntN(60))
		for i := range lines {
			sin, cos := math.Sincos(random.NormFloat64() / 3)
			place := document.Transform{cos, sin, -sin, cos, 400*random.Float64() - 100, 400*random.Float64() - 100}
			lines[i].Quad = place.ApplyQuad(document.Box{0, 0, 300 * random.Float64(), 12 * random.Float64()}.Quad())
		}
		sheet := photo.Find(img, lines)
		if sheet == nil {
			continue
		}
		found++
		flat := pixels.New(sheet.Shape())
		require.LessOrEqual(t, flat.Width*flat.Height, 4<<20)
		require.NoError(t, sheet.Flatten(t.Context(), flat, img))
		page := &document.Page{Lines: lines}
		sheet.Restore(page)
		for _, line := range page.Lines {
			require.Equal(t, page.Box(), page.Box().Union(line.Quad.Box()))
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, sheet.Flatten(ended, flat, img), context.Canceled)
	}
	assert.Positive(t, found)
}

func BenchmarkFindOnAScan(b *testing.B) {
	img, lines := scan()
	for b.Loop() {
		photo.Find(img, lines)
	}
}
