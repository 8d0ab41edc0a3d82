package pdfium

import (
	"fmt"
	"iter"
	"math"
	"strings"

	"quire/internal/document"
)

// Font is what is known of a font.
type Font struct {
	// ID is the same for the same font on every page. It is empty if there is nothing to tell it by.
	ID       string
	Bold     bool
	Embedded bool
}

// Span is the characters that one text object draws.
type Span struct {
	Object ObjectID
	Font   *Font
	Colour Colour
	// Em maps the em square to user space, leaving out its position.
	Em document.Transform
}

// Char is one character of a page's text.
type Char struct {
	Rune rune
	// Unmapped means that the font gives no Unicode for it, and Rune is a guess.
	Unmapped bool
	// SpaceBefore means that pdfium takes the gap in front of it for a space.
	SpaceBefore bool
	Origin      document.Point
	// Box spans its advance, and the height of its font.
	Box  document.Box
	Span *Span
}

// Chars yields the page's characters in about the order that they are drawn in.
func (p *Page) Chars() iter.Seq[Char] {
	return func(yield func(Char) bool) {
		text := p.call("FPDFText_LoadPage", p.page)
		defer p.call("FPDFText_ClosePage", text)
		// Looking these up for each character would take as long as calling them.
		unicode, textObject := p.function("FPDFText_GetUnicode"), p.function("FPDFText_GetTextObject")
		unmapped, origin := p.function("FPDFText_HasUnicodeMapError"), p.function("FPDFText_GetCharOrigin")
		looseBox := p.function("FPDFText_GetLooseCharBox")
		fonts, span, spaced := map[uint32]*Font{}, &Span{}, false
		for i := range uint32(max(0, p.number("FPDFText_CountChars", text))) {
			c := Char{Rune: rune(p.invoke(unicode, text, i)), SpaceBefore: spaced}
			if c.Rune <= ' ' {
				if p.call("FPDFText_IsGenerated", text, i) == 1 {
					spaced = spaced || c.Rune == ' '
					continue
				}
				if p.call("FPDFText_IsHyphen", text, i) == 1 {
					c.Rune = '-' // pdfium puts a control character for a hyphen that ends a line
				}
			}
			object := p.invoke(textObject, text, i)
			if object == 0 {
				continue
			}
			if ObjectID(object) != span.Object {
				span = p.span(text, i, object, fonts)
			}
			c.Span, spaced = span, false
			c.Unmapped = p.invoke(unmapped, text, i) == 1
			p.invoke(origin, text, i, p.out(0), p.out(2))
			c.Origin = document.Point{p.double(0), p.double(2)}
			p.invoke(looseBox, text, i, p.scratch)
			c.Box = p.rect()
			if !yield(c) {
				return
			}
		}
	}
}

func (p *Page) span(text, index, object uint32, fonts map[uint32]*Font) *Span {
	handle := p.call("FPDFTextObj_GetFont", object)
	if fonts[handle] == nil {
		fonts[handle] = p.font(handle)
	}
	p.call("FPDFTextObj_GetFontSize", object, p.scratch)
	size := p.float(0)
	p.call("FPDFText_GetMatrix", text, index, p.scratch)
	m := p.matrix()
	return &Span{
		Object: ObjectID(object), Font: fonts[handle], Colour: p.textColour(object),
		Em: document.Transform{m[0] * size, m[1] * size, m[2] * size, m[3] * size},
	}
}

func (p *Page) font(handle uint32) *Font {
	name := p.text("FPDFFont_GetBaseFontName", handle)
	lower := strings.ToLower(name)
	font := &Font{Embedded: p.call("FPDFFont_GetIsEmbedded", handle) == 1}
	// A font's stated weight is a guess from its stems, and less reliable than its name.
	for _, heavy := range []string{"bold", "black", "heavy", "demi", "-medi", "cmbx", "sfbx"} {
		font.Bold = font.Bold || strings.Contains(lower, heavy)
	}
	if name == "" {
		return font
	}
	// Names repeat in merged files. The program's size tells subsets apart, and the widths
	// that the Unicode map leads to tell maps apart.
	var traits []uint32
	if font.Embedded && p.call("FPDFFont_GetFontData", handle, 0, 0, p.scratch) != 0 {
		traits = append(traits, p.uint(0))
	}
	for _, letter := range "eit1A" {
		if p.call("FPDFFont_GetGlyphWidth", handle, uint32(letter), math.Float32bits(1000), p.scratch) != 0 {
			traits = append(traits, uint32(p.float(0)))
		}
	}
	font.ID = fmt.Sprintf("%.64q%d", name, traits)
	return font
}
