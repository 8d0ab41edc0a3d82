package format

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"quire/internal/document"
)

const (
	// marker stands in a text for a character that could not be read.
	marker = '\uFFFD'

	maxSpots    = 100
	spotContext = 24 // characters kept on each side of a marker

	// maxNotes bounds a Summary, which lasts as long as its client takes. Longer lists are made from the pages again.
	maxNotes = 128
)

// Summary is what a document's pages add up to. Its size does not follow their
// number. The zero value is ready for Add.
type Summary struct {
	NumPages int
	// HasText means that some page has more than white space.
	HasText bool
	// Degraded has the pages whose text is there but should not be trusted.
	Unread, Degraded Ranges
	FirstUnread      UnreadPage
	// Doubtful has the pages with ink that their text does not account for, and NoText those that show no writing.
	Doubtful, NoText Ranges

	tallying
	blank, markers int
	spots          []spot
	recovered      map[string]int // pages, by the engine that read them again
	detections     map[string]int // by type
	// notes has the first pages that are in any list, and noted counts them all.
	notes []note
	noted int
}

// note is what the document's lists say about one page.
type note struct {
	page, markers           int
	blank, noText, doubtful bool
	unread                  string
}

func noteOf(page *document.Page) note {
	return note{
		page: page.Index, markers: markers(page.Text), unread: page.Unread,
		blank: page.Blank, noText: page.NoText, doubtful: len(page.Doubts) > 0,
	}
}

// UnreadPage is a page that is not blank and has no text.
type UnreadPage struct {
	Page int    `json:"page"`
	Why  string `json:"why"`
}

type pageCount struct {
	Page  int `json:"page"`
	Count int `json:"count"`
}

type spot struct {
	Page    int        `json:"page"`
	Line    int        `json:"line"`
	Offset  int        `json:"offset"`
	Conf    confidence `json:"conf"`
	BBox    bbox       `json:"bbox"`
	Context string     `json:"context"`
}

// Summarise adds up the pages in one pass.
func Summarise(pages document.Pages) (*Summary, error) {
	summary := &Summary{}
	for page, err := range pages {
		if err != nil {
			return nil, err
		}
		summary.Add(page)
	}
	return summary, nil
}

// Add counts the next page.
func (s *Summary) Add(page *document.Page) {
	if s.NumPages == 0 {
		s.recovered, s.detections, s.spots = map[string]int{}, map[string]int{}, []spot{}
	}
	s.NumPages++
	s.add(page)
	s.HasText = s.HasText || strings.TrimSpace(page.Text) != ""
	n := noteOf(page)
	if n != (note{page: page.Index}) {
		if s.noted++; s.noted <= maxNotes {
			s.notes = append(s.notes, n)
		}
	}
	if page.Blank {
		s.blank++
	}
	if page.Unread != "" {
		if s.Unread.add(page.Index); s.Unread.Count == 1 {
			s.FirstUnread = UnreadPage{page.Index, page.Unread}
		}
	} else if page.Degraded != "" {
		s.Degraded.add(page.Index)
	}
	if n.doubtful {
		s.Doubtful.add(page.Index)
	}
	if n.noText {
		s.NoText.add(page.Index)
	}
	if page.Recovered {
		s.recovered[page.Engine]++
	}
	for _, found := range page.Detections {
		s.detections[found.Type]++
	}
	if n.markers > 0 {
		s.markers += n.markers
		s.addSpots(page)
	}
}

// NothingRead reports whether pages went unread and no other page has text.
func (s *Summary) NothingRead() bool { return s.Unread.Count > 0 && !s.HasText }

// fields are the document's keys that are present only when they have something to say.
func (s *Summary) fields(result *document.Result) []Field {
	var fields []Field
	if s.blank > 0 {
		fields = append(fields, Field{"blank_pages", s.list(result.Pages, func(n note) (any, bool) { return n.page, n.blank })})
	}
	if s.NoText.Count > 0 {
		fields = append(fields, Field{"no_text_pages", s.list(result.Pages, func(n note) (any, bool) { return n.page, n.noText })})
	}
	if s.Doubtful.Count > 0 {
		fields = append(fields, Field{"doubtful_pages", s.DoubtfulPages(result.Pages)})
	}
	if s.markers > 0 {
		pages := s.list(result.Pages, func(n note) (any, bool) { return pageCount{n.page, n.markers}, n.markers > 0 })
		report := []Field{{"count", s.markers}, {"pages", pages}, {"spots", s.spots}}
		if left := s.markers - len(s.spots); left > 0 {
			report = append(report, Field{"truncated", left})
		}
		fields = append(fields, Field{"unreadable", Object(report...)})
	}
	if s.Unread.Count > 0 {
		fields = append(fields, Field{"unread_pages", s.UnreadPages(result.Pages)})
	}
	if len(s.recovered) > 0 {
		var parts []string
		for _, engine := range slices.Sorted(maps.Keys(s.recovered)) {
			parts = append(parts, fmt.Sprintf("%d page(s) by %s", s.recovered[engine], engine))
		}
		fields = append(fields, Field{"recovered_pages", strings.Join(parts, ", ")})
	}
	if result.Metadata != (document.Metadata{}) {
		fields = append(fields, Field{"metadata", result.Metadata})
	}
	if len(result.Attachments) > 0 {
		fields = append(fields, Field{"attachments", result.Attachments})
	}
	if result.Repaired != "" {
		fields = append(fields, Field{"meta", map[string]string{"repaired": result.Repaired}})
	}
	return fields
}

func unreadEntry(n note) (any, bool) { return UnreadPage{n.page, n.unread}, n.unread != "" }

// UnreadPages is the value of unread_pages. pages are those that were added.
func (s *Summary) UnreadPages(pages document.Pages) any { return s.list(pages, unreadEntry) }

// DoubtfulPages is the value of doubtful_pages. pages are those that were added.
func (s *Summary) DoubtfulPages(pages document.Pages) any {
	return s.list(pages, func(n note) (any, bool) { return n.page, n.doubtful })
}

// list is an array with the entry of each page that has one.
func (s *Summary) list(pages document.Pages, entry func(note) (any, bool)) streamed {
	return func(out *output) {
		comma := ""
		write := func(n note) {
			if value, listed := entry(n); listed {
				out.put(comma)
				out.value(value)
				comma = ","
			}
		}
		out.put("[")
		if s.noted > maxNotes {
			out.each(pages, frame{}, func(_ *output, page *document.Page) { write(noteOf(page)) })
		} else {
			for _, n := range s.notes {
				write(n)
			}
		}
		out.put("]")
	}
}

func markers(text string) int { return strings.Count(text, string(marker)) }

func (s *Summary) addSpots(page *document.Page) {
	for i, line := range page.Lines {
		runes := []rune(line.Text)
		for offset, char := range runes {
			if char != marker || len(s.spots) == maxSpots {
				continue
			}
			s.spots = append(s.spots, spot{
				Page: page.Index, Line: i, Offset: offset,
				Conf: confidence(line.Conf), BBox: bbox(within(page, line.Quad.Box())),
				Context: string(runes[max(0, offset-spotContext):min(len(runes), offset+spotContext+1)]),
			})
		}
	}
}
