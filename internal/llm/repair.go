package llm

import (
	"strings"
	"unicode/utf8"
)

// repair gives back the characters that a server lost by decoding each token by itself. In a
// vocabulary such as Surya's an accented letter is several tokens, and each then becomes U+FFFD.
// spelt is the bytes of all the tokens, which come with their logprobs.
func repair(text string, spelt []byte) (repaired string, recovered int) {
	whole := string(spelt)
	if !strings.Contains(text, "\ufffd") || !utf8.ValidString(whole) || strings.Contains(whole, "\ufffd") {
		return text, 0
	}
	// The tokens may go on with an end-of-text mark.
	after, same := strings.CutPrefix(ascii(whole), ascii(text))
	if whole, ends := strings.CutSuffix(whole, after); same && ends {
		intact := strings.ReplaceAll(text, "\ufffd", "")
		return whole, utf8.RuneCountInString(whole) - utf8.RuneCountInString(intact)
	}
	return text, 0
}

func ascii(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			return -1
		}
		return r
	}, text)
}
