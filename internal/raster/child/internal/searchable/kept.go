package searchable

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/pdftext"
	"quire/internal/raster/protocol/overlay"
)

// keptText is the words that an extractor finds on a page besides the new ones. Those of its annotations always stay.
// On a page that has tagged text all do, because screen readers get to the text by its tags.
func (u *updater) keptText(page pdffile.Dict, l *overlay.Layer) (kept *keptWords, all bool, err error) {
	kept = &keptWords{cell: max(l.Frame.Width(), l.Frame.Height()) / cellsAcross, in: map[[2]int][]int{}}
	tagged := u.tagged && page["/StructParents"] != nil
	if !tagged && !slices.ContainsFunc(u.in.Array(page["/Annots"]), func(value any) bool {
		return u.in.Name(u.in.Dict(value)["/Subtype"]) != "/Link"
	}) {
		return kept, false, nil
	}
	runs, err := u.Text(l.Index, l.ToSource)
	all = tagged && slices.ContainsFunc(runs, func(run pdftext.Run) bool { return run.Tag >= 0 && !run.Annotation })
	for _, run := range runs {
		if all || run.Annotation {
			kept.add(run)
		}
	}
	return kept, all, err
}

const cellsAcross = 64

// keptWords finds words by their place.
type keptWords struct {
	words []keptWord
	cell  float64
	in    map[[2]int][]int
}

type keptWord struct {
	letters string
	box     document.Box
	// exact means that it is what the page shows, and not what some OCR once read there.
	exact bool
}

func (k *keptWords) cells(box document.Box) iter.Seq[[2]int] {
	at := func(v float64) int { return int(max(0, min(v/k.cell, cellsAcross))) }
	return func(yield func([2]int) bool) {
		for y := at(box[1]); y <= at(box[3]); y++ {
			for x := at(box[0]); x <= at(box[2]); x++ {
				if !yield([2]int{x, y}) {
					return
				}
			}
		}
	}
}

func (k *keptWords) add(run pdftext.Run) {
	const mostInCell = 64
	for _, word := range run.Words {
		for cell := range k.cells(word.Quad.Box()) {
			if len(k.in[cell]) < mostInCell {
				k.in[cell] = append(k.in[cell], len(k.words))
			}
		}
		k.words = append(k.words, keptWord{lettersOf(word.Text), word.Quad.Box(), !run.Invisible})
	}
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// without leaves out the words that the page has already, in the same place.
func (k *keptWords) without(rows []document.Line) []document.Line {
	for i := range rows {
		if len(k.words) > 0 {
			rows[i].Words = slices.DeleteFunc(rows[i].Words, k.has)
		}
	}
	return rows
}

func (k *keptWords) has(word document.Word) bool {
	const longest = 200
	box := word.Quad.Box()
	var near []int
	for cell := range k.cells(box) {
		near = append(near, k.in[cell]...)
	}
	slices.Sort(near)
	read, found := lettersOf(word.Text), false
	var there strings.Builder
	for _, i := range slices.Compact(near) {
		other := k.words[i]
		if !other.box.Contains(box.Centre()) && !box.Contains(other.box.Centre()) {
			continue
		}
		// OCR may have misread what is there. If it is not even close, the page's font is badly mapped.
		if other.exact && len(other.letters)+len(read) < longest && 2*levenshtein.ComputeDistance(other.letters, read) <= len([]rune(read)) {
			return true
		}
		found = true
		there.WriteString(other.letters)
	}
	return found && strings.Contains(there.String(), read)
}
