package layout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
)

const mixedColumns = `
a1 an opening paragraph runs across the whole width of the page, over both
a2 of the columns that follow it, and it ends well before the right margin.

b1 the left column starts up here     c1 the right column is read second
b2 and goes on with running text      c2 although its rows are level with
b3 that is wrapped at the margin      c3 those of the left one, which is
b4 of the column, row after row,      c4 what fools a reader that merely
b5 until it comes to an end here.     c5 sorts the lines from the top.

d1 then the text is as wide as the page again for a row or two, before it
d2 divides once more, and this time into three narrow columns side by side.

e1 the first of three is   f1 the second of three is   g1 the third of them is
e2 narrow, like a column   f2 just as narrow as that   g2 the last to be read,
e3 of a newspaper, and it  f3 and stands in between    g3 and it is a little
e4 has four rows of text.  f4 the other two columns.   g4 shorter than they are.
`

const mixedOrder = "a1 a2 b1 b2 b3 b4 b5 c1 c2 c3 c4 c5 d1 d2 e1 e2 e3 e4 f1 f2 f3 f4 g1 g2 g3 g4"

func TestColumnsAreReadOneAfterAnother(t *testing.T) {
	for name, tc := range map[string]struct{ picture, want string }{
		"one, two and three columns": {mixedColumns, mixedOrder},
		"paragraphs that end level with each other": {`
a1 the left column starts up here     c1 the right column is read second
a2 and has a paragraph of two rows    c2 and it breaks in the same place

b1 then comes a second paragraph      d1 so that a blank strip runs across
b2 which is still the left column     d2 the page, but ends neither column
`, "a1 a2 b1 b2 c1 c2 d1 d2"},
		"articles under a rule": {`
a1 the first article starts here      b1 and goes on at the top of the
a2 with a column of running text      b2 second column, beside the first
a3 that is wrapped at its margin      b3 until a rule across the page
a4 and is four rows of text long      b4 says that the article is over.
══════════════════════════════════════════════════════════════════════
c1 the second article starts here     d1 and has a second column as well
c2 with a column of running text      d2 with the same gutter before it
c3 that is wrapped at its margin      d3 as the article that stands above
c4 and is four rows of text long      d4 which it has nothing to do with.
`, "a1 a2 a3 a4 b1 b2 b3 b4 c1 c2 c3 c4 d1 d2 d3 d4"},
		"the next section's heading": {`
a1 the left column starts up here     b1 the right column is read second
a2 and goes on with running text      b2 although its rows are level with
a3 that is wrapped at the margin      b3 those of the left one, which is
a4 until it comes to an end here.     b4 why they could be mistaken.


c1 Heading
d1 then the text is as wide as the page again for a row or two, under a
d2 heading that is short enough to fit under the left column by itself.
`, "a1 a2 a3 a4 b1 b2 b3 b4 c1 d1 d2"},
		"a heading with as much space under it as over it": {`
a1 the left column starts up here     b1 the right column is read second
a2 and goes on with running text      b2 although its rows are level with
a3 that is wrapped at the margin      b3 those of the left one, which is
a4 until it comes to an end here.     b4 why they could be mistaken.

Heading c1

d1 then the text is as wide as the page again for a row or two, under a
d2 heading that is short enough to fit under the left column by itself.
`, "a1 a2 a3 a4 b1 b2 b3 b4 c1 d1 d2"},
		"a heading between two pairs of columns": {`
a1 the left column starts up here     b1 the right column is read second
a2 and goes on with running text      b2 although its rows are level with
a3 that is wrapped at the margin      b3 those of the left one, which is
a4 until it comes to an end here.     b4 why they could be mistaken.

Heading c1

d1 the second section starts here     e1 and has a second column as well
d2 with a column of running text      e2 with the same gutter before it
d3 that is wrapped at its margin      e3 as the section that stands above
d4 and is four rows of text long      e4 which it has nothing to do with.
`, "a1 a2 a3 a4 b1 b2 b3 b4 c1 d1 d2 d3 d4 e1 e2 e3 e4"},
		"a heading within the longer column": {`
a1 the left column starts up here     e1 the right column is read second
a2 and goes on with running text      e2 although its rows are level with
a3 that is wrapped at the margin      e3 those of the left one, which is
a4 until it comes to an end here.     e4 why they could be mistaken.

Heading c1

d1 the second section starts here
d2 with a column of running text
`, "a1 a2 a3 a4 c1 d1 d2 e1 e2 e3 e4"},
		"bullets before the right column": {`
a1 the left column starts up here    •  b1 the right column is a list of
a2 and goes on with running text     •  b2 items whose bullets stand so
a3 that is wrapped at the margin     •  b3 far from their text that they
a4 until it comes to an end here.    •  b4 are found as lines themselves
`, "a1 a2 a3 a4 b1 b2 b3 b4"},
		"spaces that line up by chance": {`
a1 a typewritten line may be broken  a2 by the detector at a wide space
b1 and so may the one that follows,  b2 in just the same place as that.
`, "a1 a2 b1 b2"},
		"a caption low beside the text": {`
                              a1 the text that a reader starts with
                              a2 fills the right half of the page,
                              a3 and the left half has a photograph
                              a4 that reaches almost to the bottom,
                              a5 so that its caption is the only
                              a6 text that there is on that side, and
b1 the caption has two rows   a7 it is no column of the article that
b2 under the photograph.      a8 stands beside it on the page.
`, "a1 a2 a3 a4 a5 a6 a7 a8 b1 b2"},
	} {
		t.Run(name, func(t *testing.T) {
			page := draw(tc.picture).arranged()
			assert.Equal(t, tc.want, tags(page))
			assert.Empty(t, page.Tables, "running text is no table")
		})
	}
}

func TestLinesThatCrossAGutterAreParted(t *testing.T) {
	page := drawRows(mixedColumns).arranged()
	assert.Equal(t, mixedOrder, tags(page))
	assert.Equal(t, "b1 the left column starts up here", page.Lines[2].Text)
	assert.InDelta(t, pageMargin+33*letterWidth, page.Lines[2].Quad.Box()[2], 0.01)
}

func TestAPullQuoteDoesNotMergeColumns(t *testing.T) {
	s := draw(`
a1 the left column starts up here     b1 the right column is read second
a2 and goes on with running text      b2 although its rows are level with
a3 that makes room for a                        b3 those of the left one,
a4 quotation in the middle                      b4 and although a quote
a5 of the page, and then widens       b5 blocks the gutter between them
a6 until it comes to an end here.     b6 for two rows of the six here.
`).add(setAt("q1 quote", 470, 256, 2))
	assert.Equal(t, "a1 a2 a3 a4 a5 a6 b1 b2 b3 b4 b5 b6 q1", tags(s.arranged()))
}

func TestTurnedAndSkewedPagesReadAlike(t *testing.T) {
	picture := mixedColumns + "\n\n" + spanningTable
	upright := draw(picture).arranged()
	require.Len(t, upright.Tables, 1)
	for _, degrees := range []float64{90, 180, 270, 5, -5, 93} {
		t.Run(fmt.Sprint(degrees), func(t *testing.T) {
			turned := draw(picture).turn(degrees)
			page := turned.arranged()
			assert.Equal(t, upright.Text, page.Text)
			assert.Equal(t, outline(upright), outline(page))
			require.Len(t, page.Tables, 1)
			assert.Equal(t, upright.Tables[0].HTML, page.Tables[0].HTML)
			assert.ElementsMatch(t, turned.page.Lines, page.Lines, "lines stay in the page's frame")
		})
	}
}

func TestSkewIsTakenFromThePageWhenQuadsArePlainBoxes(t *testing.T) {
	s := draw("Coffee" + strings.Repeat(" ", 40) + "3.50\nTea" + strings.Repeat(" ", 43) + "2.10").turn(4)
	for i, line := range s.page.Lines {
		s.page.Lines[i] = lineAt(line.Text, line.Quad.Box())
	}
	s.page.Skew = 4
	assert.Equal(t, "Coffee 3.50\nTea 2.10", s.arranged().Text)
}

func TestRightToLeftPagesStartAtTheRight(t *testing.T) {
	s := draw("")
	s.page.Width, s.page.Height = 1200, 800
	var want []string
	for _, x := range []float64{600, 200} {
		for y := range 5 {
			want = append(want, fmt.Sprintf("זוהי שורה של טקסט רץ בעמודה %d", len(want)))
			s.add(setAt(want[len(want)-1], x, float64(200+y*rowPitch), 1))
		}
	}
	s.add(setAt("סכום:", 840, 450, 1), setAt("מאה", 600, 450, 1))
	s.add(setAt("world", 840, 480, 1), setAt("hello", 600, 480, 1))
	assert.Equal(t, append(want, "סכום: מאה", "hello world"), strings.Split(s.arranged().Text, "\n"))
}

func TestVerticalTextIsReadFromTheRightAndInTiers(t *testing.T) {
	s := draw("")
	s.page.Width, s.page.Height = 800, 1200
	var want []string
	for _, top := range []float64{200, 560} {
		for i := range 5 {
			text := "縦書きの文章は右から左へ読む" + string([]rune("〇一二三四五六七八九")[len(want)])
			x := float64(600 - 30*i)
			s.add(document.Line{Text: text, Vertical: true, Quad: document.Quad{{x, top}, {x, top + 300}, {x - 20, top + 300}, {x - 20, top}}})
			want = append(want, text)
		}
	}
	assert.Equal(t, want, strings.Split(s.arranged().Text, "\n"))
}

func TestSidewaysLinesStayOutOfTheRows(t *testing.T) {
	s := draw(mixedColumns)
	for i, text := range []string{"stamped up the margin", "in two rows"} {
		x := float64(60 + 26*i)
		s.add(document.Line{Text: text, Quad: document.Quad{{x, 500}, {x, 290}, {x + 20, 290}, {x + 20, 500}}})
	}
	page := s.arranged()
	assert.Equal(t, mixedOrder, tags(page))
	assert.Equal(t, "stamped up the margin\nin two rows", page.Regions[len(page.Regions)-1].Text)
}

func TestARowFollowsACurledPage(t *testing.T) {
	s := draw("")
	for row := range 2 {
		for i := range 6 {
			s.add(setAt(fmt.Sprintf("%c%d", 'a'+row, i), float64(200+30*i), float64(200+row*rowPitch+4*i), 1))
		}
	}
	assert.Equal(t, "a0 a1 a2 a3 a4 a5\nb0 b1 b2 b3 b4 b5", s.arranged().Text)
}

func TestALineThatIncludesADropCapitalComesFirst(t *testing.T) {
	s := draw(`
a1 starts with a capital three rows high
    a2 and the next two rows are set
    a3 in to make room for it, before
a4 the text returns to the left margin.
`)
	s.page.Lines[0].Quad = document.Box{200, 200, 600, 280}.Quad()
	assert.Equal(t, "a1 a2 a3 a4", tags(s.arranged()))
}
