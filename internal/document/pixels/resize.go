package pixels

import "math"

// Filter is a way to weigh source pixels when resizing.
type Filter int

const (
	// Area averages the pixels that a new pixel covers, and enlarges linearly.
	Area Filter = iota
	// Lanczos is sharper, at about four times the cost.
	Lanczos
)

// Resize is a copy of src on the heap, at another size.
func Resize(src *Image, width, height int, filter Filter) *Image {
	dst := New(Shape{Width: width, Height: height, Channels: src.Channels})
	scaler := NewScaler(src.Shape, width, height, filter, func(y int, row []byte) { copy(dst.Row(y), row) })
	for y := range src.Height {
		scaler.Push(src.Row(y))
	}
	return dst
}

// Scaler resizes an image as its rows arrive, so that the source need never be whole.
type Scaler struct {
	channels     int
	across, down []span
	emit         func(y int, row []byte)

	pushed, emitted int
	open            [][]int32 // sums for the rows from emitted on, at the source's width
	spare           [][]int32
	out             []byte
}

// NewScaler makes a Scaler that calls emit for each new row, from the top. The
// row is valid only during the call.
func NewScaler(src Shape, width, height int, filter Filter, emit func(y int, row []byte)) *Scaler {
	s := &Scaler{channels: src.Channels, emit: emit}
	if width != src.Width || height != src.Height {
		s.across, s.down = filter.spans(src.Width, width), filter.spans(src.Height, height)
		s.out = make([]byte, width*src.Channels)
	}
	return s
}

// Push takes the source's next row.
func (s *Scaler) Push(row []byte) {
	y := s.pushed
	s.pushed++
	if s.out == nil {
		s.emit(y, row)
		return
	}
	for i, down := range s.down[s.emitted:] {
		if down.first > y {
			break
		}
		if i == len(s.open) {
			s.open = append(s.open, s.zeroSums(len(row)))
		}
		weight, sums := down.weights[y-down.first], s.open[i][:len(row)]
		for x, level := range row {
			sums[x] += weight * int32(level)
		}
	}
	for len(s.open) > 0 && s.down[s.emitted].end() == s.pushed {
		s.finish(s.open[0])
		s.spare = append(s.spare, s.open[0])
		s.open = append(s.open[:0], s.open[1:]...)
	}
}

func (s *Scaler) zeroSums(n int) []int32 {
	last := len(s.spare) - 1
	if last < 0 {
		return make([]int32, n)
	}
	sums := s.spare[last]
	s.spare = s.spare[:last]
	clear(sums)
	return sums
}

// finish scales a complete row of sums along x and emits it.
func (s *Scaler) finish(sums []int32) {
	if s.channels == Grey {
		for x, across := range s.across {
			var total int64
			for i, sum := range sums[across.first:across.end()] {
				total += int64(across.weights[i]) * int64(sum)
			}
			s.out[x] = toLevel(total)
		}
	} else {
		for x, across := range s.across {
			var r, g, b int64
			for i, weight := range across.weights {
				sum, w := (*[RGB]int32)(sums[(across.first+i)*RGB:]), int64(weight)
				r, g, b = r+w*int64(sum[0]), g+w*int64(sum[1]), b+w*int64(sum[2])
			}
			*(*[RGB]byte)(s.out[x*RGB:]) = [RGB]byte{toLevel(r), toLevel(g), toLevel(b)}
		}
	}
	s.emit(s.emitted, s.out)
	s.emitted++
}

// weightBits is the precision of weights: a span's weights add up to 1<<weightBits.
const weightBits = 20

// toLevel rounds a sum that was weighted along both axes.
func toLevel(total int64) byte {
	return byte(min(max((total+1<<(2*weightBits-1))>>(2*weightBits), 0), 255))
}

// span is the source pixels, along one axis, that make one new pixel.
type span struct {
	first   int
	weights []int32
}

func (s span) end() int { return s.first + len(s.weights) }

func (f Filter) spans(from, to int) []span {
	step := float64(from) / float64(to)
	width := max(step, 1)
	reach := (width + 1) / 2
	if f == Lanczos {
		reach = lanczosLobes * width
	}
	spans := make([]span, to)
	var exact []float64
	for i := range spans {
		centre := (float64(i)+0.5)*step - 0.5
		first := max(int(math.Floor(centre-reach))+1, 0)
		end := min(int(math.Ceil(centre+reach)), from)
		exact = exact[:0]
		for x := first; x < end; x++ {
			distance := math.Abs(float64(x) - centre)
			if f == Lanczos {
				exact = append(exact, sinc(distance/width)*sinc(distance/reach))
			} else {
				exact = append(exact, min(reach-distance, 1))
			}
		}
		spans[i] = span{first: first, weights: normalise(exact)}
	}
	return spans
}

const lanczosLobes = 3

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// normalise rounds running totals, not single weights, so that flat areas keep their level.
func normalise(exact []float64) []int32 {
	var total, running float64
	for _, weight := range exact {
		total += weight
	}
	weights := make([]int32, len(exact))
	var given int32
	for i, weight := range exact {
		running += weight
		weights[i] = int32(math.Round(running/total*(1<<weightBits))) - given
		given += weights[i]
	}
	return weights
}

// GreyCopy is the image in grey, at a scale of at most 1. It makes no other copy on the way.
func GreyCopy(page *Image, scale float64) *Image {
	grey := New(Shape{
		Width:    max(1, int(float64(page.Width)*scale)),
		Height:   max(1, int(float64(page.Height)*scale)),
		Channels: Grey,
	})
	put := func(y int, row []byte) {
		out := grey.Row(y)
		if page.Channels == Grey {
			copy(out, row)
			return
		}
		for x := range out {
			out[x] = Luma(row[3*x], row[3*x+1], row[3*x+2])
		}
	}
	if scale < 1 {
		scaler := NewScaler(page.Shape, grey.Width, grey.Height, Area, put)
		put = func(_ int, row []byte) { scaler.Push(row) }
	}
	for y := range page.Height {
		put(y, page.Row(y))
	}
	return grey
}
