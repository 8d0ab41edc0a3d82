package inference

import (
	"encoding/binary"
	"image"
	"math"
	"slices"

	"quire/internal/document/pixels"
)

// resampler scales a part of a page for the detector, without ever holding the whole.
type resampler struct {
	out            pixels.Image
	source, scaled band
}

// footprint is the source pixels that make one scaled pixel. Its weights add up to 256.
type footprint struct {
	first   int
	weights []uint64
}

// footprints averages by area when shrinking and interpolates when enlarging. Beyond the
// source it repeats the edge.
func footprints(from, to int, scale float64, size int) []footprint {
	all := make([]footprint, 0, to-from)
	width := min(max(1, 1/scale), float64(size))
	weights := make([]uint64, 0, (to-from)*int(width+2))
	for i := from; i < to; i++ {
		low := min(max(0, (float64(i)+0.5)/scale-width/2), float64(size)-width)
		start, given := len(weights), uint64(0)
		for p := int(low); given < 256 && p < size; p++ {
			upTo := uint64(math.Round(min(1, (float64(p+1)-low)/width) * 256))
			weights, given = append(weights, upTo-given), upTo
		}
		all = append(all, footprint{int(low), weights[start:]})
	}
	return all
}

// tile is the part of the image that lies under a rectangle of the map, whose width is a
// multiple of 8, with at most so many channels. It is valid until the next call.
func (r *resampler) tile(img *pixels.Image, heat *heatMap, part image.Rectangle, channels int) *pixels.Image {
	channels = min(channels, img.Channels)
	r.out.Shape = pixels.Shape{Width: part.Dx(), Height: part.Dy(), Channels: channels}
	r.out.Pix = resized(r.out.Pix, int(r.out.Bytes()))
	columns := footprints(part.Min.X, part.Max.X, heat.scale, img.Width)
	last := columns[len(columns)-1]
	left, right := columns[0].first*img.Channels, (last.first+len(last.weights))*img.Channels
	r.source, r.scaled = resized(r.source, roundUp(right-left, 8)), resized(r.scaled, r.out.Stride())
	y := 0
	for rows := range slices.Chunk(footprints(part.Min.Y, part.Max.Y, heat.scale, img.Height), bandRows) {
		for k, row := range rows {
			mixRows(r.source[k:], img, row, left)
		}
		r.source.transpose()
		if channels < img.Channels {
			toGrey(r.source)
		}
		mixColumns(r.scaled, r.source, columns, channels)
		r.scaled.transpose()
		for k := range rows {
			for at, row := 0, r.out.Row(y); at < len(row); at += 8 {
				binary.LittleEndian.PutUint64(row[at:], r.scaled[at+k])
			}
			y++
		}
	}
	if part.Min.X < 0 || part.Min.Y < 0 {
		surround(&r.out, image.Rect(0, 0, heat.width, heat.height).Sub(part.Min))
	}
	return &r.out
}

// surround paints all but a rectangle in the commonest shade inside it. A repeated edge
// would smear the print of an image that is cropped close.
func surround(img *pixels.Image, inside image.Rectangle) {
	all := image.Rect(0, 0, img.Width, img.Height)
	inside = inside.Intersect(all)
	pixel := func(x, y int) []byte { return img.Row(y)[x*img.Channels:][:img.Channels] }
	var counts [32]int
	var paper []byte
	most := 0
	for y := inside.Min.Y; y < inside.Max.Y; y++ {
		for x := inside.Min.X; x < inside.Max.X; x++ {
			shade := pixel(x, y)[img.Channels/2] / 8
			if counts[shade]++; counts[shade] > most {
				paper, most = pixel(x, y), counts[shade]
			}
		}
	}
	for y := range img.Height {
		for x := range img.Width {
			if !image.Pt(x, y).In(inside) {
				copy(pixel(x, y), paper)
			}
		}
	}
}

// mixRows fills every eighth word of out with the weighted sum of some rows, from a byte offset on.
func mixRows(out band, img *pixels.Image, rows footprint, left int) {
	source, stride := img.Pix[rows.first*img.Stride()+left:], img.Stride()
	x := 0
	// Three words share each pass over the weights.
	for last := len(source) - (len(rows.weights)-1)*stride; x+16 < len(out) && x+24 <= last; x += 24 {
		var a, b, c mixer
		at := x
		for _, weight := range rows.weights {
			words := (*[24]byte)(source[at:])
			a = a.add(binary.LittleEndian.Uint64(words[0:]), weight)
			b = b.add(binary.LittleEndian.Uint64(words[8:]), weight)
			c = c.add(binary.LittleEndian.Uint64(words[16:]), weight)
			at += stride
		}
		out[x], out[x+8], out[x+16] = a.word(), b.word(), c.word()
	}
	for ; x < len(out); x += 8 {
		var sum mixer
		for i, weight := range rows.weights {
			sum = sum.add(wordAt(source, i*stride+x), weight)
		}
		out[x] = sum.word()
	}
}

// toGrey turns the start of a band of red, green and blue columns into grey ones. The weights are more
// even than those of brightness, which would lose yellow print on white and blue on black.
func toGrey(b band) {
	for x := range len(b) / 3 {
		b[x] = mixer{}.add(b[3*x], 80).add(b[3*x+1], 120).add(b[3*x+2], 56).word()
	}
}

// mixColumns scales a band along its length. The source starts at the first column's footprint.
func mixColumns(out, source band, columns []footprint, channels int) {
	for x, column := range columns {
		for c := range channels {
			var sum mixer
			at := (column.first-columns[0].first)*channels + c
			for _, weight := range column.weights {
				sum, at = sum.add(source[at], weight), at+channels
			}
			out[x*channels+c] = sum.word()
		}
	}
}
