package integrity

import (
	"bytes"
	"encoding/binary"
	"io"

	"quire/internal/document/pdffile"
)

// jbig2BreaksOff walks an image's segments, each of which states its length (ITU-T T.88, 7.2).
func jbig2BreaksOff(data *io.SectionReader) bool {
	const symbols, patterns, lastRegion, endOfPage, endOfFile, unknownLength = 0, 16, 43, 49, 51, 1<<32 - 1
	const shortestHeader, arithmeticEnd = 11, "\xff\xac"
	l := pdffile.NewLexer(data)
	if l.Has(0, "\x97JB2") { // a whole file, which has no place in a PDF
		return false
	}
	unused := false // a dictionary that no region has followed
	for l.Pos < data.Size() {
		if rest := l.Peek(l.Pos, shortestHeader); len(bytes.Trim(rest[:min(len(rest), shortestHeader)], padding)) == 0 {
			break
		}
		kind, length := jbig2Header(l)
		switch {
		case l.Pos > data.Size():
			return true
		case kind == endOfPage || kind == endOfFile:
			return false
		case length == unknownLength:
			const flagsAt, huffman = 17, 1
			flags := l.Peek(l.Pos+flagsAt, 1)
			return len(flags) == 0 || flags[0]&huffman == 0 && l.Find(arithmeticEnd, l.Pos, data.Size()) < 0
		case kind <= lastRegion:
			unused = kind == symbols || kind == patterns
		}
		l.Pos += length
	}
	return l.Pos > data.Size() || unused
}

// jbig2Header reads a segment's header. If that is cut, it leaves l past the end.
func jbig2Header(l *pdffile.Lexer) (kind, length int64) {
	const longForm, widePage = 7, 0x40
	next := func(size int) int64 {
		var number [4]byte
		copy(number[4-size:], l.Peek(l.Pos, size))
		l.Pos += int64(size)
		return int64(binary.BigEndian.Uint32(number[:]))
	}
	number, flags, first := next(4), next(1), next(1)
	referred := first >> 5
	if referred == longForm {
		referred = first&0x1f<<24 | next(3)
		l.Pos += (referred + 8) / 8
	}
	switch {
	case number <= 1<<8:
		l.Pos += referred
	case number <= 1<<16:
		l.Pos += 2 * referred
	default:
		l.Pos += 4 * referred
	}
	if l.Pos++; flags&widePage != 0 {
		l.Pos += 3
	}
	return flags & 0x3f, next(4)
}
