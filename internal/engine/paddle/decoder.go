package paddle

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/engine/paddle/protocol"
	"quire/internal/engine/paddle/wordlist"
)

const (
	// listWeight is how far a word's chance in its language counts beside its chance by the pixels.
	listWeight = 0.42
	// letterBonus gives back some of what each letter costs, or short words would always win.
	letterBonus = 1.5
	// The logs of what it costs for a word to change case inside, or to have a digit or a sign there.
	oddCase, oddSign = -6.0, -7.0
	// capital is the log of what a capital costs. Some, such as C and S, differ from their small letters only in size.
	capital = -1.0
	// pageShare is the share of a page's words that are expected to stand elsewhere on it.
	pageShare = 0.2
	// clearName is the chance from which a word with a capital stays as it was read.
	clearName = 0.97
)

// decoder chooses among the spellings that the models offer for each word, by the word lists of
// the page's languages and by the page's other words. It never brings in a spelling of its own.
type decoder struct {
	mix wordlist.Mix
	// onPage is how often each word, in lower case, stands on the page, and words their sum.
	onPage map[string]float64
	words  float64
	// mixed means that the page has Cyrillic or Greek, so that a run of letters may stand for several spellings.
	mixed bool
	// chances remembers the lists' answers.
	chances map[string]float64
}

// newDecoder learns a page's languages and words from a first reading. It is nil if there is no list for them.
func newDecoder(lines []line, languages []string) *decoder {
	const sure = 0.7
	d := &decoder{onPage: map[string]float64{}, chances: map[string]float64{}, mixed: slices.ContainsFunc(lines, line.hasCyrillicOrGreek)}
	var sample []string
	for _, l := range lines {
		for _, w := range l.Words {
			for _, run := range letterRuns(w.Spellings[0].Text) {
				chance := float64(w.Spellings[0].Chance)
				d.onPage[strings.ToLower(run)] += chance
				if d.words += chance; chance >= sure && len(run) > 1 && len(d.spellings(run)) == 1 {
					sample = append(sample, d.spellings(run)[0])
				}
			}
		}
	}
	if d.mix = wordlist.Identify(sample, languages); len(d.mix.Languages()) == 0 {
		return nil
	}
	return d
}

func letterRuns(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) })
}

// decode gives each word of the lines its likeliest spelling, and the chance that this is right.
// A nil decoder goes by the pixels alone.
func (d *decoder) decode(lines []line) {
	for _, l := range lines {
		for i := range l.Words {
			d.choose(&l.Words[i])
		}
	}
}

func (d *decoder) choose(w *protocol.Word) {
	first := w.Spellings[0]
	w.Text, w.Sure = first.Text, first.Chance
	if d == nil || len(w.Spellings) == 1 || isFixed(first) {
		return
	}
	var total, most, rest float64 = 0, 0, 1
	least := math.Inf(1)
	for _, s := range w.Spellings {
		fit := d.fit(s.Text, first)
		if s != first && isLiteral(s.Text) { // no list makes a number or a code either
			fit = min(fit, d.fit(first.Text, first))
		}
		weight := float64(s.Chance) * fit
		if weight > most {
			w.Text, most = s.Text, weight
		}
		total, rest, least = total+weight, rest-float64(s.Chance), min(least, fit)
	}
	// The spellings that were not passed on are taken to be no better than the worst that was.
	w.Sure = float32(most / (total + max(0, rest)*least))
}

// isFixed reports whether a word's best reading has to stay: a number, a code, an address or a clearly printed name.
func isFixed(s protocol.Spelling) bool {
	runs := letterRuns(s.Text)
	if len(runs) == 0 || isLiteral(s.Text) || strings.ContainsFunc(s.Text, isSquare) {
		return true
	}
	initial, _ := utf8.DecodeRuneInString(runs[0])
	return unicode.IsUpper(initial) && float64(s.Chance) >= clearName
}

// isLiteral reports whether a word is a number, a code or an address. One digit among several small letters is none.
func isLiteral(text string) bool {
	var digits, small int
	for _, c := range text {
		if unicode.IsDigit(c) {
			digits++
		} else if unicode.IsLower(c) {
			small++
		}
	}
	if digits > 1 || digits == 1 && small < 3 {
		return true
	}
	for _, sign := range []string{"@", "://", "www.", "_", "\\", "<", ">", "=", "{", "}"} {
		if strings.Contains(text, sign) {
			return true
		}
	}
	// A host's or a file's name: small letters on both sides of a full stop.
	before, after, _ := strings.Cut(strings.TrimRight(text, ".,;:"), ".")
	initial, _ := utf8.DecodeRuneInString(after)
	return len(before) > 1 && len(after) > 1 && unicode.IsLower(initial) && len(after) <= 4 || strings.Count(text, "/") > 1
}

// fit is what the language multiplies a spelling's chance by. The word's own first reading does not count as another use of it.
func (d *decoder) fit(text string, own protocol.Spelling) float64 {
	runs, sum := letterRuns(text), 0.0
	for i, run := range runs {
		// A word that ends in a hyphen is most often broken at the end of a line.
		whole := i < len(runs)-1 || !strings.HasSuffix(text, "-")
		elsewhere := d.onPage[strings.ToLower(run)]
		for _, ownRun := range letterRuns(own.Text) {
			if strings.EqualFold(run, ownRun) {
				elsewhere -= float64(own.Chance)
			}
		}
		const fewestWords = 200
		sum += math.Log(d.chance(run, whole) + pageShare*max(0, elsewhere-0.3)/max(d.words, fewestWords) + 1e-60)
		sum += letterBonus * float64(utf8.RuneCountInString(run))
		if _, size := utf8.DecodeRuneInString(run); run != strings.ToUpper(run) && run[size:] != strings.ToLower(run[size:]) {
			sum += oddCase
		} else if run != strings.ToLower(run) {
			sum += capital
		}
	}
	for _, c := range strings.TrimFunc(text, unicode.IsPunct) {
		if !unicode.IsLetter(c) && !strings.ContainsRune("'’-", c) {
			sum += oddSign
		}
	}
	if len(runs) == 0 {
		sum += oddSign
	}
	return math.Exp(listWeight * sum)
}

func (d *decoder) chance(run string, whole bool) float64 {
	chance, known := d.chances[run]
	if known && whole {
		return chance
	}
	chance = 0
	for _, text := range d.spellings(run) {
		chance = max(chance, d.mix.Chance(text, whole))
	}
	if whole {
		d.chances[run] = chance
	}
	return chance
}

// spellings are what a run of the recogniser's classes may stand for.
func (d *decoder) spellings(run string) []string {
	if !d.mixed {
		return []string{run}
	}
	all := spell(run)
	return slices.DeleteFunc(all[:], func(text string) bool { return text == "" })
}

// support is the log of how well the pixels and the language together bear some words out.
func (d *decoder) support(words []protocol.Word) (sum float64) {
	for _, w := range words {
		total := 0.0
		for _, s := range w.Spellings {
			if d == nil || isLiteral(w.Spellings[0].Text) {
				total = max(total, float64(s.Chance))
			} else {
				total += float64(s.Chance) * d.fit(s.Text, w.Spellings[0])
			}
		}
		sum += math.Log(total + 1e-60)
	}
	return sum
}

// isStrange reports whether a word has a run of small letters that neither the lists nor the page know.
func (d *decoder) isStrange(w protocol.Word) bool {
	if d == nil || isLiteral(w.Text) || strings.HasSuffix(w.Text, "-") {
		return false
	}
	for _, run := range letterRuns(w.Text) {
		if !slices.ContainsFunc(d.spellings(run), d.mix.Lists) && d.onPage[strings.ToLower(run)] < 1.5 {
			return true
		}
	}
	return false
}
