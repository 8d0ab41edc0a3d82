package fontfile

import (
	"math"
	"sort"
)

func parseSFNT(file table) (*Font, error) {
	const headerBytes, entryBytes = 12, 16
	if kind := string(file.part(0, 4)); kind != "\x00\x01\x00\x00" && kind != "true" && kind != "OTTO" {
		return nil, ErrMalformed
	}
	tables := map[string]table{}
	for i := range file.number(4, 2) {
		entry := file.from(headerBytes + i*entryBytes)
		tables[string(entry.part(0, 4))] = file.part(entry.number(8, 4), entry.number(12, 4))
	}
	if compact := tables["CFF "]; compact != nil {
		font, err := parseCFF(compact)
		if err == nil {
			font.Wrapped = true
		}
		return font, err
	}
	em, metrics, widths := tables["head"].number(18, 2), tables["hhea"].number(34, 2), tables["hmtx"]
	font := &Font{Format: TrueType, Glyphs: tables["maxp"].number(4, 2), Maps: map[MapKind]func(int) int{}}
	if em == 0 || metrics == 0 || len(widths) < 4*metrics || tables["glyf"] == nil || tables["loca"] == nil {
		return nil, ErrMalformed
	}
	font.Width = func(glyph int) float64 {
		if glyph >= font.Glyphs {
			return math.NaN()
		}
		return float64(widths.number(4*min(glyph, metrics-1), 2)) * 1000 / float64(em)
	}
	maps := tables["cmap"]
	for i := range min(maps.number(2, 2), len(maps)/8) {
		entry := maps.from(4 + 8*i)
		font.Maps[MapKind{entry.number(0, 2), entry.number(2, 2)}] = maps.from(entry.number(4, 4)).glyph
	}
	return font, nil
}

// glyph looks a character up in a cmap's subtable.
func (t table) glyph(character int) int {
	const byteMap, segments, trimmed = 0, 4, 6
	switch t.number(0, 2) {
	case byteMap:
		return t.part(6, 256).number(character, 1)
	case trimmed:
		return t.part(10, 2*t.number(8, 2)).number(2*(character-t.number(6, 2)), 2)
	case segments:
		size := t.number(6, 2) // of each of the four lists
		end := 14 + 2*sort.Search(size/2, func(i int) bool { return t.number(14+2*i, 2) >= character })
		start, delta, offset := t.number(end+2+size, 2), t.number(end+2+2*size, 2), t.number(end+2+3*size, 2)
		if end == 14+size || character < start {
			return 0
		}
		if offset != 0 {
			if character = t.number(end+2+3*size+offset+2*(character-start), 2); character == 0 {
				return 0
			}
		}
		return (character + delta) & 0xffff
	default:
		return 0
	}
}
