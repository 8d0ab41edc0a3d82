package fontfile

import (
	"math"
	"strconv"
)

// The keys of CFF's dictionaries. Those of two bytes count from escaped.
const (
	escaped                                                       = 1200
	keyCharset, keyEncoding, keyGlyphs, keyPrivate                = 15, 16, 17, 18
	keySubroutines, keyDefaultWidth, keyNominalWidth              = 19, 20, 21
	keyMatrix, keyRegistry, keyFontDictionaries, keyFontSelection = escaped + 7, escaped + 30, escaped + 36, escaped + 37
)

func parseCFF(file table) (*Font, error) {
	_, rest := readIndex(file.from(file.number(2, 1)))
	tops, rest := readIndex(rest)
	names, rest := readIndex(rest)
	global, _ := readIndex(rest)
	top := readDictionary(tops.item(0))
	glyphs, _ := readIndex(file.from(top.whole(keyGlyphs, 0)))
	ids := charset(file, top.whole(keyCharset, 0), glyphs.count)
	if top.whole(keyGlyphs, 0) == 0 || glyphs.count == 0 || ids == nil {
		return nil, ErrMalformed
	}
	font := &Font{Format: CFF, Glyphs: glyphs.count}
	subfonts, selection := []subfont{readSubfont(file, top, nil)}, make([]byte, glyphs.count)
	if top[keyRegistry] != nil {
		dictionaries, _ := readIndex(file.from(top.whole(keyFontDictionaries, 0)))
		subfonts, font.CIDs = nil, map[int]int{}
		for i := range min(dictionaries.count, math.MaxUint8+1) {
			subfonts = append(subfonts, readSubfont(file, readDictionary(dictionaries.item(i)), top[keyMatrix]))
		}
		readSelection(selection, file.from(top.whole(keyFontSelection, 0)))
		for glyph, cid := range ids {
			font.CIDs[cid] = glyph
		}
	} else {
		font.name(ids, names, file, top.whole(keyEncoding, 0))
	}
	font.Width = func(glyph int) float64 {
		if glyph >= glyphs.count || int(selection[glyph]) >= len(subfonts) {
			return math.NaN()
		}
		return subfonts[selection[glyph]].width(glyphs.item(glyph), global)
	}
	return font, nil
}

// name sets the names of a font's glyphs, and its encoding.
func (f *Font) name(ids []int, own index, file table, encodingAt int) {
	const standard, expert, supplemented, longestName = 0, 1, 0x80, 127
	nameOf := func(id int) string {
		if id < len(standardNames) {
			return standardNames[id]
		}
		name := own.item(id - len(standardNames))
		return string(name[:min(len(name), longestName)])
	}
	f.Named = map[string]int{}
	for glyph, id := range ids {
		f.Named[nameOf(id)] = glyph
	}
	if encodingAt == standard {
		f.Encoding = StandardEncoding()
	}
	if encodingAt <= expert {
		return
	}
	t := file.from(encodingAt)
	format, count, glyph := t.number(0, 1), t.number(1, 1), 1
	lengthBytes := format & 1
	for t = t.from(2); count > 0; count, t = count-1, t.from(1+lengthBytes) {
		for i := range 1 + t.number(1, lengthBytes) {
			if glyph < len(ids) {
				f.Encoding[byte(t.number(0, 1)+i)], glyph = nameOf(ids[glyph]), glyph+1
			}
		}
	}
	for i := 0; format&supplemented != 0 && i < t.number(0, 1); i++ {
		f.Encoding[t.number(1+3*i, 1)] = nameOf(t.number(2+3*i, 2))
	}
}

// charset is each glyph's string number, or its CID. It is nil for the predefined expert sets.
func charset(file table, at, glyphs int) []int {
	const inOrder, lastPredefined = 0, 2
	ids, t := []int{0}, file.from(at)
	lengthBytes := t.number(0, 1)
	if at != inOrder && (at <= lastPredefined || lengthBytes > 2) {
		return nil
	}
	for t = t.from(1); len(ids) < glyphs; t = t.from(2 + lengthBytes) {
		first, more := t.number(0, 2), t.number(2, lengthBytes)
		if at == inOrder {
			first, more = 1, glyphs
		}
		for i := 0; i <= more && len(ids) < glyphs; i++ {
			ids = append(ids, first+i)
		}
	}
	return ids
}

func readSelection(selection []byte, t table) {
	if t.number(0, 1) == 0 {
		copy(selection, t.from(1))
		return
	}
	for i, glyph := 0, 0; i < t.number(1, 2); i++ {
		for end := min(t.number(6+3*i, 2), len(selection)); glyph < end; glyph++ {
			selection[glyph] = byte(t.number(5+3*i, 1))
		}
	}
}

// index is CFF's list of pieces of data.
type index struct {
	count, offsetBytes int
	offsets, data      table
}

func readIndex(t table) (x index, rest table) {
	x = index{count: t.number(0, 2), offsetBytes: min(t.number(2, 1), 4)}
	if x.count == 0 {
		return x, t.from(2)
	}
	x.offsets, x.data = t.from(3), t.from(2+(x.count+1)*x.offsetBytes) // offsets count from 1
	return x, x.data.from(x.offset(x.count))
}

func (x index) offset(i int) int { return x.offsets.number(i*x.offsetBytes, x.offsetBytes) }

func (x index) item(i int) table {
	if i < 0 || i >= x.count {
		return nil
	}
	return x.data.part(x.offset(i), x.offset(i+1)-x.offset(i))
}

type dictionary map[int][]float64

func (d dictionary) real(key, i int) float64 {
	if i >= len(d[key]) {
		return 0
	}
	return d[key][i]
}

func (d dictionary) whole(key, i int) int { return int(max(0, min(d.real(key, i), math.MaxInt32))) }

func readDictionary(t table) dictionary {
	const escape, short, long, fraction, mostBytes = 12, 28, 29, 30, 4096
	d := dictionary{}
	var operands []float64
	for t = t[:min(len(t), mostBytes)]; len(t) > 0; {
		n, size := shortNumber(t)
		switch b := int(t[0]); {
		case b == short:
			n, size = float64(int16(t.number(1, 2))), 3
		case b == long:
			n, size = float64(int32(t.number(1, 4))), 5
		case b == fraction:
			n, size = readFraction(t)
		case b == escape:
			d[escaped+t.number(1, 1)], operands, t = operands, nil, t.from(2)
			continue
		case b < firstNumber:
			d[b], operands, t = operands, nil, t.from(1)
			continue
		}
		operands, t = append(operands, n), t.from(size)
	}
	return d
}

func readFraction(t table) (value float64, size int) {
	const end = 0xf
	spelling := [...]string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", ".", "e", "e-", "", "-", ""}
	var text []byte
	for size = 1; size < len(t); size++ {
		if text = append(text, spelling[t[size]>>4]+spelling[t[size]&end]...); t[size]&end == end {
			break
		}
	}
	value, _ = strconv.ParseFloat(string(text), 64) // a wrong one gives wrong widths, which is all that is asked
	return value, size + 1
}

// subfont is what a font's glyphs share, or some of those of a font that is keyed by CIDs.
type subfont struct {
	scale, usual, nominal float64
	subroutines           index
}

func readSubfont(file table, d dictionary, outerMatrix []float64) subfont {
	at := d.whole(keyPrivate, 1)
	private := readDictionary(file.part(at, d.whole(keyPrivate, 0)))
	s := subfont{scale: 1, usual: private.real(keyDefaultWidth, 0), nominal: private.real(keyNominalWidth, 0)}
	for i, matrix := range [][]float64{d[keyMatrix], outerMatrix} {
		if len(matrix) > 0 {
			if s.scale *= matrix[0]; i == 0 || d[keyMatrix] == nil {
				s.scale *= 1000
			}
		}
	}
	if offset := private.whole(keySubroutines, 0); offset > 0 {
		s.subroutines, _ = readIndex(file.from(at + offset))
	}
	return s
}

// width follows a glyph to its first operator that draws or hints. A width is an operand too many for that.
func (s subfont) width(glyph table, global index) float64 {
	const (
		verticalMove, call, back, horizontalMove, short, callGlobal, fixed = 4, 10, 11, 22, 28, 29, 255
		mostSteps                                                          = 200
	)
	var stack []float64
	var callers []table
	for range mostSteps {
		n, size := shortNumber(glyph)
		switch b := glyph.number(0, 1); {
		case (len(glyph) == 0 || b == back) && len(callers) > 0:
			glyph, callers = callers[len(callers)-1], callers[:len(callers)-1]
			continue
		case (b == call || b == callGlobal) && len(stack) > 0:
			from := s.subroutines
			if b == callGlobal {
				from = global
			}
			callers, glyph, stack = append(callers, glyph.from(1)), from.subroutine(stack[len(stack)-1]), stack[:len(stack)-1]
			continue
		case b == short:
			n, size = float64(int16(glyph.number(1, 2))), 3
		case b == fixed:
			n, size = float64(int32(glyph.number(1, 4)))/(1<<16), 5
		case b >= firstNumber:
		case !startsGlyph[b]:
			return math.NaN()
		case (len(stack)%2 == 1) == (b == verticalMove || b == horizontalMove) || len(stack) == 0:
			return s.scale * s.usual
		default:
			return s.scale * (s.nominal + stack[0])
		}
		stack, glyph = append(stack, n), glyph.from(size)
	}
	return math.NaN()
}

// startsGlyph has the stems, masks and moves, and the end.
var startsGlyph = map[int]bool{1: true, 3: true, 4: true, 14: true, 18: true, 19: true, 20: true, 21: true, 22: true, 23: true}

func (x index) subroutine(number float64) table {
	bias := 32768
	if x.count < 1240 {
		bias = 107
	} else if x.count < 33900 {
		bias = 1131
	}
	return x.item(int(number) + bias)
}
