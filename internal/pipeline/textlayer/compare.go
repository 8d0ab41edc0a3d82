package textlayer

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

const (
	// A recogniser gets nearly all of a clean render right, and a wrong map next to none.
	// What lies between is odd typefaces and formulae, which OCR would only make worse.
	leastAgreement = 0.6
	// sureConf is a reading that is no guess at a script that the recogniser lacks.
	sureConf = 0.95
)

// agrees reports whether what was seen in a font's samples matches what they claim.
func agrees(font protocol.Font, seen []document.Line) bool {
	var claimed, matched, blank, sure, foreign int
	for i, sample := range font.Samples {
		claim, reading := normalise(sample.Text), normalise(seen[i].Text)
		claimed, matched = claimed+len(claim), matched+commonLength(claim, reading)
		foreign += count(claim, func(r rune) bool { return r > unicode.MaxLatin1 && !unicode.Is(unicode.Latin, r) })
		if len(reading) == 0 {
			blank++
		}
		// Capitals prove little: Greek and Cyrillic ones pass for Latin.
		if seen[i].Conf >= sureConf &&
			(count([]rune(seen[i].Text), unicode.IsLower) >= 5 || strings.ContainsFunc(sample.Text, document.Unspaced)) {
			sure++
		}
	}
	switch {
	case float64(matched) >= leastAgreement*float64(claimed):
		return true
	case blank == len(seen) && !font.Embedded && foreign > 0:
		return true // the server has no font to draw it with, and the text is all there is
	case 2*foreign > claimed, 4*foreign > claimed && float64(matched) >= leastAgreement*float64(claimed-foreign):
		return sure < len(seen) // the recogniser may not know the script, unless it plainly sees another
	default:
		return false
	}
}

func count(text []rune, is func(rune) bool) (n int) {
	for _, r := range text {
		if is(r) {
			n++
		}
	}
	return n
}

// normalise drops the differences that a recogniser makes on correct text.
func normalise(text string) []rune {
	return []rune(strings.Map(func(r rune) rune {
		switch r = unicode.ToLower(r); {
		case unicode.IsSpace(r) || unicode.Is(unicode.Mn, r):
			return -1
		case strings.ContainsRune("1i|", r):
			return 'l'
		case r == '0':
			return 'o'
		case unicode.Is(unicode.Dash, r):
			return '-'
		case unicode.Is(unicode.Quotation_Mark, r):
			return '\''
		default:
			return r
		}
	}, norm.NFKD.String(text)))
}

// commonLength is the length of the longest subsequence that two texts share.
func commonLength(a, b []rune) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		diagonal := 0
		for j, y := range b {
			longest := max(row[j], row[j+1])
			if x == y {
				longest = diagonal + 1
			}
			diagonal, row[j+1] = row[j+1], longest
		}
	}
	return row[len(b)]
}

// plainNumbers reports whether a page with nothing to check has only digits, such as its
// number. A wrong map does not come out as those.
func plainNumbers(lines []document.Line) bool {
	return !slices.ContainsFunc(lines, func(line document.Line) bool {
		return strings.Trim(line.Text, "0123456789 .,-/") != ""
	})
}
