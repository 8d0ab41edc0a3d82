package inference

import "encoding/binary"

// bandRows is how many rows a band has.
const bandRows = 8

// band is some rows of an image, a word for each column, with the top row in the lowest byte.
//
// Scaling sees every pixel of a page, and Go has no vector instructions. So it works on
// words: down the page on eight neighbours in a row, and then along it on a band's columns.
type band []uint64

// mixer adds up words, each byte by itself, under weights that come to 256.
type mixer struct{ even, odd uint64 }

const evenBytes = 0x00ff00ff00ff00ff

func (m mixer) add(word, weight uint64) mixer {
	return mixer{m.even + word&evenBytes*weight, m.odd + word>>8&evenBytes*weight}
}

func (m mixer) word() uint64 {
	const half = 0x0080008000800080
	return (m.even+half)>>8&evenBytes | (m.odd+half)&^evenBytes
}

// between interpolates each byte, share/256 of the way from a to b.
// What one lane borrows from the next in the subtraction, the addition gives back.
func between(a, b, share uint64) uint64 {
	even, odd := a&evenBytes, a>>8&evenBytes
	return mixer{even<<8 + (b&evenBytes-even)*share, odd<<8 + (b>>8&evenBytes-odd)*share}.word()
}

// wordAt is the eight bytes from an offset on. Past the end they are 0.
func wordAt(pix []byte, at int) uint64 {
	if at+8 <= len(pix) {
		return binary.LittleEndian.Uint64(pix[at:])
	}
	var word uint64
	for i, level := range pix[at:] {
		word |= uint64(level) << (8 * i)
	}
	return word
}

// transpose turns each eight words from rows into columns, or back.
func (b band) transpose() {
	swap := func(x, y uint64, shift uint, mask uint64) (uint64, uint64) {
		differ := (x>>shift ^ y) & mask
		return x ^ differ<<shift, y ^ differ
	}
	const pairs, quads = 0x0000ffff0000ffff, 0x00000000ffffffff
	for ; len(b) >= bandRows; b = b[bandRows:] {
		w0, w1 := swap(b[0], b[1], 8, evenBytes)
		w2, w3 := swap(b[2], b[3], 8, evenBytes)
		w4, w5 := swap(b[4], b[5], 8, evenBytes)
		w6, w7 := swap(b[6], b[7], 8, evenBytes)
		w0, w2 = swap(w0, w2, 16, pairs)
		w1, w3 = swap(w1, w3, 16, pairs)
		w4, w6 = swap(w4, w6, 16, pairs)
		w5, w7 = swap(w5, w7, 16, pairs)
		b[0], b[4] = swap(w0, w4, 32, quads)
		b[1], b[5] = swap(w1, w5, 32, quads)
		b[2], b[6] = swap(w2, w6, 32, quads)
		b[3], b[7] = swap(w3, w7, 32, quads)
	}
}
