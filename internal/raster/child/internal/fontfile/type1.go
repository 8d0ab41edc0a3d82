package fontfile

import (
	"bytes"
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
)

var (
	matrixEntry   = regexp.MustCompile(`/FontMatrix\s*\[\s*([-+.\deE]+)`)
	encodingEntry = regexp.MustCompile(`dup\s+(\d+)\s*/(\S+)\s+put`)
	randomEntry   = regexp.MustCompile(`/lenIV\s+(\d)`)
	glyphEntry    = regexp.MustCompile(`/([^\s/]+)\s+(\d{1,5})\s+(?:RD|-\|) `)
)

func parseType1(file []byte) (*Font, error) {
	const privateKey, glyphKey, usualRandom = 55665, 4330, 4
	public, private, _ := bytes.Cut(file, []byte("eexec"))
	private = bytes.TrimLeft(private, " \t\r\n")
	if _, err := hex.DecodeString(string(table(private).part(0, usualRandom))); err == nil {
		private, _ = hex.AppendDecode(nil, bytes.Join(bytes.Fields(private), nil)) // which stops at the trailer
	}
	private = decrypt(private, privateKey, usualRandom)
	_, glyphs, found := bytes.Cut(private, []byte("/CharStrings"))
	matrix := matrixEntry.FindSubmatch(public)
	if !found || matrix == nil {
		return nil, ErrMalformed
	}
	scale, _ := strconv.ParseFloat(string(matrix[1]), 64) // without one, no width is right
	random := usualRandom
	if entry := randomEntry.FindSubmatch(private[:len(private)-len(glyphs)]); entry != nil {
		random = int(entry[1][0] - '0')
	}

	font := &Font{Format: Type1, Named: map[string]int{}, Encoding: builtInEncoding(public)}
	widths := []float64{math.NaN()}
	for at := glyphEntry.FindSubmatchIndex(glyphs); at != nil; at = glyphEntry.FindSubmatchIndex(glyphs) {
		size, _ := strconv.Atoi(string(glyphs[at[4]:at[5]])) // it is digits
		if name := string(glyphs[at[2]:at[3]]); name != standardNames[0] {
			font.Named[name] = len(widths)
			widths = append(widths, 1000*scale*type1Width(decrypt(table(glyphs).part(at[1], size), glyphKey, random)))
		}
		glyphs = table(glyphs).from(at[1] + size)
	}
	font.Glyphs, font.Width = len(widths), func(glyph int) float64 { return widths[glyph] }
	return font, nil
}

func builtInEncoding(public []byte) (e Encoding) {
	if bytes.Contains(public, []byte("/Encoding StandardEncoding")) {
		return StandardEncoding()
	}
	for _, entry := range encodingEntry.FindAllSubmatch(public, 2*len(e)) {
		if code, err := strconv.ParseUint(string(entry[1]), 10, 8); err == nil {
			e[code] = string(entry[2])
		}
	}
	return e
}

// decrypt leaves out the random bytes that the text starts with.
func decrypt(data []byte, key uint16, random int) table {
	plain := make(table, len(data))
	for i, b := range data {
		plain[i], key = b^byte(key>>8), (uint16(b)+key)*52845+22719
	}
	return plain.from(random)
}

// type1Width finds the operator that a glyph starts with.
func type1Width(glyph table) float64 {
	const escape, bearingAndWidth, bothWays, divide, long = 12, 13, 7, 12, 255
	var stack []float64
	for len(glyph) > 0 {
		top, size := len(stack)-1, 2
		switch b, next := glyph[0], glyph.number(1, 1); {
		case b == long:
			stack, size = append(stack, float64(int32(glyph.number(1, 4)))), 5
		case b >= firstNumber:
			var n float64
			n, size = shortNumber(glyph)
			stack = append(stack, n)
		case b == escape && next == divide && top > 0:
			stack = append(stack[:top-1], stack[top-1]/stack[top])
		case b == bearingAndWidth && len(stack) == 2:
			return stack[1]
		case b == escape && next == bothWays && len(stack) == 4:
			return stack[2]
		default:
			return math.NaN()
		}
		glyph = glyph.from(size)
	}
	return math.NaN()
}

// firstNumber is the lowest byte that starts a number in all of Adobe's codings.
const firstNumber = 32

// shortNumber reads one of one or two bytes.
func shortNumber(t table) (value float64, size int) {
	switch b := t.number(0, 1); {
	case b <= 246:
		return float64(b - 139), 1
	case b <= 250:
		return float64((b-247)<<8 + t.number(1, 1) + 108), 2
	default:
		return float64(-(b-251)<<8 - t.number(1, 1) - 108), 2
	}
}
