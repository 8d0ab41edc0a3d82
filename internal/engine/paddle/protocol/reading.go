package protocol

import (
	"strings"
	"unicode"
)

// Reading is one model's reading of one line.
type Reading struct {
	Words []Word
	// Missed is the share of the line's strokes that no character accounts for. A model
	// passes over what its alphabet lacks, often without a doubt.
	Missed float32
	// Unread are the stretches that the words do not stand for.
	Unread []Stretch
	// Contrast is how far the ink is from the paper, in grey levels.
	Contrast uint8
	// Scripts is the share of the line's ink in each script. Only the built-in recogniser tells them apart.
	Scripts ScriptShares
	// Pitch is the mean step from one letter of a word to the next, in line heights, or 0 if there are too few.
	Pitch float32
}

// Stretch is a part of a line, between two shares of its length.
type Stretch struct {
	From, To float32
	// Script is Latin for strokes that were passed over, and else one that the model only names.
	Script Script
}

// Word is a run of characters between spaces.
type Word struct {
	Text string
	// From and To are its ends, as shares of the quad's length.
	From float32
	To   float32
	// Conf is the mean chance of its characters, and Sure the chance that all are right.
	Conf float32
	Sure float32
	// Spaced is the chance that a space parts it from the word before. The engine joins the two if that is low.
	Spaced float32
	// Foreign is the chance that it is not upright print in a script that the model reads.
	Foreign float32
	// SkipsDigit means that its ink has room for a digit more, and Struck that a line runs through it.
	SkipsDigit, Struck bool
	// Spellings are what it may be, likeliest first. Their chances rest on the pixels alone.
	Spellings []Spelling
}

// Spelling is one way to read a word.
type Spelling struct {
	Text   string
	Chance float32
}

// Script is a kind of writing.
type Script uint8

// The scripts, in the order of the built-in recogniser's outputs.
const (
	Latin    Script = iota // or another that was read
	Inverted               // such print that stands on its head
	Cyrillic
	Greek
	Han
	Kana
	Hangul
	Arabic
	Hebrew
	Indic
	Thai
	OtherScript
	ScriptCount
)

func (s Script) String() string {
	return [ScriptCount]string{
		"latin", "inverted", "cyrillic", "greek", "han", "kana", "hangul", "arabic", "hebrew", "indic", "thai", "other",
	}[s]
}

// ScriptShares has a share for each script.
type ScriptShares [ScriptCount]float32

// Foreign is the share that is not Latin, either way up.
func (s ScriptShares) Foreign() (share float32) {
	for _, part := range s[Cyrillic:] {
		share += part
	}
	return share
}

// CJK is the share that is Chinese or Japanese.
func (s ScriptShares) CJK() float32 { return s[Han] + s[Kana] }

// MostForeign is the script other than Latin that has the largest share.
func (s ScriptShares) MostForeign() Script {
	most := Cyrillic
	for script := most; script < ScriptCount; script++ {
		if s[script] > s[most] {
			most = script
		}
	}
	return most
}

// IsCyrillicOrGreek reports whether a character is of the scripts that the second built-in recogniser is for.
func IsCyrillicOrGreek(c rune) bool {
	return c >= 'Ά' && unicode.In(c, unicode.Cyrillic, unicode.Greek)
}

// PlainSigns is a text with the quotation marks and dashes of a typewriter. The others differ
// from those by a pixel or two, so spellings that are the same in this form count as one.
func PlainSigns(text string) string {
	return plainSigns.Replace(text)
}

var plainSigns = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`, "„", `"`, "–", "-", "—", "-", "‚", ",", "‹", "<", "›", ">")
