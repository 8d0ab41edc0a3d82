package paddle

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
	"quire/internal/engine/paddle/protocol"
)

// Latin, Cyrillic and Greek share many shapes, for each of which the recognisers have one class. Words keep
// those classes until the page is read, and each run of letters is then spelt in one alphabet.

// alphabet is a script whose letters may look like another's.
type alphabet struct {
	letters *unicode.RangeTable
	// fromShapes turns the shared classes into its own letters.
	fromShapes *strings.Replacer
}

var alphabets = [...]alphabet{
	newAlphabet(unicode.Latin, "", ""),
	newAlphabet(unicode.Cyrillic, "ABEKMHOPCTXIJSaeopcyxijs", "АВЕКМНОРСТХІЈЅаеорсухіјѕ"),
	newAlphabet(unicode.Greek, "ABEZHIKMNOPTYXoГПФЇµ", "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧοΓΠΦΪμ"),
}

func newAlphabet(letters *unicode.RangeTable, shapes, own string) alphabet {
	var pairs []string
	for i, shape := range []rune(shapes) {
		pairs = append(pairs, string(shape), string([]rune(own)[i]))
	}
	return alphabet{letters, strings.NewReplacer(pairs...)}
}

// spelt is a run of letters in each alphabet that has all of them, and empty for the others.
type spelt [len(alphabets)]string

// microUnit matches such as µM and µA. No Greek word has a capital after a small letter.
var microUnit = regexp.MustCompile(`^[μµ]([A-Z][a-z]?)$`)

// spell gives a run that no alphabet has all of to the one that has most.
func spell(run string) (all spelt) {
	if unit := microUnit.FindStringSubmatch(run); unit != nil {
		return spelt{"µ" + unit[1]}
	}
	var lacking [len(alphabets)]int
	for i, a := range alphabets {
		all[i] = a.fromShapes.Replace(run)
		for _, c := range all[i] {
			if !unicode.Is(a.letters, c) && c != 'µ' {
				lacking[i]++
			}
		}
	}
	fewest := slices.Min(lacking[:])
	for i := range all {
		if lacking[i] > fewest {
			all[i] = ""
		}
	}
	return all
}

// only is the one alphabet that can spell the run, or -1.
func (s spelt) only() int {
	isSpelt := func(text string) bool { return text != "" }
	if first := slices.IndexFunc(s[:], isSpelt); !slices.ContainsFunc(s[first+1:], isSpelt) {
		return first
	}
	return -1
}

func (l line) hasCyrillicOrGreek() bool {
	return slices.ContainsFunc(l.Words, func(w protocol.Word) bool { return strings.ContainsFunc(w.Text, protocol.IsCyrillicOrGreek) })
}

// letterRun is a run of letters in a line's word.
type letterRun struct {
	word     *protocol.Word
	from, to int
	spelt
}

func (l line) letterRuns() (runs []letterRun) {
	for i := range l.Words {
		w, at := &l.Words[i], 0
		for _, run := range letterRuns(w.Text) {
			at += strings.Index(w.Text[at:], run)
			runs, at = append(runs, letterRun{w, at, at + len(run), spell(run)}), at+len(run)
		}
	}
	return runs
}

// settleAlphabets spells each run of letters in one alphabet. Where several could, the neighbouring
// words, the rest of the page and the word lists decide.
func (d *decoder) settleAlphabets(lines []line) {
	if !slices.ContainsFunc(lines, line.hasCyrillicOrGreek) {
		return
	}
	const pageWeight = 0.3 // beside 1 for each neighbour
	var onPage [len(alphabets)]float64
	runs, total := make([][]letterRun, len(lines)), 1.0
	for i, l := range lines {
		runs[i] = l.letterRuns()
		for _, run := range runs[i] {
			if only := run.only(); only >= 0 {
				onPage[only], total = onPage[only]+1, total+1
			}
		}
	}
	for i := range onPage {
		onPage[i] *= pageWeight / total
	}
	for _, ofLine := range runs {
		// From the end, so that the offsets of a word's earlier runs still hold.
		for i, run := range slices.Backward(ofLine) {
			weights := onPage
			for _, step := range []int{-1, 1} {
				if neighbour := nearestSettled(ofLine, i, step); neighbour >= 0 {
					weights[neighbour]++
				}
			}
			run.word.Text = run.word.Text[:run.from] + d.likeliest(run, weights) + run.word.Text[run.to:]
		}
	}
}

// nearestSettled is the alphabet of the next run, in one direction, that only one can spell, or -1.
func nearestSettled(runs []letterRun, i, step int) int {
	for i += step; 0 <= i && i < len(runs); i += step {
		if only := runs[i].only(); only >= 0 {
			return only
		}
	}
	return -1
}

// likeliest picks among a run's spellings. A nil decoder goes by the weights alone.
func (d *decoder) likeliest(run letterRun, weights [len(alphabets)]float64) (best string) {
	// Codes, addresses and Roman numerals are in Latin letters in any language.
	if latin := run.spelt[0]; latin != "" && (isLiteral(run.word.Text) && !strings.ContainsFunc(run.word.Text, protocol.IsCyrillicOrGreek) ||
		len(latin) > 1 && strings.Trim(latin, "IX") == "") {
		return latin
	}
	most := -1.0
	for i, text := range run.spelt {
		if text != "" && d != nil {
			weights[i] *= d.mix.Chance(text, true)
		}
		if text != "" && weights[i] > most {
			best, most = text, weights[i]
		}
	}
	return best
}

// readScrapsAsLatin reads again the Cyrillic and Greek of a Latin page that has no whole word of either. A blurred "no" is a good "по".
func (r *reader) readScrapsAsLatin(ctx context.Context, lines []line) error {
	const wholeLetters, sureChance, minLatinWords = 4, 0.8, 3
	isCyrillic := func(c rune) bool { return unicode.Is(unicode.Cyrillic, c) }
	var scraps []int
	latin := 0
	for i, l := range lines {
		for _, w := range l.Words {
			whole := w.Sure >= sureChance && document.CountLetters(w.Text) >= wholeLetters
			switch foreign := strings.ContainsFunc(w.Text, protocol.IsCyrillicOrGreek); {
			case foreign && whole && isInOneAlphabet(w.Text):
				return nil
			case strings.ContainsFunc(w.Text, isCyrillic), foreign && document.CountLetters(w.Text) >= wholeLetters: // a lone α is a symbol
				scraps = slices.Compact(append(scraps, i))
			case whole && strings.ContainsFunc(w.Text, unicode.IsLower):
				latin++
			}
		}
	}
	if latin < minLatinWords {
		return nil
	}
	for i, l := range lines {
		lines[i].latinOnly = !l.hasCyrillicOrGreek()
	}
	asked := make([]protocol.Line, len(scraps))
	for k, i := range scraps {
		asked[k] = protocol.Line{Quad: lines[i].quad, Pitch: r.pitch, LatinOnly: true}
		delete(r.known, readingKey{protocol.Builtin, lines[i].quad})
	}
	again, err := r.readEach(ctx, protocol.Builtin, asked)
	for k, l := range again {
		l.latinOnly = true
		lines[scraps[k]] = l
	}
	return err
}

// isInOneAlphabet reports whether Cyrillic or Greek has all of a word's letters.
func isInOneAlphabet(word string) bool {
	return slices.ContainsFunc(alphabets[1:], func(a alphabet) bool {
		return !strings.ContainsFunc(a.fromShapes.Replace(word), func(c rune) bool { return unicode.IsLetter(c) && !unicode.Is(a.letters, c) })
	})
}
