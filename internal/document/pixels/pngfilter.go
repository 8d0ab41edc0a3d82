package pixels

import "encoding/binary"

// PNG's row filters, which PDF has too.
const (
	filterNone = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
)

// FilterPaeth appends a row to out as PNG's Paeth filter stores it, after the filter's number.
func FilterPaeth(out, row, above []byte, pixelBytes int) []byte {
	out = append(out, filterPaeth)
	for i, level := range row {
		if i < pixelBytes {
			out = append(out, level-above[i])
		} else {
			out = append(out, level-predictPaeth(int(row[i-pixelBytes]), int(above[i]), int(above[i-pixelBytes])))
		}
	}
	return out
}

// Unfilter undoes a PNG row filter in place, and reports whether there is such a filter.
func Unfilter(filter byte, row, above []byte, pixelBytes int) bool {
	switch filter {
	case filterNone:
	case filterSub:
		AddLeft(row, pixelBytes)
	case filterUp:
		for len(row) >= 8 {
			binary.LittleEndian.PutUint64(row, addBytes(binary.LittleEndian.Uint64(row), binary.LittleEndian.Uint64(above)))
			row, above = row[8:], above[8:]
		}
		for i := range row {
			row[i] += above[i]
		}
	case filterAverage:
		for i := range pixelBytes {
			row[i] += above[i] / 2
		}
		for i := pixelBytes; i < len(row); i++ {
			row[i] += byte((int(row[i-pixelBytes]) + int(above[i])) / 2)
		}
	case filterPaeth:
		unfilterPaeth(row, above, pixelBytes)
	default:
		return false
	}
	return true
}

// addBytes adds eight pairs of bytes at once, with no carry between them.
func addBytes(a, b uint64) uint64 {
	const tops = 0x8080808080808080
	return (a&^tops + b&^tops) ^ (a^b)&tops
}

// AddLeft undoes differences from the pixel on the left.
func AddLeft(row []byte, pixelBytes int) {
	if pixelBytes == 4 {
		var left uint64
		for ; len(row) >= 4; row = row[4:] {
			left = addBytes(left, uint64(binary.LittleEndian.Uint32(row)))
			binary.LittleEndian.PutUint32(row, uint32(left))
		}
		return
	}
	for first := range pixelBytes {
		var left byte
		for i := first; i < len(row); i += pixelBytes {
			left += row[i]
			row[i] = left
		}
	}
}

func unfilterPaeth(row, above []byte, pixelBytes int) {
	for i := range pixelBytes {
		row[i] += above[i]
	}
	for i := pixelBytes; i < len(row); {
		end := min(i+8, len(row))
		// Most of a page is paper, where a pixel and its left neighbour repeat those above them.
		if end-i == 8 && binary.LittleEndian.Uint64(row[i:]) == 0 {
			left := binary.LittleEndian.Uint64(row[i-pixelBytes:]) ^ binary.LittleEndian.Uint64(above[i-pixelBytes:])
			if left<<((64-8*pixelBytes)&63) == 0 {
				binary.LittleEndian.PutUint64(row[i:], binary.LittleEndian.Uint64(above[i:]))
				i = end
				continue
			}
		}
		for ; i < end; i++ {
			row[i] += predictPaeth(int(row[i-pixelBytes]), int(above[i]), int(above[i-pixelBytes]))
		}
	}
}

// predictPaeth picks whichever neighbour is nearest to left + up - corner.
func predictPaeth(left, up, corner int) byte {
	best, nearest := left, abs(up-corner)
	toUp, toCorner := abs(left-corner), abs(left+up-2*corner)
	if toUp < nearest {
		best = up
	}
	if toCorner < min(toUp, nearest) {
		best = corner
	}
	return byte(best)
}

func abs(n int) int { return max(n, -n) }
