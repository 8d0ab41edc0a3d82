// Package structure sees a document as a whole: it turns pages into blocks, with
// running titles set aside, headings ranked, footnotes tied to their marks, and
// paragraphs, lists and tables joined across columns and pages.
//
// It goes over the pages twice, with one in memory at a time. Survey keeps two
// bytes for each page and a few kilobytes for the document. Document.Pages then
// gives each page's blocks, and Join makes one flow of them.
//
// A threshold's name ends in its unit: Ems of the text, a Share from 0 to 1, or a Ratio of like things.
package structure

import (
	"iter"

	"quire/internal/document"
)

// Document is what is known of a document before its first block is written.
type Document struct {
	margins   marginSurvey
	headings  headingSurvey
	compounds compounds
	// paragraphs counts those of several rows, and indented those of them whose first row is set in.
	paragraphs, indented int
}

// Survey is the first pass over the pages.
func Survey(pages document.Pages) (*Document, error) {
	d := &Document{}
	for page, err := range pages {
		if err != nil {
			return nil, err
		}
		blocks := draft(page)
		d.margins.add(page.Index, blocks)
		d.headings.add(blocks)
		d.compounds.add(page.Text)
		for _, b := range blocks {
			if b.Role == document.RoleText && b.set.rows > 1 && b.set.placed() {
				if d.paragraphs++; b.set.indented() {
					d.indented++
				}
			}
		}
	}
	d.margins.recent = nil
	d.headings.rank()
	return d, nil
}

// Page is a page with its blocks, in reading order.
type Page struct {
	*document.Page
	Blocks []Block
}

// Pages is the second pass, over the same pages. Blocks may be kept after their page has been let go.
func (d *Document) Pages(pages document.Pages) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		r := &reader{doc: d}
		for page, err := range pages {
			if err != nil {
				yield(Page{}, err)
				return
			}
			if !yield(Page{page, r.read(page)}, nil) {
				return
			}
		}
	}
}

// Read makes both passes.
func Read(pages document.Pages) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		if doc, err := Survey(pages); err != nil {
			yield(Page{}, err)
		} else {
			doc.Pages(pages)(yield)
		}
	}
}

// reader is what the second pass carries from one page to the next.
type reader struct {
	doc     *Document
	done    int // pages
	outline outline
	flow    flow
	lists   lists
	notes   notes
}

func (r *reader) read(page *document.Page) []Block {
	blocks := draft(page)
	r.doc.margins.apply(r.done, blocks)
	r.done++
	words := &speller{compounds: r.doc.compounds, text: page.Text}
	for i := range blocks {
		b := &blocks[i]
		r.outline.place(b, &r.doc.headings)
		b.unwrap(words)
	}
	blocks = withCaptions(blocks)
	if notice := page.Notice(); notice != "" {
		blocks = append(blocks, Block{Role: RoleNotice, Page: page.Index, Spans: []Span{{Text: notice, Page: page.Index}}})
	}
	const minIndentedShare = 0.3
	r.flow.link(page.Index, blocks, words, float64(r.doc.indented) > minIndentedShare*float64(r.doc.paragraphs))
	r.lists.nest(blocks)
	return r.notes.attach(blocks)
}
