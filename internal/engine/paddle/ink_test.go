package paddle_test

import (
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine/paddle"
	"quire/internal/pipeline/layout"
)

var letter = []string{
	"The goods were shipped on the first of May and",
	"arrived in good order about two weeks later on.",
	"Payment is due within thirty days of that date,",
	"so please quote the order number in any letter.",
}

func (s sheet) fill(x0, y0, x1, y1 int) sheet {
	draw.Draw(s.grey(), image.Rect(x0, y0, x1, y1), image.Black, image.Point{}, draw.Src)
	return s
}

// wordsOf lists a page's words by row, and from left to right.
func wordsOf(page *document.Page) string {
	layout.Arrange(page, document.Marks{})
	return strings.Join(strings.Fields(page.Text), " ")
}

func TestLoneCharactersInATableAreKept(t *testing.T) {
	e := paddle.New(builtinOptions(t, 1))
	random := rand.New(rand.NewPCG(1, 2))
	for _, font := range []string{sansFont, serifFont} {
		table := newSheet(t, 1000, 420)
		var want []string
		for row, name := range []string{"Gravel", "Cement", "Timber", "Copper", "Plaster", "Bricks"} {
			table.write(font, 26, 40, 60+row*56, name)
			want = append(want, name)
			for column := range 3 {
				cell := string("123456789+-+-AKM"[random.IntN(16)])
				table.write(font, 26, 340+column*220, 60+row*56, cell)
				want = append(want, cell)
			}
		}
		page := read(t, e, table.Image, balanced)
		assert.Equal(t, strings.Join(want, " "), wordsOf(page))
		assert.Empty(t, page.Doubts)
	}
}

func TestAShortCellThatCannotBeReadIsReported(t *testing.T) {
	table := newSheet(t, 1000, 420)
	for row, name := range []string{"Gravel", "Cement", "Timber", "Copper", "Plaster", "Bricks"} {
		table.write(sansFont, 26, 40, 60+row*56, name).write(sansFont, 26, 340, 60+row*56, "36").write(sansFont, 26, 560, 60+row*56, "48")
	}
	table.write(sansFont, 26, 563, 172, "Xk").write(serifFont, 26, 558, 172, "72") // typed over
	page := read(t, paddle.New(builtinOptions(t, 1)), table.Image, balanced)
	require.Len(t, page.Doubts, 1, wordsOf(page))
	assert.True(t, page.Doubts[0].Quad.Box().Contains(document.Point{575, 163}))
}

func TestCodesAndLongNumbersKeepEveryCharacter(t *testing.T) {
	lines := []string{"Policy 7000000000000031", "Card 5555555555554444", "Part XO-70I4-O0B5", "Saved as old_price_list.html"}
	withAndWithout(t, 1, func(t *testing.T, opts paddle.Options) {
		page := read(t, paddle.New(opts), newSheet(t, 760, 280).write(monoFont, 32, 30, 60, lines...).Image, balanced)
		assert.Equal(t, lines, texts(page))
		assert.Empty(t, page.Doubts)
	})
}

func TestABlackedOutWordOrLineLeavesASign(t *testing.T) {
	img := newSheet(t, 860, 420).write(serifFont, 28, 60, 80, letter...).
		write(serifFont, 28, 60, 280, "The claim was").fill(275, 255, 375, 287).write(serifFont, 28, 386, 280, "accepted.").
		fill(60, 320, 700, 350).Image
	assert.Equal(t, strings.Join(letter, " ")+" The claim was █ accepted. █",
		wordsOf(read(t, paddle.New(builtinOptions(t, 1)), img, balanced)))
}

func TestLightPrintOnADarkLabelIsNoRedaction(t *testing.T) {
	label := newSheet(t, 250, 36).write(sansFont, 26, 10, 27, "Delivery terms")
	for i := range label.Pix {
		label.Pix[i] ^= 0xff
	}
	img := newSheet(t, 860, 340).paste(label.Image, 60, 40).write(serifFont, 28, 60, 140, letter...).Image
	assert.Equal(t, "Delivery terms "+strings.Join(letter, " "), wordsOf(read(t, paddle.New(builtinOptions(t, 1)), img, balanced)))
}

func TestOnlyAWordWithALineThroughItIsStruck(t *testing.T) {
	img := newSheet(t, 860, 420).write(serifFont, 28, 30, 60, letter...).
		write(sansFont, 28, 30, 260, "The fee is").write(sansFont, 28, 180, 260, "4750").fill(179, 250, 253, 252).
		write(sansFont, 28, 266, 260, "5200 a year").
		write(sansFont, 28, 30, 320, "This is underlined").fill(30, 323, 280, 325).
		write(sansFont, 28, 200, 380, "Typed across a rule").fill(30, 370, 830, 372).Image
	var struck []string
	for _, line := range read(t, paddle.New(builtinOptions(t, 1)), img, balanced).Lines {
		for _, word := range line.Words {
			if word.Style&document.Struck != 0 {
				struck = append(struck, word.Text)
			}
		}
	}
	assert.Equal(t, []string{"4750"}, struck)
}

func TestTheLinesBesideADropCapAreWhole(t *testing.T) {
	beside := []string{
		"ore goods were shipped on the first of May,", "and arrived in good order two weeks later.", "Payment is due within thirty days.",
	}
	img := newSheet(t, 900, 360).write(serifFont, 142, 30, 164, "M").write(serifFont, 28, 184, 80, beside...).
		write(serifFont, 28, 36, 206, letter[2:]...).Image
	assert.ElementsMatch(t, slices.Concat([]string{"M"}, beside, letter[2:]), texts(read(t, paddle.New(builtinOptions(t, 1)), img, balanced)))
}

func TestPrintUnderAStampOrAWatermarkIsRead(t *testing.T) {
	e := paddle.New(builtinOptions(t, 1))
	text := newSheet(t, 860, 300).write(serifFont, 28, 40, 90, letter...)
	stamp := newSheet(t, 860, 300).write(boldFont, 84, 280, 180, "COPY").tilted(-28)
	for name, ink := range map[string][pixels.RGB]int{"red": {225, 20, 30}, "blue": {30, 60, 220}, "pale": {190, 190, 190}} {
		img := pixels.New(pixels.Shape{Width: text.Width, Height: text.Height, Channels: pixels.RGB})
		for i := range img.Pix {
			cover := 255 - int(stamp.Pix[i/pixels.RGB])
			img.Pix[i] = byte(int(text.Pix[i/pixels.RGB]) * (255 - cover*(255-ink[i%pixels.RGB])/255) / 255)
		}
		assert.Subset(t, texts(read(t, e, img, balanced)), letter, name)
	}
}

func TestWritingThatCannotBeReadIsReportedWithItsBox(t *testing.T) {
	// Each letter's rows are shifted at random, which leaves the look of print and nothing to read.
	random, smeared := rand.New(rand.NewPCG(3, 4)), newSheet(t, 560, 44).write(serifFont, 28, 20, 32, "Signed for the buyer by his agent")
	for y := 0; y < smeared.Height; y += 3 {
		shift := random.IntN(14)
		for k := range min(3, smeared.Height-y) {
			copy(smeared.Row(y+k), smeared.Row(y + k)[shift:])
		}
	}
	page := read(t, paddle.New(builtinOptions(t, 1)),
		newSheet(t, 860, 340).write(serifFont, 28, 40, 60, letter...).paste(smeared.Image, 20, 250).Image, balanced)
	assert.Equal(t, letter, texts(page))
	require.NotEmpty(t, page.Doubts)
	for _, doubt := range page.Doubts {
		assert.True(t, document.Box{20, 250, 580, 294}.Contains(doubt.Quad.Box().Centre()), doubt)
	}
}

func TestRulesCodesAndTheOtherSideRaiseNoDoubt(t *testing.T) {
	random, paper := rand.New(rand.NewPCG(5, 6)), newSheet(t, 900, 700).write(serifFont, 28, 40, 480, letter...)
	for y := range paper.Height {
		slices.Reverse(paper.Row(y))
		for x, level := range paper.Row(y) {
			paper.Row(y)[x] = byte(255 - (255-int(level))*15/100)
		}
	}
	paper.write(serifFont, 28, 40, 60, letter...).fill(40, 220, 860, 222).fill(40, 226, 860, 228)
	for i := range 25 * 25 {
		if x, y := 60+i%25*6, 260+i/25*6; random.IntN(2) == 0 {
			paper.fill(x, y, x+6, y+6)
		}
	}
	for x := 320; x < 760; x += 4 + 2*random.IntN(4) {
		paper.fill(x, 290, x+2+2*random.IntN(2), 370)
	}
	page := read(t, paddle.New(builtinOptions(t, 1)), paper.Image, balanced)
	assert.Equal(t, letter, texts(page))
	assert.Empty(t, page.Doubts)
}
