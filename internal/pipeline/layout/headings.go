package layout

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"quire/internal/document"
)

var sectionNumber = regexp.MustCompile(`^(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+)\.?\s+(\S)`)

// sectionDepth is 2 for a text that starts like "3.1 Method". Under a chapter, a title may be a name in small letters.
func sectionDepth(text string) (depth int, numbered bool) {
	match := sectionNumber.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	depth = strings.Count(match[1], ".") + 1
	if first := []rune(match[2])[0]; !unicode.In(first, unicode.Lu, unicode.Lo) && depth < 3 {
		return 0, false
	}
	return depth, true
}

// markBookmarked gives a level to the rows that spell the title of one of the page's bookmarks.
func (a *arranger) markBookmarked(rows []textRow) {
	const maxRows = 3
	for start := 0; start < len(rows) && len(a.bookmarks) > 0; start++ {
		first, text := rows[start], ""
		_, numbered := sectionDepth(first.text)
		standsOut := first.bold || numbered || capitals(first.text) || first.size.over(a.body) >= subheadingRatio
		for end := start; standsOut && first.heading == 0 && end < min(start+maxRows, len(rows)); end++ {
			text += " " + rows[end].text
			key := document.TitleKey(text)
			if levels := a.bookmarks[key]; len(levels) > 0 {
				for i := start; i <= end; i++ {
					rows[i].heading = levels[0]
				}
				rows[start].opens, a.bookmarks[key], start = true, levels[1:], end
				break
			}
		}
	}
}

func bookmarkLevels(bookmarks []document.Bookmark) map[string][]int {
	levels := map[string][]int{}
	for _, b := range bookmarks {
		if key := document.TitleKey(b.Title); key != "" {
			levels[key] = append(levels[key], min(b.Level, deepestLevel))
		}
	}
	return levels
}

const deepestLevel = 6

// headingLevel is 0 for what is no heading. Levels follow from the size of the body
// text and not from the page's other headings, so that pages agree.
func (a *arranger) headingLevel(p passage, start, end int, text string, size typeSize) int {
	const maxRows, maxRunes, maxLeadRunes = 3, 160, 70
	_, title := document.CutSectionNumber(text)
	runes, first := []rune(cmp.Or(title, text)), p.rows[start]
	letters := count(runes, unicode.IsLetter)
	if end-start > maxRows || len(runes) > maxRunes || letters < 2 || 2*letters < len(runes) || endsWith(text, ",;，；。") {
		return 0
	}
	depth, numbered := sectionDepth(text)
	inList := first.marked && (!numbered || first.plainMarker || start > 0 && p.rows[start-1].marked || end < len(p.rows) &&
		p.rows[end].marked)
	plain := !inList && !endsWith(text, ".:") && !startsLower(text)
	// Without a change of type, only a short line that leads into running text stands out.
	leads := end == start+1 && end < len(p.rows) && len(runes) < maxLeadRunes &&
		p.rows[end].x.length() > max(first.x.length(), longRowShare*p.x.length())
	switch scale := size.over(a.body); {
	case scale >= titleRatio:
		return 1
	case numbered && plain && (scale >= subheadingRatio || first.bold || leads):
		return min(depth+1, deepestLevel)
	case scale >= headingRatio && !inList, scale >= subheadingRatio && plain && first.bold:
		return 2
	case plain && scale > smallPrintRatio && (first.bold || leads && (capitals(text) || scale >= subheadingRatio)):
		return 3
	default:
		return 0
	}
}
