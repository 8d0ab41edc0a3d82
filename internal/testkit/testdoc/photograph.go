package testdoc

import (
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// Photograph is a page as a camera sees it, lying on a dark desk. The zero values give a flat sheet, seen square on.
type Photograph struct {
	Page Page
	// Pitch and Yaw are the shares by which the sheet's top, and its right side, look smaller than its middle.
	Pitch, Yaw float64
	// Roll turns the sheet clockwise, in degrees.
	Roll float64
	// Curl is how far the middles of the lines bow up, as a share of the sheet's height.
	Curl float64
	// Shadow is the share of the light that the sheet's lower left loses.
	Shadow float64
}

// deskShare is how much longer a photograph's sides are than its sheet's.
const deskShare = 1.5

// ToPage gives the map from the photograph's pixels to the page's points.
func (p Photograph) ToPage() func(document.Point) document.Point {
	page, shape := p.Page.complete(), p.shape()
	sin, cos := math.Sincos(p.Roll * math.Pi / 180)
	scale := pointsPerInch / page.DPI
	return func(at document.Point) document.Point {
		x, y := (at[0]-float64(shape.Width)/2)*scale, (at[1]-float64(shape.Height)/2)*scale
		u, v := 2*(x*cos+y*sin)/page.Width, 2*(y*cos-x*sin)/page.Height // from -1 to 1 over the sheet
		size := 1 + p.Pitch*v - p.Yaw*u
		u, v = u/size, v/size
		v += 2 * p.Curl * (1 - u*u)
		return document.Point{(u + 1) / 2 * page.Width, (v + 1) / 2 * page.Height}
	}
}

func (p Photograph) shape() pixels.Shape {
	page := p.Page.complete()
	sin, cos := math.Sincos(p.Roll * math.Pi / 180)
	sin, cos, scale := math.Abs(sin), math.Abs(cos), deskShare*page.DPI/pointsPerInch
	return pixels.Shape{
		Width: int(scale * (cos*page.Width + sin*page.Height)), Height: int(scale * (sin*page.Width + cos*page.Height)), Channels: pixels.Grey,
	}
}

// Image takes the photograph, in grey.
func (p Photograph) Image() *pixels.Image {
	const deskLevel, grainLevels, paperLevel, inkLevel, shadowSharpness = 60, 25, 220, 30, 12
	page, toPage := p.Page.complete(), p.ToPage()
	sheet, img := page.Image(), pixels.New(p.shape())
	for i := range img.Pix {
		x, y := float64(i%img.Width)+0.5, float64(i/img.Width)+0.5
		at := toPage(document.Point{x, y})
		white, onSheet := levelAt(sheet, at[0]*page.DPI/pointsPerInch-0.5, at[1]*page.DPI/pointsPerInch-0.5)
		if !onSheet {
			img.Pix[i] = byte(deskLevel + grainLevels*math.Sin((x+3*y)/9))
			continue
		}
		shade := min(max(0.5+shadowSharpness*(at[1]/page.Height-at[0]/page.Width), 0), 1)
		img.Pix[i] = byte((inkLevel + (paperLevel-inkLevel)*white) * (1 - p.Shadow*shade))
	}
	return img
}

// levelAt interpolates a grey image, from 0 for black to 1 for white.
func levelAt(img *pixels.Image, x, y float64) (level float64, inside bool) {
	if !(x >= 0 && y >= 0 && x < float64(img.Width-1) && y < float64(img.Height-1)) {
		return 0, false
	}
	right, down := x-math.Floor(x), y-math.Floor(y)
	along := func(row []byte) float64 { return (1-right)*float64(row[int(x)]) + right*float64(row[int(x)+1]) }
	return ((1-down)*along(img.Row(int(y))) + down*along(img.Row(int(y)+1))) / math.MaxUint8, true
}
