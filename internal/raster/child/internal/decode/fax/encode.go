package fax

import (
	"bufio"
	"io"
	"strings"
)

// Encoder writes Group 4.
type Encoder struct {
	out   *bufio.Writer // keeps the first error for Close
	word  byte
	count int

	runs           [2][]string
	modes          []string
	above, changes []int
}

// NewEncoder starts an image.
func NewEncoder(w io.Writer) *Encoder {
	return &Encoder{
		out: bufio.NewWriter(w), modes: strings.Fields(modeCodes),
		runs: [2][]string{strings.Fields(whiteCodes + longCodes), strings.Fields(blackCodes + longCodes)},
	}
}

// Add takes the next row, with a byte for each pixel: 0 for white and 1 for black.
func (e *Encoder) Add(row []byte) {
	width := len(row)
	e.above, e.changes = append(e.changes, width, width, width), e.above[:0]
	for x, pixel := range row {
		if int(pixel) != len(e.changes)&1 {
			e.changes = append(e.changes, x)
		}
	}
	changes := append(e.changes, width, width)
	for x, done, next := -1, 0, 0; x < width; {
		next = changeAbove(e.above, next, x, done)
		switch to, shift := changes[done], changes[done]-e.above[next]; {
		case e.above[next+1] < to:
			e.put(e.modes[modePass])
			x = e.above[next+1]
		case -modeBelow <= shift && shift <= modeBelow:
			e.put(e.modes[modeBelow+shift])
			x, done = to, done+1
		default:
			e.put(e.modes[modeHorizontal])
			e.putRun(e.runs[done&1], to-max(x, 0))
			e.putRun(e.runs[^done&1], changes[done+1]-to)
			x, done = changes[done+1], done+2
		}
	}
}

func (e *Encoder) putRun(codes []string, length int) {
	for length >= longRun {
		multiple := min(length/longRun, len(codes)-longRun)
		e.put(codes[longRun-1+multiple])
		length -= multiple * longRun
	}
	e.put(codes[length])
}

func (e *Encoder) put(code string) {
	for _, digit := range []byte(code) {
		if e.word, e.count = e.word<<1|digit&1, e.count+1; e.count%8 == 0 {
			_ = e.out.WriteByte(e.word)
		}
	}
}

// Close ends the image.
func (e *Encoder) Close() error {
	const endOfLine = "000000000001"
	e.put(endOfLine + endOfLine)
	e.put(strings.Repeat("0", -e.count&7))
	return e.out.Flush()
}
