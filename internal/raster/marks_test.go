package raster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

func TestOnlyTheTextThatShowsIsTaken(t *testing.T) {
	const first = "The claim was"
	r, sentence := start(t, Options{}), show(20, 150, first+" wholly refused")
	for name, c := range map[string]struct {
		prepare func(*sheet)
		content []string
		want    []string
	}{
		"under a patch, with a correction": {
			nil,
			[]string{show(20, 150, "Fee due 480.00"), "1 g 18 145 200 17 re f 0 g", show(20, 150, "Fee due 365.50")},
			[]string{"Fee due 365.50"},
		},
		"under a black bar": {nil, []string{sentence, "98 146 37 14 re f"}, []string{first + " █ refused"}},
		"a bar where a word was taken out": {
			nil, []string{show(20, 150, first), "100 147 40 12 re f", show(144, 150, "refused")}, []string{first + " █ refused"},
		},
		"under a black annotation": {
			func(s *sheet) { s.entries = "/Annots[<</Subtype/Square/Rect[98 146 135 160]/IC[0 0 0]/F 4>>]" },
			[]string{sentence},
			[]string{first + " █ refused"},
		},
		"in a layer that is off": {
			func(s *sheet) {
				layer := s.Add("<</Type/OCG/Name(Notes)>>")
				s.resources = fmt.Sprintf("/Properties<</L %s>>", layer)
				s.catalog = fmt.Sprintf("/OCProperties<</OCGs[%s]/D<</OFF[%[1]s]>>>>", layer)
			},
			[]string{show(20, 150, first), "/OC /L BDC", show(20, 100, "secret"), "EMC"},
			[]string{first},
		},
		"cut off at a cell's edge": {
			nil, []string{"q 0 0 60 200 re W n", show(20, 150, "09 May 2031"), "Q", show(66, 150, "4875")}, []string{"09 May", "4875"},
		},
		"printed four times for bold": {
			nil, []string{show(20, 150, first), show(20.3, 150, first), show(20, 150.3, first), show(20.3, 150.3, first)}, []string{first},
		},
		"with a footnote's mark": {
			nil, []string{"BT /F 12 Tf 20 150 Td ($250) Tj /F 7 Tf 4 Ts (5) Tj /F 12 Tf 0 Ts ( a week) Tj ET"}, []string{"$250⁵ a week"},
		},
		"typed on a blank": {nil, []string{show(20, 150, "Name: ____________"), show(62, 152, "Tern")}, []string{"Name:", "Tern"}},
		"with dingbats": {
			func(s *sheet) { s.fonts = "/Z<</Type/Font/Subtype/Type1/BaseFont/ZapfDingbats>>" },
			[]string{"BT /Z 12 Tf 20 150 Td (l) Tj /F 12 Tf ( Check) Tj ET"},
			[]string{"● Check"},
		},
		"with a form's tick boxes": {
			func(s *sheet) {
				s.entries = "/Annots[<</Subtype/Widget/FT/Btn/T(a)/AS/Off/Rect[20 148 30 158]>>" +
					"<</Subtype/Widget/FT/Btn/T(b)/AS/Yes/Rect[90 148 100 158]>>]"
			},
			[]string{show(34, 150, "Sail"), show(104, 150, "Motor")},
			[]string{"☐ Sail", "☑ Motor"},
		},
		"typed without an appearance": {
			func(s *sheet) {
				s.entries = "/Annots[<</Subtype/FreeText/Contents(Seen in May)/DA(/F 12 Tf)/Rect[20 60 250 90]>>]"
			},
			[]string{show(20, 150, first)},
			[]string{first, "Seen in May"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSheet(300, 200)
			if c.prepare != nil {
				c.prepare(s)
			}
			assert.Equal(t, c.want, texts(text(t, open(t, r, s.draw(t, c.content...)), 0)))
		})
	}
}

func TestWordsKeepTheirStylesAndLinks(t *testing.T) {
	s := newSheet(300, 200)
	for name, font := range map[string]string{"B": "Helvetica-Bold", "I": "Times-Italic", "C": "Courier"} {
		s.fonts += fmt.Sprintf("/%s<</Type/Font/Subtype/Type1/BaseFont/%s>>", name, font)
	}
	s.entries = "/Annots[<</Subtype/Link/Rect[18 66 60 82]/A<</S/URI/URI(https://example.com/a)>>>>]"
	layer := text(t, open(t, start(t, Options{}), s.draw(t,
		"BT /B 12 Tf 20 170 Td (bold ) Tj /I 12 Tf (italic ) Tj /C 12 Tf (listing) Tj ET",
		show(20, 130, "900 1200"), "20 134 m 40 134 l S", show(20, 100, "underlined"), "20 98 m 76 98 l S", show(20, 70, "linked"),
	)), 0)
	got := map[string]document.Word{}
	for _, line := range layer.Lines {
		for _, word := range line.Words {
			got[word.Text] = document.Word{Style: word.Style, Link: word.Link}
		}
	}
	assert.Equal(t, map[string]document.Word{
		"bold": {Style: document.Bold}, "italic": {Style: document.Italic}, "listing": {Style: document.Monospace},
		"900": {Style: document.Struck}, "1200": {}, "underlined": {}, "linked": {Link: "https://example.com/a"},
	}, got)
}

func TestAWatermarkIsSetApartOnce(t *testing.T) {
	content := []string{show(20, 150, "The harbour office closes early on Friday"), show(20, 136, "so that the floor can be repaired")}
	for _, y := range []int{30, 120} {
		content = append(content, fmt.Sprintf("q 0.8 g BT /F 30 Tf 0.87 0.5 -0.5 0.87 40 %d Tm (DRAFT) Tj ET Q", y))
	}
	layer := text(t, open(t, start(t, Options{}), newSheet(300, 200).draw(t, content...)), 0)
	assert.Len(t, layer.Lines, 2)
	assert.Equal(t, []string{"DRAFT"}, texts(&protocol.Layer{Lines: layer.Marks.Watermarks}))
}

func TestCommentsAndAttachmentsAreNamed(t *testing.T) {
	s := newSheet(300, 200)
	s.entries = "/Annots[<</Subtype/Text/T(Legal)/Contents<FEFF004E00E9006500E9>/Rect[200 100 220 120]>>]"
	s.catalog = fmt.Sprintf("/Names<</EmbeddedFiles<</Names[(annex.pdf)<</Type/Filespec/F(annex.pdf)/EF<</F %s>>>>]>>>>",
		s.AddDeflated("", []byte("x")))
	doc := open(t, start(t, Options{}), s.draw(t, show(20, 150, "Contract")))
	want := []document.Comment{{Kind: "text", Author: "Legal", Text: "Néeé", Box: document.Box{200, 100, 220, 120}}}
	assert.Equal(t, want, text(t, doc, 0).Annotations.Comments)
	assert.Equal(t, want, render(t, doc, 0, standard).Annotations.Comments)
	assert.Equal(t, []string{"annex.pdf"}, doc.Info().Attachments)
}

func TestAPagesUnitSetsItsSize(t *testing.T) {
	s := newSheet(72, 36)
	s.entries = "/UserUnit 4"
	assert.Equal(t, 4*standard.DPI, render(t, open(t, start(t, Options{}), s.draw(t, show(5, 10, "a"))), 0, standard).Image.Width)
}

func TestAnXFAFormWithOnlyANoticeIsRefusedByName(t *testing.T) {
	s := newSheet(300, 200)
	s.catalog = "/NeedsRendering true"
	_, err := start(t, Options{}).Open(t.Context(), save(t, s.draw(t, show(20, 150, "Please wait"))), "")
	require.Equal(t, document.CodeUnsupportedFormat, document.CodeOf(err))
	assert.True(t, strings.Contains(err.Error(), "XFA"), err)
}
