package layout

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
)

// phrase is the pieces of a row that stand together, and so are in one cell.
type phrase struct {
	row
	x span // without its leader
	// first and end are the columns that it reaches, once those are known.
	first, end int
}

// tableLine is one row of text in a table. A row of the table may be several.
type tableLine struct {
	phrases []phrase // from the left
	y, size float64
	// ruled means that a rule runs across most of the table, between this line and the one above.
	ruled bool
}

func newPhrase(r row) phrase {
	text, _ := partition(r, func(p *piece) bool { return !onlyDots(p.text) })
	if len(text) == 0 {
		text = r
	}
	return phrase{row: r, x: xSpan(boxOf(text))}
}

func newTableLine(r row, phrases []phrase) tableLine {
	return tableLine{phrases: phrases, y: r.y(), size: document.Quantile(median, r, func(p *piece) (float64, float64) {
		return p.size, float64(p.letters + 1)
	})}
}

const dots = ".·•…"

func onlyDots(text string) bool { return text != "" && strings.Trim(text, dots+" ") == "" }

var (
	// These are looked for inside a piece, whose words may belong to several cells.
	innerLeader   = regexp.MustCompile(`(?:[` + dots + `] ?){3}`)
	amount        = regexp.MustCompile(`^[-−(]?\p{Sc}?\d+(?:[.,]\d+)+[)%]?$`)
	amountsInARow = regexp.MustCompile(`\d[.,]\d+[)%]? [-−(]?\p{Sc}?\d+[.,]\d`)

	placeholder = regexp.MustCompile(`^(?:[-–—−‒+*†‡#.…]{1,3}|(?i:n[./]?a\.?))$`)
	year        = regexp.MustCompile(`^(?:\pL+\.? ?)?(?:\d\d?,? )?(?:1[89]|20)\d\d(?:[-–/]\d{2,4})?\D{0,2}$`)
	typedRule   = regexp.MustCompile(`^[-=_—–─━+| ]*[-=_—─━]{4}[-=_—–─━+| ]*$`)
)

// isValue reports whether the text is a number, or a sign that stands for one.
func (p phrase) isValue() bool {
	letters, digits := 0, 0
	for _, q := range p.row {
		if !onlyDots(q.text) {
			letters, digits = letters+q.letters, digits+q.digits
		}
	}
	const maxPlaceholderLetters = 4
	return digits > 0 && maxLettersPerDigit*float64(digits) >= float64(letters) ||
		letters <= maxPlaceholderLetters && placeholder.MatchString(p.text())
}

func (p phrase) isYear() bool { return year.MatchString(p.text()) }
func (p phrase) bold() bool {
	return !slices.ContainsFunc(p.row, func(q *piece) bool { return !q.bold })
}
func (p phrase) wordy() bool { return slices.ContainsFunc(p.row, (*piece).wordy) }

func isTypedRule(r row) bool {
	return !slices.ContainsFunc(r, func(p *piece) bool { return p.digits > 0 || !typedRule.MatchString(p.text) })
}

// wordsOf cuts pieces into their words, where those are known.
func (a *arranger) wordsOf(pieces ...*piece) row {
	var words row
	for _, p := range pieces {
		line, n := a.lines[p.line], len(p.words)
		if p.words == nil && p.turn == 0 && document.JoinWords(line.Words) == strings.Join(strings.Fields(line.Text), " ") {
			n = len(line.Words)
		}
		if n < 2 {
			words = append(words, p)
			continue
		}
		for i := p.first; i < p.first+n; i++ {
			word := newPiece(p.line, partOf(line, i, i+1), a.frame)
			word.words, word.first = line.Words[i:i+1], i
			words = append(words, word)
		}
	}
	return words
}

// phrases parts a row at its wide gaps, rules and leaders.
func (a *arranger) phrases(r row) []phrase {
	var parts row
	for _, p := range r {
		if innerLeader.MatchString(p.text) || p.numeric() && amountsInARow.MatchString(p.text) {
			parts = append(parts, a.wordsOf(p)...)
		} else {
			parts = append(parts, p)
		}
	}
	leading := leaders(parts)
	var phrases []phrase
	start := 0
	for i := 1; i <= len(parts); i++ {
		if i == len(parts) || !leading[i] && (leading[i-1] || a.startsPhrase(parts, i)) {
			phrases, start = append(phrases, newPhrase(parts[start:i:i])), i
		}
	}
	sortBy(phrases, func(p phrase) float64 { return p.x.middle() })
	return phrases
}

func gapBetween(p, q *piece) float64 { return -xSpan(p.box).overlap(xSpan(q.box)) }

// leaders marks the runs of dots that lead on from some text. An engine may miss stretches of them.
func leaders(parts row) []bool {
	const minDots, maxFirstGapHeights, maxGapHeights, minLongDots = 4, 2, 2, 8
	leading := make([]bool, len(parts))
	for start := 1; start < len(parts); start++ {
		before := parts[start-1]
		n, near := len(before.text)-len(strings.TrimRight(before.text, ".")), true
		end := start
		for ; end < len(parts) && onlyDots(parts[end].text); end++ {
			n += len([]rune(strings.ReplaceAll(parts[end].text, " ", "")))
			near = near && gapBetween(parts[end-1], parts[end]) < maxGapHeights*before.size
		}
		// A row of ".." for missing values follows a number, or stands in columns.
		if end > start && (n >= minDots && near && !slices.ContainsFunc(parts[start:end], isMissingValue) ||
			n >= minLongDots && gapBetween(before, parts[start]) < maxFirstGapHeights*before.size && !isMissingValue(parts[start])) {
			for i := start; i < end; i++ {
				leading[i] = true
			}
		}
		start = end
	}
	return leading
}

func isMissingValue(p *piece) bool { return p.text == ".." || p.text == "..." && p.words == nil }

// startsPhrase reports whether part i is in another cell than the one before it.
func (a *arranger) startsPhrase(parts row, i int) bool {
	const minGapHeights, maxSuffixGapHeights, maxBulletGapHeights = 0.6, 1.2, 2
	p, q := parts[i-1], parts[i]
	gap := gapBetween(p, q) / min(p.size, q.size)
	switch between := (span{min(p.box[2], q.box[2]), max(p.box[0], q.box[0])}); {
	case len(a.rules.down.crossing(between.grow(toleranceHeights*p.size), q.y())) > 0:
		return true
	case isCurrencyPrefix(parts, i-1), isSpread(p, q) && gap < minGapHeights:
		return false
	case isCurrencyPrefix(parts, i) && p.numeric(), amount.MatchString(p.text) && amount.MatchString(q.text),
		strings.HasSuffix(p.text, "...."):
		return true
	case p.numeric() && (q.text == "%" || q.text == ")"):
		return gap > maxSuffixGapHeights
	case strings.ContainsAny(p.text, "•◦▪") && p.letters == 1 && q.letters > 1 && !q.numeric():
		return gap > maxBulletGapHeights
	default:
		return gap > minGapHeights
	}
}

// isSpread reports whether q is a deviation or a share in brackets after its number. Accounts put a loss in brackets, but further off.
func isSpread(p, q *piece) bool {
	return strings.HasPrefix(q.text, "(") && !strings.HasSuffix(p.text, ")")
}

// isCurrencyPrefix reports whether part i is the sign of the amount that follows, which accounts set far from it.
func isCurrencyPrefix(parts row, i int) bool {
	const maxSuffixGapHeights = 0.45
	sign, size := utf8.DecodeRuneInString(parts[i].text)
	if size != len(parts[i].text) || !unicode.Is(unicode.Sc, sign) || i+1 == len(parts) || !newPhrase(parts[i+1:i+2]).isValue() {
		return false
	}
	return i == 0 || !parts[i-1].numeric() || gapBetween(parts[i-1], parts[i]) > maxSuffixGapHeights*parts[i].size
}
