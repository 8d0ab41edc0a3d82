// Package overlay is the file in which the server hands a raster worker the invisible text of a searchable PDF.
package overlay

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"quire/internal/document"
)

// Layer is what one page gains.
type Layer struct {
	Index int `json:"index"`
	// Read means that OCR has read the page, or its pictures, so that an old OCR layer is to go.
	Read bool `json:"read,omitempty"`
	// Whole means that the lines stand in for all of the page's own text.
	Whole bool `json:"whole,omitempty"`
	// Frame is the whole page, as its lines are placed on it.
	Frame    document.Box       `json:"frame"`
	ToSource document.Transform `json:"to_source"`
	Lines    []document.Line    `json:"lines,omitempty"`
	// Quarters and Tilt are how far the page is to be turned anticlockwise: in quarter turns, and in radians.
	Quarters int     `json:"quarters,omitempty"`
	Tilt     float64 `json:"tilt,omitempty"`
}

// Summary is what the pages say of the whole document.
type Summary struct {
	// Blank are the pages that have nothing on them.
	Blank []int
	// Language is the code of the one that most pages are in, or "".
	Language string
}

// Write writes what each page is to gain, for a Reader.
func Write(w io.Writer, pages document.Pages, options document.PDFOptions) (Summary, error) {
	var summary Summary
	out, languages := bufio.NewWriter(w), map[string]int{}
	encoder := json.NewEncoder(out)
	for page, err := range pages {
		if err != nil {
			return summary, err
		}
		if len(page.Languages) > 0 {
			language := page.Languages[0]
			if languages[language] += len(page.Text); languages[language] > languages[summary.Language] {
				summary.Language = language
			}
		}
		// A page that was not read keeps whatever it has.
		if page.Unread != "" || page.Width == 0 {
			continue
		}
		if page.Blank && len(page.Comments)+len(page.Widgets) == 0 {
			summary.Blank = append(summary.Blank, page.Index)
		}
		if l := layerOf(page, options); l.Read || l.Quarters != 0 {
			if err := encoder.Encode(l); err != nil {
				return summary, err
			}
		}
	}
	return summary, out.Flush()
}

func layerOf(page *document.Page, options document.PDFOptions) Layer {
	l := Layer{Index: page.Index, Read: page.Source != document.SourceText, Frame: page.Box(), ToSource: page.ToSource}
	l.Whole = l.Read && page.Source != document.SourceMixed
	lines := page.Lines
	if len(lines) == 0 {
		lines = []document.Line{{Text: page.Text}}
	}
	for _, line := range lines {
		if l.Whole || line.InPicture {
			l.Lines = append(l.Lines, line)
		}
	}
	quarters, tilt := page.TextAngle()
	if options.RotatePages {
		l.Quarters = sureQuarters(page, quarters)
	}
	if options.Deskew && l.Whole {
		l.Tilt = sureTilt(page, quarters, tilt)
	}
	return l
}

// Reader hands out the layers of a file, as the pages come by in order.
type Reader struct {
	decoder *json.Decoder
	next    *Layer
}

// NewReader reads what Write wrote.
func NewReader(r io.Reader) *Reader { return &Reader{decoder: json.NewDecoder(r)} }

// Take is a page's layer, or nil if it has none.
func (r *Reader) Take(index int) (*Layer, error) {
	if r.next == nil {
		if err := r.decoder.Decode(&r.next); err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("read a page's text: %w", err)
		}
	}
	found := r.next
	if found == nil || found.Index != index {
		return nil, nil
	}
	r.next = nil
	return found, nil
}
