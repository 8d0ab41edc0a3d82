// Package fax decodes the CCITT codings of black-and-white images row by row, and encodes Group 4.
// Unlike x/image/ccitt, it reads Group 3 as fax machines write it: in two
// dimensions, with fill bits, and with a few rows lost to line noise. It holds
// two rows, whatever the size of the image.
package fax

import (
	"errors"
	"io"
)

// Coding is one of the CCITT codings.
type Coding int

// The codings that TIFF and PDF files use.
const (
	RunLength Coding = iota // rows of runs, each starting on a byte
	Group3
	Group3TwoD
	Group4
)

var errRow = errors.New("its fax data is corrupt")

// noiseShare is the one row in how many that Group 3 may lose, with each replaced by the row above.
const noiseShare = 20

// Decoder decodes streams of rows of one width.
type Decoder struct {
	// Aligned means that each row starts on a byte, with no end-of-line code before it.
	Aligned bool

	coding   Coding
	width    int
	runs     [2]*table // white, black
	modes    *table
	mayLose  int
	finished bool
	// delimited means that rows are set apart by end-of-line codes, which some writers leave out.
	delimited bool

	in    io.ByteReader
	word  uint64 // the next bits, from the top
	count int
	zeros int // bits supplied past the end of in

	// The columns at which colour changes, starting from white.
	above, changes []int
}

// NewDecoder makes a Decoder for an image of this size. Call Reset before reading.
func NewDecoder(coding Coding, width, height int) *Decoder {
	return &Decoder{
		Aligned: coding == RunLength, coding: coding, width: width, mayLose: height / noiseShare,
		runs: [2]*table{newTable(whiteCodes + longCodes), newTable(blackCodes + longCodes)}, modes: newTable(modeCodes),
	}
}

// Reset starts on a new stream.
func (d *Decoder) Reset(in io.ByteReader) {
	d.in, d.word, d.count, d.zeros, d.finished, d.changes = in, 0, 0, 0, false, d.changes[:0]
}

// Read fills row, which must be one row long, with a bit for each pixel: 1 is black.
func (d *Decoder) Read(row []byte) (int, error) {
	d.above, d.changes = append(d.changes, d.width, d.width, d.width), d.above[:0]
	ok := d.readRow()
	// Noise can also end a row early.
	if ok && d.delimited && !d.finished {
		ok = d.peek(endOfLineZeros) == 0
	}
	if d.count < d.zeros || (!ok && d.zeros > 0 && d.count-d.zeros < longestCode) {
		return 0, io.ErrUnexpectedEOF
	}
	if !ok {
		if d.mayLose--; d.mayLose < 0 || d.coding == RunLength || d.coding == Group4 {
			return 0, errRow
		}
		for d.peek(endOfLineZeros) != 0 {
			d.skip(1)
		}
		d.changes = append(d.changes[:0], d.above[:len(d.above)-3]...)
	}
	clear(row)
	for i := 0; i < len(d.changes); i += 2 {
		end := d.width
		if i+1 < len(d.changes) {
			end = d.changes[i+1]
		}
		blacken(row, d.changes[i], end)
	}
	return len(row), nil
}

func blacken(row []byte, from, to int) {
	for from < to {
		n := min(8-from&7, to-from)
		row[from>>3] |= byte(uint(0xff00)>>n) >> (from & 7)
		from += n
	}
}

// endOfLineZeros is how many zeros start the end-of-line code, and no other.
const endOfLineZeros = 11

func (d *Decoder) readRow() bool {
	twoD := d.coding == Group4
	if d.Aligned {
		d.skip(d.count & 7)
	}
	for ends := 1; d.coding != RunLength && !d.finished && d.endOfLine(); ends++ {
		d.delimited = d.coding != Group4
		if d.coding == Group3TwoD {
			twoD = d.peek(1) == 0
			d.skip(1)
		}
		// Several in a row end the page, and what is left of it is white.
		d.finished = ends == 5 || (ends == 2 && d.coding == Group4)
		if d.count < d.zeros {
			return false
		}
	}
	switch {
	case d.finished:
		return true
	case twoD:
		return d.readTwoD()
	default:
		return d.readOneD()
	}
}

// endOfLine skips an end-of-line code and the fill before it, if one comes next.
func (d *Decoder) endOfLine() bool {
	if d.peek(endOfLineZeros) != 0 {
		return false
	}
	for d.peek(1) == 0 && d.count > d.zeros {
		d.skip(1)
	}
	d.skip(1)
	return true
}

func (d *Decoder) readOneD() bool {
	for x := 0; x < d.width; {
		var ok bool
		if x, ok = d.readRun(x); !ok {
			return false
		}
	}
	return true
}

// readRun reads the run that starts at x, and returns where it ends.
func (d *Decoder) readRun(x int) (int, bool) {
	for x <= d.width {
		index, ok := d.readCode(d.runs[len(d.changes)&1])
		if index < longRun {
			return x + index, ok && d.change(x+index)
		}
		x += (index - longRun + 1) * longRun
	}
	return x, false
}

func (d *Decoder) change(x int) bool {
	d.changes = append(d.changes, x)
	return x <= d.width && len(d.changes) <= d.width+2
}

// changeAbove is the index of the first change in the row above that is right of x and
// goes to the same colour as the next change in this row. The search goes on from last.
func changeAbove(above []int, last, x, changesSoFar int) int {
	next := last - (last^changesSoFar)&1
	for next < 0 || above[next] <= x {
		next += 2
	}
	return next
}

func (d *Decoder) readTwoD() bool {
	for x, next := -1, 0; x < d.width; {
		next = changeAbove(d.above, next, x, len(d.changes))
		mode, ok := d.readCode(d.modes)
		switch {
		case !ok:
		case mode == modePass:
			x = d.above[next+1]
		case mode == modeHorizontal:
			if x, ok = d.readRun(max(x, 0)); ok {
				x, ok = d.readRun(x)
			}
		default:
			to := d.above[next] + mode - modeBelow
			x, ok = to, to >= max(x, 0) && d.change(to)
		}
		if !ok {
			return false
		}
	}
	return true
}

func (d *Decoder) readCode(t *table) (index int, ok bool) {
	entry := t[d.peek(longestCode)]
	d.skip(int(entry & 15))
	return int(entry >> 4), entry != 0
}

func (d *Decoder) peek(n int) uint64 {
	for d.count < n {
		next, err := d.in.ReadByte()
		if err != nil {
			next = 0
			d.zeros += 8
		}
		d.word |= uint64(next) << (56 - d.count)
		d.count += 8
	}
	return d.word >> (64 - n)
}

func (d *Decoder) skip(n int) {
	d.word <<= n
	d.count -= n
}
