package pixels

// inkBelow is the grey level under which a pixel counts as ink.
const inkBelow = 200

// Ink is the share of the image's pixels, from 0 to 1, that are darker than paper.
func Ink(m *Image) float64 {
	if len(m.Pix) == 0 {
		return 0
	}
	// The subtraction borrows for a dark pixel; counting borrows needs no branch.
	var dark uint
	if m.Channels == Grey {
		for _, level := range m.Pix {
			dark += uint((uint32(level) - inkBelow) >> 31)
		}
	} else {
		for p := m.Pix; len(p) >= RGB; p = p[RGB:] {
			dark += uint((uint32(Luma(p[0], p[1], p[2])) - inkBelow) >> 31)
		}
	}
	return float64(dark) / float64(m.Width*m.Height)
}
