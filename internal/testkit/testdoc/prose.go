package testdoc

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"quire/internal/document/pixels"
)

// FullPage is how many lines of prose fill an A4 page.
const FullPage = 42

const vocabulary = `the the the of of and and to to a in that for with as on by from at this which
	account agreement amount annual answer archive balance board bridge building business captain
	chapter church city clerk company contract council country court customer delivery district
	doctor engine estate evening evidence factory family garden government harbour history house
	invoice journey kitchen language letter library machine market meeting member morning mountain
	notice number office order owner paper payment people period picture property question railway
	reason receipt record report river school season service station street summer system teacher
	village water weather window winter witness accepted arrived became brought carried changed
	closed decided described explained followed found gave kept opened paid passed received returned
	signed showed wrote was were had would should before after between during under without every
	another common early further general great heavy important large narrow public quiet several small`

// Prose is an A4 page with that many lines of made-up English sentences. Each
// seed gives other sentences.
func Prose(seed uint64, lines int) Page {
	page := Page{Width: A4Width, Height: A4Height}.complete()
	random, words, font := rand.New(rand.NewPCG(seed, 0)), strings.Fields(vocabulary), newTypeface()
	var line string
	for sentenceStarts := true; len(page.Lines) < lines; {
		word := words[random.IntN(len(words))]
		if sentenceStarts {
			word = strings.ToUpper(word[:1]) + word[1:]
		} else if random.IntN(40) == 0 {
			word = fmt.Sprint(random.IntN(2000))
		}
		if sentenceStarts = random.IntN(12) == 0; sentenceStarts {
			word += "."
		} else if random.IntN(15) == 0 {
			word += ","
		}
		if font.width(line+" "+word)*page.FontSize > page.Width-2*margin {
			page.Lines, line = append(page.Lines, line), ""
		}
		line = strings.TrimSpace(line + " " + word)
	}
	return page
}

// Noisy is lines of Prose at a low resolution and under heavy noise, so that an engine misreads some words.
func Noisy(lines int) (img *pixels.Image, truth string) {
	const dpi, noiseLevels = 62, 60
	page := Prose(3, lines)
	page.DPI, page.Height = dpi, 0
	img, random := page.Image(), rand.New(rand.NewPCG(1, 1))
	for i, v := range img.Pix {
		img.Pix[i] = byte(min(255, max(0, int(v)+random.IntN(2*noiseLevels)-noiseLevels)))
	}
	return img, page.Truth()
}

// ProsePages is count pages of Prose, each with its own sentences.
func ProsePages(seed uint64, count, lines int) []Page {
	pages := make([]Page, count)
	for i := range pages {
		pages[i] = Prose(seed<<32+uint64(i), lines)
	}
	return pages
}

// Numbered is count small pages that are quick to read, whose only line is
// "Page number 0", "Page number 1" and so on.
func Numbered(count int) []Page {
	pages := make([]Page, count)
	for i := range pages {
		pages[i] = Text(fmt.Sprint("Page number ", i))
	}
	return pages
}
