package pdftext

import (
	"cmp"
	"slices"
	"strings"

	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

const (
	samplesPerFont = 2
	// A recogniser's time follows a sample's length.
	sampleGlyphs = 20
	// leastVariety is the fewest different characters in a sample. It rules out leaders and lone symbols.
	leastVariety = 5
	// legibleSize is the smallest em, in pixels, that a recogniser reads reliably.
	legibleSize  = 12
	sampleMargin = 0.12
)

type fontList struct {
	fonts []protocol.Font
	index map[*pdfium.Font]int
}

// add notes the fonts of a line's words, and keeps the most varied samples of each font.
func (b *fontList) add(r run, line int) {
	word := protocol.WordIndex{line, 0}
	for i, g := range r.glyphs {
		if g.spaceBefore && i > 0 {
			word[1]++
		}
		if g.font != noFont && (i == 0 || g.spaceBefore || g.font != r.glyphs[i-1].font) {
			font := b.entry(g.font)
			font.Words = append(font.Words, word)
		}
	}
	for rest := r.glyphs; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].font == rest[0].font && (!r.bidi || isRightToLeft(rest[n]) == isRightToLeft(rest[0])) {
			n++
		}
		if rest[0].font != noFont && !r.vertical && rest[0].size >= legibleSize {
			offer(b.entry(rest[0].font), r, wholeWords(rest[:n]))
		}
		rest = rest[n:]
	}
}

// list is the fonts of a page with that many words.
func (b *fontList) list(words int) []protocol.Font {
	const smallPart = 10 // a tenth
	for i, font := range b.fonts {
		if len(font.Words)*smallPart > words {
			b.fonts[i].Words = nil
		}
	}
	return b.fonts
}

func (b *fontList) entry(font *pdfium.Font) *protocol.Font {
	if b.index == nil {
		b.index = map[*pdfium.Font]int{}
	}
	if _, known := b.index[font]; !known {
		b.index[font] = len(b.fonts)
		b.fonts = append(b.fonts, protocol.Font{ID: font.ID, Embedded: font.Embedded})
	}
	return &b.fonts[b.index[font]]
}

// wholeWords shortens a stretch to the length of a sample, at a space if there is one near.
func wholeWords(glyphs []glyph) []glyph {
	if len(glyphs) <= sampleGlyphs {
		return glyphs
	}
	for end := sampleGlyphs; end > sampleGlyphs/2; end-- {
		if glyphs[end].spaceBefore {
			return glyphs[:end]
		}
	}
	return glyphs[:sampleGlyphs]
}

func offer(f *protocol.Font, r run, glyphs []glyph) {
	text := spelling(glyphs)
	characters := []rune(strings.ReplaceAll(text, " ", ""))
	slices.Sort(characters)
	variety := len(slices.Compact(characters))
	if variety < leastVariety || strings.ContainsRune(text, protocol.Unknown) {
		return
	}
	f.Samples = append(f.Samples, protocol.Sample{Text: text, Quad: r.outline(glyphs, sampleMargin), Variety: variety})
	slices.SortStableFunc(f.Samples, func(a, b protocol.Sample) int { return cmp.Compare(b.Variety, a.Variety) })
	f.Samples = f.Samples[:min(len(f.Samples), samplesPerFont)]
}
