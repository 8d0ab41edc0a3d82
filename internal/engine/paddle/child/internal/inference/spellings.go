package inference

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"quire/internal/engine/paddle/protocol"
)

const (
	// beamWidth is how many spellings are followed through a word's frames, and mostSpellings how many are passed on.
	beamWidth, mostSpellings = 24, 16
	// leastOdds is how likely a spelling has to be, beside the best, to be followed.
	leastOdds = 1e-4
)

// prefix is the start of a spelling: its last character, and the index of the prefix before that.
type prefix struct {
	character rune
	parent    int32
}

// path is a prefix in the beam, with its chance of having ended in a blank, and in its last character.
type path struct {
	prefix
	// index is the prefix's own, or -1 until it has outlived a frame.
	index        int32
	blank, ended float32
}

func (p path) chance() float32 { return p.blank + p.ended }

// search finds the likeliest spellings of words, by CTC's prefix beam search. It keeps its room from word to word.
type search struct {
	prefixes   []prefix
	beam, next []path
}

// spellings lists what a word's frames may spell, likeliest first. A space counts as a blank.
func (s *search) spellings(frames []frame) []protocol.Spelling {
	root := prefix{parent: -1}
	s.prefixes, s.beam = append(s.prefixes[:0], root), append(s.beam[:0], path{prefix: root, blank: 1})
	for i := range frames {
		s.step(&frames[i])
	}
	var found []protocol.Spelling
	for _, p := range s.beam[:min(len(s.beam), mostSpellings)] {
		var characters []rune
		for at := p.index; at > 0; at = s.prefixes[at].parent {
			characters = append(characters, s.prefixes[at].character)
		}
		if slices.Reverse(characters); len(characters) > 0 {
			found = append(found, protocol.Spelling{Text: plain(characters), Chance: min(1, p.chance())})
		}
	}
	return found
}

func (s *search) step(f *frame) {
	// Every path may stay as it is, so those come first, in the beam's order.
	s.next = s.next[:0]
	for _, p := range s.beam {
		s.next = append(s.next, path{prefix: p.prefix, index: p.index})
	}
	for _, g := range f.guesses {
		if g.chance == 0 {
			break
		}
		silent := g.character == blank || unicode.IsSpace(g.character)
		for i, p := range s.beam {
			switch {
			case silent:
				s.next[i].blank += p.chance() * g.chance
			case g.character == p.character:
				s.next[i].ended += p.ended * g.chance
				s.extend(prefix{g.character, p.index}, p.blank*g.chance)
			default:
				s.extend(prefix{g.character, p.index}, p.chance()*g.chance)
			}
		}
	}
	slices.SortStableFunc(s.next, func(a, b path) int { return cmp.Compare(b.chance(), a.chance()) })
	s.beam = s.beam[:0]
	for _, p := range s.next[:min(len(s.next), beamWidth)] {
		if p.chance() < leastOdds*s.next[0].chance() {
			break
		}
		if p.index < 0 {
			if p.index = int32(slices.Index(s.prefixes, p.prefix)); p.index < 0 {
				p.index, s.prefixes = int32(len(s.prefixes)), append(s.prefixes, p.prefix)
			}
		}
		s.beam = append(s.beam, p)
	}
}

// extend adds to the chance of a longer prefix, which the beam may hold already.
func (s *search) extend(longer prefix, chance float32) {
	for i := range s.beam {
		if s.next[i].prefix == longer {
			s.next[i].ended += chance
			return
		}
	}
	s.next = append(s.next, path{prefix: longer, index: -1, ended: chance})
}

// poolSigns makes one of the spellings that differ only in the shape of a quotation mark or a dash.
// In doubt it has the plain one, which is what people search for.
func poolSigns(spellings []protocol.Spelling) (pooled []protocol.Spelling) {
	const plainOdds = 0.15
	var keys []string
	for _, s := range spellings {
		key := protocol.PlainSigns(s.Text)
		i := slices.Index(keys, key)
		if i < 0 {
			keys, pooled = append(keys, key), append(pooled, s)
			continue
		}
		if s.Text == key && s.Chance > plainOdds*pooled[i].Chance {
			pooled[i].Text = key
		}
		pooled[i].Chance += s.Chance
	}
	return pooled
}

// favourNumbers reorders a word's spellings for what CTC, whose frames guess each for itself, is slow
// to learn: a letter that looks like a digit seldom stands among nothing but digits.
func favourNumbers(spellings []protocol.Spelling) {
	const smallOdds, capitalOdds = 0.05, 0.2
	var before, after float32
	for i, s := range spellings {
		odds, digits := float32(1), false
		for _, c := range s.Text {
			switch {
			case unicode.IsDigit(c):
				digits = true
			case c == 'o' || c == 'l':
				odds *= smallOdds
			case c == 'O' || c == 'I':
				odds *= capitalOdds
			case unicode.IsLetter(c):
				odds = 0
			}
		}
		if before += s.Chance; digits && odds > 0 {
			spellings[i].Chance *= odds
		}
		after += spellings[i].Chance
	}
	for i := range spellings {
		spellings[i].Chance *= before / after
	}
	slices.SortStableFunc(spellings, func(a, b protocol.Spelling) int { return cmp.Compare(b.Chance, a.Chance) })
}

// plain spells as people type. PP-OCRv6 has signs for ℃, Ⅻ and the like, which no search would find.
func plain(characters []rune) string {
	var text strings.Builder
	for _, c := range characters {
		if 'Ⅰ' <= c && c <= 'ⅿ' || c == '℃' || c == '℉' || c == 'Ĳ' || c == 'ĳ' {
			text.WriteString(norm.NFKC.String(string(c)))
		} else if c == '☒' { // a cross in a box means what a tick does
			text.WriteRune('☑')
		} else {
			text.WriteRune(c)
		}
	}
	// A model may see both the sign and a half of it.
	return strings.ReplaceAll(strings.ReplaceAll(text.String(), "°°C", "°C"), "°CC", "°C")
}
