package recode

import (
	"bytes"
	"encoding/binary"
	"io"
)

const jbig2Entries = "/BitsPerComponent 1/Filter/JBIG2Decode"

// writeJBIG2 codes rows, in which ink is 1 and paper is 0, as one generic region of ITU-T T.88.
// That is exact. It makes no symbols, whose matching is what swaps a 6 for an 8.
func writeJBIG2(w io.Writer, ink Picture) error {
	const pageInformation, losslessGenericRegion, losslessPage, typicalPrediction = 48, 39, 1, 1 << 3
	r := newRegion(ink.Width)
	if err := ink.Rows(r.add); err != nil {
		return err
	}
	data := r.coder.finish()
	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(ink.Width)), uint32(ink.Height))
	size = append(size, 0, 0, 0, 0, 0, 0, 0, 0) // the page's resolution, and the region's place
	var head []byte
	segment := func(number uint32, kind byte, length int) {
		head = append(binary.BigEndian.AppendUint32(head, number), kind, 0, 1) // it refers to no other, and is on page 1
		head = binary.BigEndian.AppendUint32(head, uint32(length))
	}
	page := append(bytes.Clone(size), losslessPage, 0, 0)
	region := append(bytes.Clone(size), 0, typicalPrediction, 3, 0xff, 0xfd, 0xff, 2, 0xfe, 0xfe, 0xfe) // the template's usual pixels
	segment(0, pageInformation, len(page))
	head = append(head, page...)
	segment(1, losslessGenericRegion, len(region)+len(data))
	if _, err := w.Write(append(head, region...)); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}

// region codes each pixel in the context of the sixteen before it in template 0.
type region struct {
	coder         *arithmeticCoder
	above, higher []byte // with room for the template past their ends
	repeating     bool
}

func newRegion(width int) *region {
	const reach = 4
	return &region{coder: newArithmeticCoder(), above: make([]byte, width+reach), higher: make([]byte, width+reach)}
}

func (r *region) add(row []byte) {
	const repeatContext = 0x9b25
	repeats, changed := bytes.Equal(row, r.above[:len(row)]), byte(0)
	if repeats != r.repeating {
		changed = 1
	}
	r.coder.encode(repeatContext, changed)
	if r.repeating = repeats; !repeats {
		higher, above := r.higher[2:][:len(row)], r.above[3:][:len(row)]
		// The context has five pixels of the higher row, seven of the one above, and four of this one.
		context := uint16(r.higher[0])<<12 | uint16(r.higher[1])<<11 | uint16(r.above[0])<<6 | uint16(r.above[1])<<5 | uint16(r.above[2])<<4
		var last byte
		for x, pixel := range row {
			const kept = 0b01111_0111111_0111
			context = context&kept<<1 | uint16(higher[x])<<11 | uint16(above[x])<<4 | uint16(last)
			r.coder.encode(context, pixel)
			last = pixel
		}
	}
	r.higher, r.above = r.above, r.higher
	copy(r.above, row)
}

// arithmeticCoder is the MQ coder of annex E.
type arithmeticCoder struct {
	// contexts has each one's state, and under that its likelier symbol.
	contexts       [1 << 16]byte
	interval, code uint32
	room           int
	out            []byte // after one byte that is no part of it
}

func newArithmeticCoder() *arithmeticCoder {
	return &arithmeticCoder{interval: 0x8000, room: 12, out: []byte{0}}
}

// states is table E.1: the probability of the less likely symbol, the state that follows
// the likelier and the other, and whether the other then becomes the likelier.
var states = [...]struct {
	probability            uint32
	likely, unlikely, swap byte
}{
	{0x5601, 1, 1, 1},
	{0x3401, 2, 6, 0},
	{0x1801, 3, 9, 0},
	{0x0ac1, 4, 12, 0},
	{0x0521, 5, 29, 0},
	{0x0221, 38, 33, 0},
	{0x5601, 7, 6, 1},
	{0x5401, 8, 14, 0},
	{0x4801, 9, 14, 0},
	{0x3801, 10, 14, 0},
	{0x3001, 11, 17, 0},
	{0x2401, 12, 18, 0},
	{0x1c01, 13, 20, 0},
	{0x1601, 29, 21, 0},
	{0x5601, 15, 14, 1},
	{0x5401, 16, 14, 0},
	{0x5101, 17, 15, 0},
	{0x4801, 18, 16, 0},
	{0x3801, 19, 17, 0},
	{0x3401, 20, 18, 0},
	{0x3001, 21, 19, 0},
	{0x2801, 22, 19, 0},
	{0x2401, 23, 20, 0},
	{0x2201, 24, 21, 0},
	{0x1c01, 25, 22, 0},
	{0x1801, 26, 23, 0},
	{0x1601, 27, 24, 0},
	{0x1401, 28, 25, 0},
	{0x1201, 29, 26, 0},
	{0x1101, 30, 27, 0},
	{0x0ac1, 31, 28, 0},
	{0x09c1, 32, 29, 0},
	{0x08a1, 33, 30, 0},
	{0x0521, 34, 31, 0},
	{0x0441, 35, 32, 0},
	{0x02a1, 36, 33, 0},
	{0x0221, 37, 34, 0},
	{0x0141, 38, 35, 0},
	{0x0111, 39, 36, 0},
	{0x0085, 40, 37, 0},
	{0x0049, 41, 38, 0},
	{0x0025, 42, 39, 0},
	{0x0015, 43, 40, 0},
	{0x0009, 44, 41, 0},
	{0x0005, 45, 42, 0},
	{0x0001, 45, 43, 0},
	{0x5601, 46, 46, 0},
}

func (c *arithmeticCoder) encode(context uint16, symbol byte) {
	const half = 0x8000
	state, likelier := &states[c.contexts[context]>>1], c.contexts[context]&1
	c.interval -= state.probability
	if symbol == likelier && c.interval >= half {
		c.code += state.probability
		return
	}
	// The likelier symbol gets the larger part of the interval.
	if (symbol == likelier) == (c.interval < state.probability) {
		c.interval = state.probability
	} else {
		c.code += state.probability
	}
	if symbol == likelier {
		c.contexts[context] = state.likely<<1 | likelier
	} else {
		c.contexts[context] = state.unlikely<<1 | (likelier ^ state.swap)
	}
	for c.interval < half {
		c.interval, c.code = c.interval<<1, c.code<<1
		if c.room--; c.room == 0 {
			c.emit()
		}
	}
}

// emit follows a byte of 0xff with only seven bits, so that no carry reaches it.
func (c *arithmeticCoder) emit() {
	const carry = 1 << 27
	last := &c.out[len(c.out)-1]
	if *last != 0xff && c.code >= carry {
		*last, c.code = *last+1, c.code-carry
	}
	if c.room = 8; *last == 0xff {
		c.room = 7
	}
	shift := 27 - c.room
	c.out, c.code = append(c.out, byte(c.code>>shift)), c.code&(1<<shift-1)
}

func (c *arithmeticCoder) finish() []byte {
	top := c.code + c.interval
	if c.code |= 0xffff; c.code >= top {
		c.code -= 0x8000
	}
	for range 2 {
		c.code <<= c.room
		c.emit()
	}
	return append(bytes.TrimSuffix(c.out[1:], []byte{0xff}), 0xff, 0xac)
}
