package format

import (
	"fmt"
	"iter"

	"quire/internal/document"
	"quire/internal/structure"
)

// tablePlace is a page, and a position among its tables.
type tablePlace struct{ page, position int }

func parseTablePlace(text string) (p tablePlace, ok bool) {
	_, err := fmt.Sscanf(text, "%d.%d", &p.page, &p.position)
	return p, err == nil && min(p.page, p.position) >= 0 && text == fmt.Sprintf("%d.%d", p.page, p.position)
}

// chosenTables yields all tables, or only the one that Options.Table names, with its parts on other pages.
func chosenTables(pages document.Pages, opts Options) iter.Seq2[structure.TablePart, error] {
	place, chosen := parseTablePlace(opts.Table)
	if !chosen {
		return structure.Tables(pages)
	}
	return func(yield func(structure.TablePart, error) bool) {
		first, err := firstPart(pages, place)
		if err != nil {
			yield(structure.TablePart{}, err)
			return
		}
		count := 0
		for part, err := range structure.Tables(pages) {
			if count++; err == nil && count <= first {
				continue
			}
			if err == nil && count > first+1 && !part.Continues || !yield(part, err) {
				return
			}
		}
	}
}

// firstPart counts the parts that come before the table which has a part at this place.
func firstPart(pages document.Pages, place tablePlace) (first int, err error) {
	count, position := 0, 0
	for part, err := range structure.Tables(pages) {
		if err != nil {
			return 0, err
		}
		if !part.Continues {
			first = count
		}
		if count++; part.Page == place.page {
			if position++; position > place.position {
				return first, nil
			}
		}
	}
	return 0, document.Errorf(document.CodeInvalidField, "table: page %d has %d table(s), which count from 0", place.page, position)
}
