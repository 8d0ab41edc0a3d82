package jpeg

import (
	"encoding/binary"
	"errors"
	"io"
)

var errData = errors.New("its coded data is corrupt")

// bitReader reads one scan's coded data. It supplies zeros where the data stops,
// so that loops need not check; err says afterwards whether any of those were used.
type bitReader struct {
	word  uint64 // the next bits, from the top
	count int    // how many of them are valid

	src     io.ReaderAt
	offset  int64
	buffer  [8 << 10]byte
	unread  []byte
	zeros   int  // bits supplied past the data
	ended   bool // it was the file, not a marker, that stopped the data
	corrupt bool
}

// enough is the most bits that a code and its value take.
const enough = 32

// fill brings count to at least enough.
func (b *bitReader) fill() {
	if len(b.unread) >= 4 {
		// Four bytes at once, unless one of them is 0xff.
		if next := binary.BigEndian.Uint32(b.unread); (^next-0x01010101)&next&0x80808080 == 0 {
			b.word |= uint64(next) << ((32 - b.count) & 63)
			b.count += 32
			b.unread = b.unread[4:]
			return
		}
	}
	for ; b.count < enough; b.count += 8 {
		b.word |= uint64(b.nextByte()) << (56 - b.count)
	}
}

func (b *bitReader) nextByte() byte {
	if len(b.unread) < 2 {
		b.load()
	}
	switch next := b.unread; {
	case len(next) > 0 && next[0] != 0xff:
		b.unread = next[1:]
		return next[0]
	case len(next) > 1 && next[1] == 0:
		b.unread = next[2:]
		return 0xff
	default:
		b.zeros += 8
		b.ended = len(next) < 2
		return 0
	}
}

func (b *bitReader) load() {
	if b.ended {
		return
	}
	kept := copy(b.buffer[:], b.unread)
	n, _ := b.src.ReadAt(b.buffer[kept:], b.offset) // an error shows as data that ends early
	b.offset += int64(n)
	b.unread = b.buffer[:kept+n]
}

// take removes n bits, which must be there, and returns them.
func (b *bitReader) take(n int) int {
	bits := b.word >> 1 >> ((63 - n) & 63)
	b.word <<= n & 63
	b.count -= n
	return int(bits)
}

func (b *bitReader) bit() int {
	if b.count == 0 {
		b.fill()
	}
	return b.take(1)
}

// signed takes a value of n bits, in which a leading zero means a negative number.
func (b *bitReader) signed(n int) int {
	negative := int(^int64(b.word) >> 63)
	return b.take(n) + negative&(1-1<<(n&63))
}

// symbol reads one code, and leaves at least 16 bits to take.
func (b *bitReader) symbol(h *huffman) int {
	if b.count < enough {
		b.fill()
	}
	entry := h.short[b.word>>(64-shortBits)]
	if entry == 0 {
		entry = b.longCode(h)
	}
	b.take(int(entry >> 8))
	return int(entry & 0xff)
}

func (b *bitReader) longCode(h *huffman) uint16 {
	for length := shortBits + 1; length <= longestCode; length++ {
		if code := int(b.word >> (64 - length)); code < h.end[length] {
			return uint16(length<<8) | uint16(h.symbols[byte(code+h.index[length])])
		}
	}
	b.corrupt = true
	return 0
}

// restart moves past the restart marker with this number, which must come next.
func (b *bitReader) restart(number int) error {
	if err := b.err(); err != nil {
		return err
	}
	b.word, b.count, b.zeros = 0, 0, 0
	for ; ; b.unread = b.unread[1:] {
		if len(b.unread) < 2 {
			if b.load(); len(b.unread) < 2 {
				return io.ErrUnexpectedEOF
			}
		}
		if marker := b.unread[1]; b.unread[0] == 0xff && marker != 0 && marker != 0xff {
			if marker != markRestart0+byte(number&7) {
				return errData
			}
			b.unread = b.unread[2:]
			return nil
		}
	}
}

func (b *bitReader) err() error {
	switch overran := b.count < b.zeros; {
	case overran && b.ended:
		return io.ErrUnexpectedEOF
	case overran || b.corrupt:
		return errData
	default:
		return nil
	}
}

const (
	shortBits   = 10
	longestCode = 16
)

// huffman decodes one table's codes.
type huffman struct {
	short [1 << shortBits]uint16 // length<<8 | symbol, by the next bits; 0 for a longer code
	// For each length: the first code past those in use, and what turns a code into an index of symbols.
	end, index [longestCode + 1]int
	symbols    [256]byte
}

// newHuffman reads the counts and symbols of a table from the start of spec.
func newHuffman(spec []byte) (h *huffman, rest []byte, err error) {
	if len(spec) < longestCode {
		return nil, nil, errSegment
	}
	h, symbols := new(huffman), spec[longestCode:]
	code, used := 0, 0
	for length := 1; length <= longestCode; length++ {
		count := int(spec[length-1])
		if code+count > 1<<length || used+count > min(len(symbols), len(h.symbols)) {
			return nil, nil, errSegment
		}
		h.index[length], h.end[length] = used-code, code+count
		if free := shortBits - length; free >= 0 {
			for i := range count << free {
				h.short[code<<free+i] = uint16(length<<8) | uint16(symbols[used+i>>free])
			}
		}
		code, used = (code+count)<<1, used+count
	}
	copy(h.symbols[:], symbols[:used])
	return h, symbols[used:], nil
}
