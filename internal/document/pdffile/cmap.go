package pdffile

import (
	"fmt"
	"maps"
	"slices"
)

// ToUnicode is the CMap that gives the text of a font's two-byte codes.
func ToUnicode(characters map[uint16]rune) []byte {
	const longestSection = 100
	cmap := []byte(`/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
`)
	for codes := range slices.Chunk(slices.Sorted(maps.Keys(characters)), longestSection) {
		cmap = fmt.Appendf(cmap, "%d beginbfchar\n", len(codes))
		for _, code := range codes {
			cmap = fmt.Appendf(cmap, "<%04X> <%s>\n", code, UTF16(string(characters[code])))
		}
		cmap = append(cmap, "endbfchar\n"...)
	}
	return append(cmap, "endcmap CMapName currentdict /CMap defineresource pop end end\n"...)
}
