package pdfium

import (
	"iter"

	"quire/internal/document"
)

// Span is the characters that one text object draws.
type Span struct {
	Object ObjectID
	Font   *Font
	Colour Colour
	// Thickened means that the glyphs are outlined as well as filled, which is how a font is made bold.
	Thickened bool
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

	p           *Page
	text, index uint32
}

// Ink is the box around what the character draws. It can be had only while Chars yields it.
func (c Char) Ink() document.Box {
	p := c.p
	p.call("FPDFText_GetCharBox", c.text, c.index, p.out(0), p.out(4), p.out(2), p.out(6))
	return document.Box{p.double(0), p.double(2), p.double(4), p.double(6)}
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
			c := Char{Rune: rune(p.invoke(unicode, text, i)), SpaceBefore: spaced, p: p, text: text, index: i}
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
		Thickened: p.call("FPDFTextObj_GetTextRenderMode", object) == filledAndStroked,
		Em:        document.Transform{m[0] * size, m[1] * size, m[2] * size, m[3] * size},
	}
}
