package format

import (
	"slices"
	"unicode/utf8"

	"quire/internal/document"
)

// Tally is what a document's pages come to, for whoever sorts many results in any format.
type Tally struct {
	// OCR counts the pages that were read by OCR, wholly or in part.
	OCR      int `json:"ocr_pages"`
	Blank    int `json:"blank_pages"`
	Doubtful int `json:"doubtful_pages"`
	Unread   int `json:"unread_pages"`
	// Confidence is the mean of the lines, by their length. It is nil without any.
	Confidence *float64 `json:"confidence"`
	// Languages are the first few that any page has.
	Languages []string `json:"languages"`
}

// tallying is the part of a Tally that a Summary has no other use for.
type tallying struct {
	ocr, letters int
	confidence   float64 // summed over the letters
	languages    []string
}

func (t *tallying) add(page *document.Page) {
	const mostLanguages = 16
	if page.Source == document.SourceOCR || page.Source == document.SourceMixed {
		t.ocr++
	}
	for _, line := range page.Lines {
		n := utf8.RuneCountInString(line.Text)
		t.letters, t.confidence = t.letters+n, t.confidence+float64(n)*line.Conf
	}
	for _, code := range page.Languages {
		if len(t.languages) < mostLanguages && !slices.Contains(t.languages, code) {
			t.languages = append(t.languages, code)
		}
	}
}

// Tally counts the pages that have been added.
func (s *Summary) Tally() Tally {
	t := Tally{OCR: s.ocr, Blank: s.blank, Doubtful: s.Doubtful.Count, Unread: s.Unread.Count, Languages: append([]string{}, s.languages...)}
	if s.letters > 0 {
		t.Confidence = new(round(s.confidence/float64(s.letters), 4))
	}
	return t
}
