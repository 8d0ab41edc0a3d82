package integrity

import (
	"bytes"
	"strings"

	"quire/internal/document/pdffile"
)

const (
	longestName = 128
	// A few stray bytes are a careless program's. More are data that has been overwritten.
	mostStrayBytes, longestPadding = 16, 64
	// mostDrawn bounds the names that are kept of one stream.
	mostDrawn = 50_000
)

// known is the keywords of content.
var known = setOf(`b B b* B* BDC BI BMC BT BX c cm CS cs d d0 d1 Do DP EI EMC ET EX f F f* G g gs h i ID j J
	K k l m M MP n q Q re RG rg ri s S SC sc SCN scn sh T* Tc Td TD Tf Tj TJ TL Tm Tr Ts Tw Tz v w W W* y ' " true false null`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

type state int

const (
	between state = iota
	inComment
	inString
	inEscape
	afterAngle
	inHex
)

// scanner follows the syntax of content as it is decoded, and holds none of it.
type scanner struct {
	// strict means that the data's checksum is wrong, so that any fault in the syntax is damage.
	strict bool
	// blind means that the syntax cannot be judged, as after an inline image, whose length only its codec knows.
	blind bool
	// drawn and order have the names of the forms and images that the content draws.
	drawn map[pdffile.Name]bool
	order []pdffile.Name

	state      state
	brackets   int // that are open in a string
	word, name []byte
	operands   bool // are waiting for their operator
	inText     bool

	unknown, wiped bool
	stray, zeros   int
}

// damaged reports whether the content has ended in the middle of something, or holds what is no content.
func (s *scanner) damaged() bool {
	cut := s.state != between || s.operands
	return !s.blind && (cut || s.wiped || s.stray > mostStrayBytes || s.strict && s.unknown)
}

// endStream takes zeros at the end of a stream for padding, unless they interrupt text.
func (s *scanner) endStream() {
	s.scan([]byte("\n"))
	s.wiped, s.zeros = s.wiped || s.inText && s.zeros > longestPadding, 0
}

func (s *scanner) Write(data []byte) (int, error) {
	s.scan(data)
	return len(data), nil
}

func (s *scanner) scan(data []byte) {
	for _, c := range data {
		switch s.state {
		case between:
			s.plain(c)
		case inComment:
			if c == '\n' || c == '\r' {
				s.state = between
			}
		case inString:
			s.quoted(c)
		case inEscape:
			s.state = inString
		case afterAngle, inHex:
			if c == '>' || c == '<' && s.state == afterAngle {
				s.state = between
			} else {
				s.state = inHex
			}
		}
	}
}

func (s *scanner) quoted(c byte) {
	switch c {
	case '\\':
		s.state = inEscape
	case '(':
		s.brackets++
	case ')':
		if s.brackets--; s.brackets == 0 {
			s.state = between
		}
	}
}

func (s *scanner) plain(c byte) {
	switch c {
	case 0:
		s.zeros++
		fallthrough
	case ' ', '\n', '\r', '\t', '\f':
		s.endWord()
		return
	case '%':
		s.endWord()
		s.state = inComment
	case '(':
		s.endWord()
		s.state, s.brackets, s.operands = inString, 1, true
	case '<':
		s.endWord()
		s.state, s.operands = afterAngle, true
	case '[':
		s.endWord()
		s.operands = true
	case ']', '>', ')', '{', '}':
		s.endWord()
	case '/':
		s.endWord()
		s.word = append(s.word, c)
	default:
		if len(s.word) < longestName {
			s.word = append(s.word, c)
		}
		if (c < ' ' || c > '~') && s.word[0] != '/' {
			s.stray++
		}
	}
	s.wiped, s.zeros = s.wiped || s.zeros > longestPadding, 0
}

func (s *scanner) endWord() {
	word := s.word
	switch s.word = s.word[:0]; {
	case len(word) == 0:
	case word[0] == '/':
		s.name, s.operands = append(s.name[:0], word...), true
	case '0' <= word[0] && word[0] <= '9' || word[0] == '-' || word[0] == '.' || word[0] == '+':
		s.operands = true
		s.unknown = s.unknown || bytes.ContainsFunc(word, func(r rune) bool { return r > '9' })
	default:
		s.operator(word)
	}
}

func (s *scanner) operator(word []byte) {
	switch string(word) {
	case "BT", "ET":
		s.inText = word[0] == 'B'
	case "ID":
		s.blind = true
	case "Do":
		if name := pdffile.Name(s.name); !s.drawn[name] && len(s.order) < mostDrawn {
			s.drawn[name], s.order = true, append(s.order, name)
		}
	}
	if known[string(word)] {
		s.operands = false
	} else {
		s.unknown = true
	}
}
