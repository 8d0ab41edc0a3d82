package inference

import (
	"image"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// cellSide is the side of the squares in which a map notes fine detail.
const cellSide = 16

// heatMap is what a detector says of a scaled page.
type heatMap struct {
	model *detectorModel
	// width and height are the scaled page's, and columns and rows those of each map.
	width, height, columns, rows int
	scale                        float64
	// heat is the maps, one after another.
	heat []uint8
	// turned means that the detector was shown the page on its side.
	turned bool
	// tilt is that of its lines, in radians, once they are found.
	tilt float64
	ink  *inkMask
	// detailed marks the cells that are busy enough to hold print.
	detailed []bool
}

func newHeatMap(model *detectorModel, page pixels.Shape, scale float64) *heatMap {
	w, h := int(math.Ceil(float64(page.Width)*scale)), int(math.Ceil(float64(page.Height)*scale))
	columns, rows := (w+model.shrink-1)/model.shrink, (h+model.shrink-1)/model.shrink
	return &heatMap{
		model: model, width: w, height: h, columns: columns, rows: rows, scale: scale,
		heat:     make([]uint8, model.maps*columns*rows),
		ink:      newInkMask(w, h),
		detailed: make([]bool, (w/cellSide+1)*(h/cellSide+1)),
	}
}

func (m *heatMap) plane(i int) []uint8 { return m.heat[i*m.columns*m.rows:][:m.columns*m.rows] }

func (m *heatMap) row(y int) []uint8 { return m.heat[y*m.columns:][:m.columns] }

// fill copies a tile's own part of the detector's output.
func (m *heatMap) fill(t tile, out []uint8, v view) {
	shrink := m.model.shrink
	from, to, origin := t.filled.Min.Div(shrink), t.filled.Max.Add(image.Pt(shrink-1, shrink-1)).Div(shrink), t.seen.Min.Div(shrink)
	for i := range m.model.maps {
		for y := from.Y; y < to.Y; y++ {
			copySpaced(to.X-from.X, m.plane(i), y*m.columns+from.X, 1, out[i*v.width*v.height:], v.index(from.X-origin.X, y-origin.Y), v.perX)
		}
	}
}

func (m *heatMap) cell(x, y int) int { return y/cellSide*(m.width/cellSide+1) + x/cellSide }

// noteDetail marks the tile's busy cells, and reports whether it shows anything at all.
func (m *heatMap) noteDetail(colours *pixels.Image, t tile) bool {
	const visibleStep, busyStep, busySteps = 3, 12, 5
	shows, next := false, colours.Channels
	for y := t.filled.Min.Y; y < t.filled.Max.Y; y += 2 {
		row := colours.Row(y - t.seen.Min.Y)
		for x := t.filled.Min.X; x < t.filled.Max.X; x += cellSide {
			if m.detailed[m.cell(x, y)] && shows {
				continue
			}
			part := row[(x-t.seen.Min.X)*next : min(len(row), (x-t.seen.Min.X+cellSide+1)*next)]
			steps := 0
			for i := next / 2; i+next < len(part); i += next {
				step := max(part[i], part[i+next]) - min(part[i], part[i+next])
				shows = shows || step >= visibleStep
				if step >= busyStep {
					steps++
				}
			}
			if steps >= busySteps {
				m.detailed[m.cell(x, y)] = true
			}
		}
		if shows && m.scale >= m.model.farAway {
			break // only a look from far away asks where the detail is
		}
	}
	return shows
}

// unexplained lists, in the page's frame, the busy cells that no line covers and that lie in a
// row or a column of such cells, as the letters of a line would.
func (m *heatMap) unexplained(lines []document.Quad) []document.Box {
	across, side := m.width/cellSide+1, cellSide/m.scale
	down := len(m.detailed) / across
	left := slices.Clone(m.detailed)
	for _, q := range lines {
		box := q.Box()
		for y := max(0, int(box[1]/side)); y <= min(down-1, int(box[3]/side)); y++ {
			for x := max(0, int(box[0]/side)); x <= min(across-1, int(box[2]/side)); x++ {
				left[y*across+x] = false
			}
		}
	}
	isLeft := func(x, y int) bool { return x < across && y < down && left[y*across+x] }
	var regions []document.Box
	for i := range left {
		if x, y := i%across, i/across; left[i] && (isLeft(x+1, y) || isLeft(x, y+1)) {
			regions = append(regions, document.Box{float64(x-1) * side, float64(y-1) * side, float64(x+3) * side, float64(y+3) * side})
		}
	}
	return regions
}
