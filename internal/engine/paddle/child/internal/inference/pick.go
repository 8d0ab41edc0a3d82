package inference

import (
	"slices"
	"unicode"

	"quire/internal/engine/paddle/protocol"
)

// blank is the class that stands for no character.
const blank rune = 0

// foreignOdds multiplies the chance of a letter that the page's languages do not use.
// It settles doubts, and still lets a clear foreign name through.
const foreignOdds = 0.08

// guess is a class and its chance.
type guess struct {
	character rune
	chance    float32
}

// frame is what a recogniser makes of a few columns of its input.
type frame struct {
	// guesses are the likeliest classes, best first. Those not needed have no chance.
	guesses [4]guess
	// foreign is the chance that the ink is not upright print that the model reads, and script what it then is.
	foreign float32
	script  protocol.Script
	// inked means that there is any ink to name the script of.
	inked bool
}

func (f *frame) best() guess { return f.guesses[0] }

// space is the chance of a space.
func (f *frame) space() (chance float32) {
	for _, g := range f.guesses {
		if unicode.IsSpace(g.character) {
			chance += g.chance
		}
	}
	return chance
}

// classes is the outputs of a classifier.
type classes struct {
	runes []rune
	space int
	// prior is what each class's chance is multiplied by, for the expected letters.
	prior   []float32
	letters string
}

func newClasses(runes []rune) classes {
	return classes{runes: runes, space: slices.Index(runes, ' '), prior: slices.Repeat([]float32{1}, len(runes))}
}

// expect names the only letters beyond a to z that are expected, in either case. Empty expects any.
func (c *classes) expect(letters string) {
	if letters == c.letters {
		return
	}
	c.letters = letters
	expected := map[rune]bool{}
	for _, r := range letters {
		expected[r], expected[unicode.ToUpper(r)] = true, true
	}
	for class, r := range c.runes {
		if c.prior[class] = 1; letters != "" && r >= 'À' && unicode.IsLetter(r) && !expected[r] {
			c.prior[class] = foreignOdds
		}
	}
}

// pick turns the chances of one frame into guesses, and also returns the best one's chance
// before the others were weighed against it.
func (c *classes) pick(chances []float32) (frame, float32) {
	// Classes under the first are passed over. The search ends once all that it has not
	// come to are under the second, which in most frames is at the blank.
	const negligible, settled = 3e-4, 6e-4
	var f frame
	f.guesses[0] = guess{' ', chances[c.space]}
	unseen, total := 1-chances[c.space], float32(1)
	for i := 0; unseen > settled; i++ {
		if i = nextAbove(chances[:len(c.runes)], i, negligible); i == len(c.runes) {
			break
		}
		if i == c.space {
			continue
		}
		next := guess{c.runes[i], chances[i] * c.prior[i]}
		unseen, total = unseen-chances[i], total-chances[i]+next.chance
		for k, g := range f.guesses {
			if next.chance > g.chance {
				f.guesses[k], next = next, g
			}
		}
	}
	top := f.best().chance
	for k := range f.guesses {
		if f.guesses[k].chance /= total; k > 0 && f.guesses[k].chance < negligible {
			f.guesses[k] = guess{}
		}
	}
	return f, top
}

// nextAbove is the first index from i on whose chance reaches the floor, or the end. It is
// unrolled, and kept apart from all that would crowd its registers.
func nextAbove(chances []float32, i int, floor float32) int {
	for ; i+8 <= len(chances); i += 8 {
		s := (*[8]float32)(chances[i:])
		if s[0] >= floor || s[1] >= floor || s[2] >= floor || s[3] >= floor ||
			s[4] >= floor || s[5] >= floor || s[6] >= floor || s[7] >= floor {
			break
		}
	}
	for i < len(chances) && !(chances[i] >= floor) {
		i++
	}
	return i
}
