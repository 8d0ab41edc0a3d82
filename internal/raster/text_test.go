package raster

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
	"quire/internal/testkit/testdoc"
)

func show(x, y float64, text string) string {
	return fmt.Sprintf("BT /F 12 Tf %g %g Td (%s) Tj ET", x, y, text)
}

// remap adds the font /M: Helvetica, with these meanings for its letters.
func (s *sheet) remap(meanings map[byte]string) *sheet {
	var entries strings.Builder
	for code, text := range meanings {
		fmt.Fprintf(&entries, "<%02x> <%s>\n", code, pdffile.UTF16(text))
	}
	cmap := fmt.Sprintf("begincmap 1 begincodespacerange <00> <ff> endcodespacerange %d beginbfchar\n%sendbfchar endcmap",
		len(meanings), &entries)
	s.fonts += fmt.Sprintf("/M<<%s/ToUnicode %s>>", helvetica, s.AddDeflated("", []byte(cmap)))
	return s
}

func TestWordsLieWhereTheyAreDrawn(t *testing.T) {
	r := start(t, Options{})
	for rotate := 0; rotate < 360; rotate += 90 {
		page := testdoc.Prose(7, 8)
		page.Columns, page.Rotate, page.Crop, page.Height = 2, rotate, 30, 300
		page.Lines = []string{"Città § 12", "costs 5 € at 20°", "Größe", "на русском"}
		doc := open(t, r, testdoc.TextPDF(page))
		layer, rendered := text(t, doc, 0), render(t, doc, 0, standard)
		require.ElementsMatch(t, page.Lines, texts(layer))
		assert.Equal(t, [2]int{rendered.Image.Width, rendered.Image.Height}, [2]int{layer.Width, layer.Height})
		assert.Equal(t, rendered.ToSource, layer.ToSource)

		want := map[string]document.Box{}
		for _, word := range page.Words() {
			want[word.Text] = word.Box
		}
		for _, line := range layer.Lines {
			assert.InDelta(t, 0, line.Quad.Angle(), 0.001)
			for _, word := range line.Words {
				for i, edge := range word.Quad.Box() {
					assert.InDelta(t, want[word.Text][i], edge*72/200, 2.5, "%q turned by %d", word.Text, rotate)
				}
			}
		}
	}
}

func TestSpelling(t *testing.T) {
	hebrew := map[byte]string{'a': "א", 'b': "ב", 'c': "ג", 'd': "ד", 'l': "لا", 'm': "م", 's': "س", 'p': "\uFEFB"}
	r := start(t, Options{})
	for name, c := range map[string]struct {
		meanings map[byte]string
		content  string
		want     []string
	}{
		"a column gap":       {nil, "[(left side) -3000 (right side)] TJ", []string{"left side", "right side"}},
		"a gap of spaces":    {nil, "(Total          9.50) Tj", []string{"Total", "9.50"}},
		"kerning and spaces": {nil, "[(A) 80 (V) -20 (E) -300 (next)] TJ", []string{"AVE next"}},
		"a stretched space":  {nil, "18 Tw (justified line) Tj", []string{"justified line"}},
		"spaced out":         {nil, "[(W) -300 (I) -300 (D) -300 (E) -900 (T) -300 (Y) -300 (P) -300 (E)] TJ", []string{"WIDE TYPE"}},
		"a hyphen":           {nil, "(a broken wo-) Tj 0 -14 Td (rd here) Tj", []string{"a broken wo-", "rd here"}},
		"a superscript":      {nil, "(10 m) Tj /M 8 Tf 4 Ts (2) Tj /M 12 Tf 0 Ts ( in all) Tj", []string{"10 m² in all"}},
		"ligatures":          {map[byte]string{'X': "ﬃ", 'Y': "fl"}, "(oXce Yoor) Tj", []string{"office floor"}},
		"an accent by TeX":   {nil, `[(caf) -110 (\264) 443 (e noir)] TJ`, []string{"café noir"}},
		"beyond the BMP":     {map[byte]string{'X': "𝑥"}, "(let X be) Tj", []string{"let 𝑥 be"}},
		"a private glyph":    {map[byte]string{'X': "\uE000"}, "(aXb) Tj", []string{"a\uFFFDb"}},
		"off the page":       {nil, "(on) Tj 900 0 Td (off) Tj", []string{"on"}},
		"white on white":     {nil, "(shown) Tj 1 g 0 -14 Td (not) Tj", []string{"shown"}},
		"white on black":     {nil, "ET 0 0 300 200 re f BT 1 g 9 9 Td (shown) Tj", []string{"shown"}},
		"invisible text":     {nil, "(this is shown) Tj 3 Tr 0 -14 Td (not) Tj", []string{"this is shown"}},
		"right to left":      {hebrew, "(dc ba) Tj", []string{"אב גד"}},
		"with a number":      {hebrew, "(dc 12.50 ba) Tj", []string{"אב 12.50 גד"}},
		"with Latin":         {hebrew, `(.dcdc \(NEW YORK\) baba) Tj`, []string{"אבאב (NEW YORK) גדגד."}},
		"quoted in Latin":    {hebrew, "(THE WORDS dc ba ARE OVER) Tj", []string{"THE WORDS אב גד ARE OVER"}},
		"lam-alef":           {hebrew, "(mls mps) Tj", []string{"سلام سلام"}},
		"vertical":           {map[byte]string{'M': "日", 'O': "本", 'Q': "語"}, "12 TL (M) ' (O) ' (Q) '", []string{"日本語"}},
	} {
		t.Run(name, func(t *testing.T) {
			doc := open(t, r, newSheet(300, 200).remap(c.meanings).draw(t, "BT /M 12 Tf 20 150 Td", c.content, "ET"))
			layer := text(t, doc, 0)
			assert.Equal(t, c.want, texts(layer))
			assert.Equal(t, name == "vertical", layer.Lines[0].Vertical)
		})
	}
}

func TestTurnedTextKeepsItsDirectionAndSize(t *testing.T) {
	r := start(t, Options{})
	for _, degrees := range []float64{30, 90, 179, -90} {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		content := fmt.Sprintf("BT /F 12 Tf %s 150 150 Tm (Turned text) Tj ET", pdffile.Reals(cos, sin, -sin, cos))
		layer := text(t, open(t, r, newSheet(300, 300).draw(t, content)), 0)
		require.Equal(t, []string{"Turned text"}, texts(layer))
		quad := layer.Lines[0].Quad
		assert.InDelta(t, -degrees, quad.Angle()*180/math.Pi, 0.1)
		assert.InDelta(t, 61, quad.Length()*72/200, 1.5)
		assert.InDelta(t, 12, quad.Thickness()*72/200, 0.5)
	}
}

func TestFormValuesAndAnnotationsAreText(t *testing.T) {
	s := newSheet(300, 200)
	field := s.Add("<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Alice)/DA(/F 12 Tf 0 g)/F 4/Rect[100 140 200 160]>>")
	look := s.AddDeflated(fmt.Sprintf("/Subtype/Form/BBox[0 0 100 20]/Resources<</Font<</F<<%s>>>>>>", helvetica),
		[]byte(show(2, 5, "Approved")))
	note := s.Add("<</Type/Annot/Subtype/FreeText/F 4/Rect[100 40 200 60]/AP<</N %s>>>>", look)
	s.entries = fmt.Sprintf("/Annots[%s %s]", field, note)
	s.catalog = fmt.Sprintf("/AcroForm<</Fields[%s]/NeedAppearances true/DR<</Font<</F<<%s>>>>>>>>", field, helvetica)
	doc := open(t, start(t, Options{}), s.draw(t, show(20, 145, "Name:")))

	before := render(t, doc, 0, standard)
	require.Equal(t, pixels.Grey, before.Image.Channels)
	layer := text(t, doc, 0)
	assert.ElementsMatch(t, []string{"Name:", "Alice", "Approved"}, texts(layer))
	assert.Equal(t, before.ToSource, layer.ToSource)
	for _, line := range layer.Lines {
		box := line.Quad.Box()
		row := before.Image.Row(int(box.Centre()[1]))[int(box[0]):int(box[2])]
		assert.Greater(t, pixels.Ink(&pixels.Image{Shape: pixels.Shape{Width: len(row), Height: 1, Channels: 1}, Pix: row}),
			0.1, "%s is drawn", line.Text)
	}
	assert.True(t, bytes.Equal(before.Image.Pix, render(t, doc, 0, standard).Image.Pix))
}

func TestAFieldIsDrawnWithoutItsForm(t *testing.T) {
	s := newSheet(100, 100)
	look := s.AddDeflated("/Subtype/Form/BBox[0 0 50 50]", []byte("0 0 50 50 re f"))
	s.entries = fmt.Sprintf("/Annots[%s]", s.Add("<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/F 4/Rect[0 0 50 50]/AP<</N %s>>>>", look))
	assert.InDelta(t, 0.25, pixels.Ink(render(t, open(t, start(t, Options{}), s.draw(t)), 0, standard).Image), 0.01)
}

func TestRulesFiguresAndPictures(t *testing.T) {
	letter := "%[1]d 20 m %[1]d 30 l %[2]d 32 %[2]d 28 %[2]d 26 c %[2]d 24 %[2]d 22 %[2]d 20 c h f"
	var outlines []string
	for x := 20; x < 100; x += 8 {
		outlines = append(outlines, fmt.Sprintf(letter, x, x+6))
	}
	s := newSheet(360, 360).image(64, 64, grey8, ruled(64, 64))
	layer := text(t, open(t, start(t, Options{}), s.draw(t, show(20, 330, "Title"),
		"18 324 m 342 324 l S", "180 200 0.5 100 re f", "q 72 0 0 72 216 108 cm /Im Do Q", strings.Join(outlines, "\n"))), 0)

	require.Len(t, layer.Marks.Rules, 2)
	assert.InDeltaSlice(t, []float64{50, 100, 950, 100}, new(layer.Marks.Rules[0].Box())[:], 3)
	assert.InDelta(t, math.Pi/2, layer.Marks.Rules[1].Angle(), 0.001)
	assert.Equal(t, []document.Box{{600, 500, 800, 700}}, layer.Marks.Figures)
	require.Len(t, layer.Pictures, 2)
	assert.True(t, layer.Pictures[0].Box.Contains(document.Point{700, 600}), "the image")
	assert.True(t, layer.Pictures[1].Box.Contains(document.Point{150, 930}), "the outlines")
	assert.NotEqual(t, layer.Pictures[0].Key, layer.Pictures[1].Key)
}

func TestTextThatIsNotSeenIsDoubted(t *testing.T) {
	r := start(t, Options{})
	overlay := func(entries func(*sheet) string, order func(text, image string) []string) string {
		s := newSheet(200, 100)
		s.image(128, 64, grey8+entries(s), ruled(128, 64))
		return text(t, open(t, r, s.draw(t, order(show(20, 50, "Some words"), s.fill())...)), 0).Doubt
	}
	solid := func(*sheet) string { return "" }
	faint := func(s *sheet) string {
		return "/SMask " + s.AddDeflated("/Subtype/Image/Width 1/Height 1"+grey8, []byte{40}).String()
	}
	textFirst := func(text, image string) []string { return []string{text, image} }
	assert.Contains(t, overlay(solid, textFirst), "hidden under a scan")
	assert.Empty(t, overlay(faint, textFirst), "a watermark hides nothing")
	assert.Empty(t, overlay(solid, func(text, image string) []string { return []string{image, text} }), "nor does a background")
	assert.Empty(t, overlay(solid, func(text, image string) []string { return []string{text, "0 0 200 20 re W n", image} }),
		"nor a cropped image")
	assert.Contains(t, overlay(solid, func(text, image string) []string { return []string{image, show(9, 9, "1"), "3 Tr", text} }),
		"invisible layer")
}

func TestAGradientIsNotTakenForWhite(t *testing.T) {
	s := newSheet(300, 200)
	s.resources = "/Pattern<</P<</PatternType 2/Shading<</ShadingType 2/ColorSpace/DeviceRGB/Coords[0 0 300 0]" +
		"/Function<</FunctionType 2/Domain[0 1]/N 1/C0[0 0 0.5]/C1[0.5 0 0]>>>>>>>>"
	doc := open(t, start(t, Options{}), s.draw(t, show(20, 180, "plain"),
		"/Pattern cs /P scn", show(20, 140, "in a gradient"), "0 80 300 40 re f",
		"1 g", show(20, 95, "on a gradient"), show(20, 20, "on paper")))
	assert.Equal(t, []string{"plain", "in a gradient", "on a gradient"}, texts(text(t, doc, 0)))
}

func TestPicturesThatDifferOnlyInTheirMasksAreToldApart(t *testing.T) {
	r := start(t, Options{})
	for _, side := range []int{2, 128} {
		key := func(words string, mask []byte) string {
			s := newSheet(200, 200)
			ref := s.AddDeflated("/Subtype/Image/Width 128/Height 128/Decode[1 0]"+grey8, mask)
			s.image(side, side, grey8+"/SMask "+ref.String(), make([]byte, side*side))
			layer := text(t, open(t, r, s.draw(t, "q 100 0 0 100 0 0 cm /Im Do Q", show(20, 80, words))), 0)
			require.Len(t, layer.Pictures, 1, "%d pixels wide", side)
			return layer.Pictures[0].Key
		}
		assert.Equal(t, key("one page", ruled(128, 128)), key("another", ruled(128, 128)))
		assert.NotEqual(t, key("one page", ruled(128, 128)), key("one page", ruled(64, 256)))
	}
}

func TestMarksPastTheirLimitsAreReported(t *testing.T) {
	r := start(t, Options{})
	var pictures []string
	for i := range 300 {
		pictures = append(pictures, fmt.Sprintf("q 9 0 0 9 %d %d cm /Im Do Q", 20*(i%20), 20*(i/20)))
	}
	for content, partial := range map[string]bool{
		strings.Repeat("9 9 m 99 9 l S\n", 4000): false, strings.Repeat("9 9 m 99 9 l S\n", 4001): true,
		strings.Join(pictures[:200], "\n"): false, strings.Join(pictures, "\n"): true,
	} {
		doc := open(t, r, newSheet(400, 400).image(8, 8, grey8, ruled(8, 8)).draw(t, content, show(20, 380, "Title")))
		assert.Equal(t, partial, text(t, doc, 0).Marks.Partial, len(content))
	}
}
