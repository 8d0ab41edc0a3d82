package pixels

// Orientation says how stored pixels are turned and mirrored for display. Its
// values are those of EXIF and TIFF; any other value leaves the pixels as they are.
type Orientation int

// The orientations, each named for what displaying does to the stored pixels.
const (
	Upright Orientation = iota + 1
	MirrorLeftRight
	Turn180
	MirrorTopBottom
	Transpose
	Turn90 // clockwise
	Transverse
	Turn270
)

// Sideways reports whether displaying swaps width and height.
func (o Orientation) Sideways() bool { return Transpose <= o && o <= Turn270 }

// Shape is the displayed shape of stored pixels, and also the reverse.
func (o Orientation) Shape(s Shape) Shape {
	if o.Sideways() {
		s.Width, s.Height = s.Height, s.Width
	}
	return s
}

// PutRow writes stored row y to its place in dst, which has the displayed shape.
func (o Orientation) PutRow(dst *Image, y int, row []byte) {
	at, step := o.RowOffset(dst.Shape, y)
	switch {
	case step == dst.Channels:
		copy(dst.Pix[at:], row)
	case dst.Channels == Grey:
		for _, level := range row {
			dst.Pix[at] = level
			at += step
		}
	default:
		for ; len(row) >= RGB; row = row[RGB:] {
			*(*[RGB]byte)(dst.Pix[at:]) = [RGB]byte(row)
			at += step
		}
	}
}

// RowOffset is the offset at which stored row y starts, and the step from pixel to pixel.
func (o Orientation) RowOffset(shown Shape, y int) (at, step int) {
	across, down := shown.Channels, shown.Stride()
	right, bottom := (shown.Width-1)*across, (shown.Height-1)*down
	switch o {
	case MirrorLeftRight:
		return right + y*down, -across
	case Turn180:
		return right + bottom - y*down, -across
	case MirrorTopBottom:
		return bottom - y*down, across
	case Transpose:
		return y * across, down
	case Turn90:
		return right - y*across, down
	case Transverse:
		return right + bottom - y*across, -down
	case Turn270:
		return bottom + y*across, -down
	default:
		return y * down, across
	}
}

// Turned is the orientation that turns pixels clockwise by a multiple of 90 degrees.
func Turned(degrees int) Orientation {
	return [4]Orientation{Upright, Turn90, Turn180, Turn270}[degrees/90&3]
}

// Rotate is a copy of src on the heap, turned clockwise by a multiple of 90 degrees.
func Rotate(src *Image, degrees int) *Image {
	turn := Turned(degrees)
	dst := New(turn.Shape(src.Shape))
	for y := range src.Height {
		turn.PutRow(dst, y, src.Row(y))
	}
	return dst
}
