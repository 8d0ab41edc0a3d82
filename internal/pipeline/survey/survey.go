// Package survey says what a page shows, from its pixels alone, for a page on which an engine found little or nothing:
// bare paper, a blacked-out block, a picture, or ink that may be writing.
//
// It works on a grid with a bounded number of cells, so its memory does not grow with the page.
package survey

import (
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

const (
	cellsAlong = 600 // the page's longer side
	// Ink is darker than inkRatio of the paper around it. The other side of a sheet shows through less.
	inkRatio = 0.76
	// A cell is a part of a shape, and not of a stroke, if all of it is darker than solidRatio of the page's paper.
	solidRatio = 0.7
	blackLevel = 70
	// A picture has pictureShare of solid cells, or textureShare of ink, which no writing reaches.
	pictureShare, textureShare = 0.1, 0.3
	// Paper is lighter than darkestPaperLevel, unless something is written on it.
	darkestPaperLevel = 150
)

// Survey is what a page shows.
type Survey struct {
	// Ink is the share of the page that is ink, without punch holes, a scan's edges and what shows through.
	Ink float64
	// Redactions are the large black blocks.
	Redactions []document.Box
	// Picture means that it is mostly shapes or texture, and Dark that its ground is darker than paper.
	Picture, Dark bool

	step          int // a cell's side in pixels
	columns, rows int
	cells         []cell
}

type cell struct {
	darkest, mean, lightest uint8
	ink, seen               bool
}

// Of surveys a page.
func Of(img *pixels.Image) *Survey {
	s := &Survey{step: max(2, (max(img.Width, img.Height)+cellsAlong-1)/cellsAlong)}
	s.columns, s.rows = img.Width/s.step, img.Height/s.step
	if s.columns == 0 || s.rows == 0 {
		s.Ink = pixels.Ink(img)
		return s
	}
	s.measure(img)
	var means pixels.Histogram
	for _, c := range s.cells {
		means[c.mean]++
	}
	const paperRank = 0.95
	paper := float64(means.Quantile(paperRank))
	s.findInk(paper)
	s.takeRedactions()
	s.clearMargins()

	var solid float64
	around := s.paperAround()
	for i, c := range s.cells {
		if !c.ink {
			continue
		}
		if float64(c.lightest) < solidRatio*paper {
			solid++
		}
		// How much of the cell the ink covers follows from how far it darkens it.
		light := max(float64(around(i)), solidRatio*paper)
		s.Ink += min(1, max(0, light-float64(c.mean))/max(1, light-float64(c.darkest)))
	}
	s.Ink /= float64(len(s.cells))
	s.Picture, s.Dark = solid > pictureShare*float64(len(s.cells)) || s.Ink > textureShare, paper < darkestPaperLevel
	return s
}

// HasInk reports whether there is ink in a box.
func (s *Survey) HasInk(box document.Box) bool {
	for y := max(0, int(box[1])/s.step); y < min(s.rows, int(box[3])/s.step+1); y++ {
		for x := max(0, int(box[0])/s.step); x < min(s.columns, int(box[2])/s.step+1); x++ {
			if s.cells[y*s.columns+x].ink {
				return true
			}
		}
	}
	return len(s.cells) == 0
}

func (s *Survey) measure(img *pixels.Image) {
	const samplesAlong = 6 // a cell's side; strokes are thicker in a finer scan
	skip := max(1, s.step/samplesAlong)
	s.cells = make([]cell, s.columns*s.rows)
	for i := range s.cells {
		left, top := i%s.columns*s.step, i/s.columns*s.step
		c, sum, count := cell{darkest: math.MaxUint8}, 0, 0
		for y := top; y < top+s.step; y += skip {
			row := img.Row(y)
			for x := left; x < left+s.step; x += skip {
				level := row[x*img.Channels]
				if img.Channels == pixels.RGB {
					level = pixels.Luma(level, row[x*pixels.RGB+1], row[x*pixels.RGB+2])
				}
				c.darkest, c.lightest, sum, count = min(c.darkest, level), max(c.lightest, level), sum+int(level), count+1
			}
		}
		c.mean = uint8(sum / count)
		s.cells[i] = c
	}
}

// paperAround gives the level of the paper near each cell, which light and age make uneven.
func (s *Survey) paperAround() func(cell int) uint8 {
	const blockCells = 16
	across := s.columns/blockCells + 1
	block := func(i int) int { return i/s.columns/blockCells*across + i%s.columns/blockCells }
	levels := make([]uint8, across*(s.rows/blockCells+1))
	for i, c := range s.cells {
		levels[block(i)] = max(levels[block(i)], c.mean)
	}
	return func(i int) uint8 { return levels[block(i)] }
}

func (s *Survey) findInk(paper float64) {
	around := s.paperAround()
	for i, c := range s.cells {
		s.cells[i].ink = float64(c.darkest) < inkRatio*float64(around(i)) || float64(c.lightest) < solidRatio*paper
	}
}
