// Package photo makes a flat, evenly lit picture of a photographed sheet, from the photograph
// and a first reading of it.
//
// The print itself tells the sheet's shape: its lines show the way across, and its margins,
// rules and edges the way down. A mesh that follows both is the flat picture's grid. So one
// model covers perspective, a curled page and creases, and needs no corner to be in view.
//
// Lengths ending in Heights are in the thickness of the page's typical line, and angles are in radians.
package photo

import (
	"cmp"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

const degree = math.Pi / 180

// Sheet is the shape and the lighting of a photographed sheet.
type Sheet struct {
	photo pixels.Shape
	mesh  mesh
	paper *paper
	// turn and skew are those of the print in the photograph, as a page gives them.
	turn int
	skew float64
}

// Find returns nil for a flat scan, having looked at a few thousandths of it, and for a page with too little print to go by.
// Its time and memory do not grow with the picture.
func Find(img *pixels.Image, lines []document.Line) *Sheet {
	s := newSurvey(img, lines)
	if s == nil {
		return nil
	}
	margins := thinned(s.margins(), maxWindows)
	if !s.isPhotograph(margins) {
		return nil
	}
	onLines := samplesOf(s.lineWindows(maxWindows))
	across, down := s.fit(onLines, margins)
	windows := s.everywhere(across)
	paper := newPaper(s, windows)
	// A first mesh tells where the sheet is, and so which of the edges in the photograph are its own.
	paper.lieUnder(paper.cropToSheet(s.trace(across, down)))
	rules, edges := s.edges(paper, windows, down)
	m := paper.cropToSheet(s.trace(s.fit(append(onLines, rules...), append(margins, edges...))))
	if !m.scale(s.height, img.Shape) {
		return nil
	}
	paper.evenOut()
	quarters := math.Round(s.angle / (math.Pi / 2))
	return &Sheet{photo: img.Shape, mesh: m, paper: paper, turn: int(quarters) & 3 * 90, skew: s.angle/degree - 90*quarters}
}

// Shape is that of the flat picture.
func (s *Sheet) Shape() pixels.Shape {
	return pixels.Shape{Width: (s.mesh.columns - 1) * s.mesh.cellPx, Height: (s.mesh.rows - 1) * s.mesh.cellPx, Channels: s.photo.Channels}
}

// Restore moves a page that was read from the flat picture into the photograph's frame.
func (s *Sheet) Restore(page *document.Page) {
	page.Width, page.Height = s.photo.Width, s.photo.Height
	page.Turn, page.Skew = (page.Turn+s.turn)%360, s.skew
	page.Move(func(flat document.Point) document.Point {
		p := s.mesh.at(flat)
		return document.Point{tenths(p[0], page.Width), tenths(p[1], page.Height)}
	})
}

// tenths rounds a position to a tenth of a pixel, from 0 to limit.
func tenths(v float64, limit int) float64 { return math.Round(10*min(max(v, 0), float64(limit))) / 10 }

// survey is a photograph in the upright frame: turned so that its typical line runs along x.
type survey struct {
	img     *pixels.Image
	angle   float64 // of the typical line in the photograph
	toPhoto document.Transform
	height  float64 // of the typical line, in pixels
	// lines are those that run about the way of the typical one, and all has the others too.
	lines, all []document.Quad
	// extent is around the lines, and bounds around the photograph.
	extent, bounds document.Box
}

// steepest is how far a line or a margin may lean from the typical line, and still be taken to show the sheet's shape.
const steepest = 35 * degree

func newSurvey(img *pixels.Image, lines []document.Line) *survey {
	const minLines, minLengthHeights, minHeightPx = 4, 3, 5
	var long []document.Quad
	var x, y float64
	for _, line := range lines {
		if q := line.Quad; q.Thickness() >= minHeightPx && q.Length() > minLengthHeights*q.Thickness() {
			long, x, y = append(long, q), x+q[1][0]-q[0][0], y+q[1][1]-q[0][1]
		}
	}
	if len(long) < minLines {
		return nil
	}
	mean := math.Atan2(y, x)
	s := &survey{img: img, height: quantile(long, median, document.Quad.Thickness)}
	s.angle = mean + quantile(long, median, func(q document.Quad) float64 { return math.Remainder(q.Angle()-mean, 2*math.Pi) })
	sin, cos := math.Sincos(s.angle)
	s.toPhoto = document.Transform{cos, sin, -sin, cos, 0, 0}
	toUpright := s.toPhoto.Invert()
	s.bounds = toUpright.ApplyQuad(document.Box{0, 0, float64(img.Width), float64(img.Height)}.Quad()).Box()
	for _, line := range lines {
		q := toUpright.ApplyQuad(line.Quad)
		if q.Thickness() < minHeightPx {
			continue
		}
		if s.all = append(s.all, q); math.Abs(q.Angle()) < steepest {
			s.lines, s.extent = append(s.lines, q), s.extent.Union(q.Box())
		}
	}
	if len(s.lines) < minLines {
		return nil
	}
	return s
}

// quantile is the value that the share rank of the items, of which there must be some, are under.
func quantile[T any, V cmp.Ordered](items []T, rank float64, value func(T) V) V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	slices.Sort(values)
	return values[int(math.Round(rank*float64(len(values)-1)))]
}

// toward is the point that lies a distance from p in a direction.
func toward(p document.Point, angle, distance float64) document.Point {
	sin, cos := math.Sincos(angle)
	return document.Point{p[0] + distance*cos, p[1] + distance*sin}
}

// middleOf is the point on a line's axis that is the share t along it.
func middleOf(q document.Quad, t float64) document.Point {
	return document.Between(document.Between(q[0], q[3], 0.5), document.Between(q[1], q[2], 0.5), t)
}
