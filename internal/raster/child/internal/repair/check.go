package repair

import (
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"quire/internal/document/pdffile"
)

// checker finds the pages that would be drawn blank, in part, or as nonsense.
type checker struct {
	x         *index
	encrypted bool
	verdicts  map[int]bool // by object number: whether it and all that it needs survive
}

// whole reports whether everything that a value needs to be drawn is there.
func (c *checker) whole(value any, depth int) bool {
	switch v := value.(type) {
	case pdffile.Ref:
		verdict, known := c.verdicts[v.Number]
		if !known && depth < maxDepth {
			c.verdicts[v.Number] = true // for the time being, in case it refers to itself
			verdict = c.whole(c.x.resolve(v), depth+1)
			c.verdicts[v.Number] = verdict
		}
		return verdict
	case pdffile.Array:
		for _, item := range v {
			if !c.whole(item, depth) {
				return false
			}
		}
	case pdffile.Dict:
		for key, item := range v {
			switch key {
			case "/Parent", "/P", "/Length", "/Metadata", "/PieceInfo", "/OC", "/ToUnicode", "/CIDSet":
			default:
				if !c.whole(item, depth) {
					return false
				}
			}
		}
	}
	return value != nil
}

// loss says why a page cannot be read, or "".
func (c *checker) loss(number int) (string, error) {
	page := c.x.dict(pdffile.Ref{Number: number})
	switch {
	case page == nil:
		return "the page is missing from the damaged file", nil
	case page["/Contents"] == nil:
		return "", nil
	case !c.whole(page["/Contents"], 0):
		return "the page's content is missing from the damaged file", nil
	}
	if !c.encrypted && slices.ContainsFunc(c.streams(page["/Contents"]), c.corrupt) {
		return "the page's content is damaged", nil
	}
	resources, inherited := c.resources(page)
	if inherited && resources == nil || c.whole(resources, 0) {
		return "", nil
	}
	// Pages often share resources that they do not all use.
	use, err := c.usage(page["/Contents"])
	if errors.Is(err, ErrMemory) {
		return "", err
	}
	available := c.x.dict(resources)
	switch {
	case err != nil:
		return "what the page draws is missing from the damaged file", nil //nolint:nilerr // content that cannot be examined is a loss
	case !c.allWhole(available["/XObject"], use.objects):
		return "the page's image is missing from the damaged file", nil
	case !c.allWhole(available["/Font"], use.fonts) && !use.plain():
		return "the page's fonts are missing from the damaged file", nil
	default:
		return "", nil
	}
}

func (c *checker) streams(contents any) pdffile.Array {
	if streams, several := c.x.resolve(contents).(pdffile.Array); several {
		return streams
	}
	return pdffile.Array{contents}
}

func (c *checker) corrupt(stream any) bool {
	_, err := c.x.content(stream)
	return pdffile.IsCorrupt(err)
}

// resources finds a page's own or inherited resources. It reports false if an ancestor that may have had them is lost.
func (c *checker) resources(node pdffile.Dict) (value any, ok bool) {
	for range maxDepth {
		if node["/Resources"] != nil || node["/Parent"] == nil {
			return node["/Resources"], true
		}
		if node = c.x.dict(node["/Parent"]); node == nil {
			break
		}
	}
	return nil, false
}

func (c *checker) allWhole(category any, names map[pdffile.Name]bool) bool {
	entries := c.x.dict(category)
	for n := range names {
		if !c.whole(entries[n], 0) {
			return false
		}
	}
	return true
}

// usage is what a page's content calls for, and what the bytes of its strings are like.
type usage struct {
	objects, fonts         map[pdffile.Name]bool
	bytes, letters, vowels int
}

func (c *checker) usage(contents any) (*usage, error) {
	if c.encrypted {
		return nil, ErrOpaque
	}
	use := &usage{objects: map[pdffile.Name]bool{}, fonts: map[pdffile.Name]bool{}}
	for _, stream := range c.streams(contents) {
		data, err := c.x.content(stream)
		if err != nil {
			return nil, err
		}
		use.read(pdffile.LexBytes(data))
	}
	return use, nil
}

func (u *usage) read(l *pdffile.Lexer) {
	var last pdffile.Name
	for token := l.Token(); token != ""; token = l.Token() {
		switch {
		case token[0] == '/':
			last = pdffile.Name(token)
		case token == "Do":
			u.objects[last] = true
		case token == "Tf":
			u.fonts[last] = true
		case token[0] == '(':
			u.count(strings.TrimSuffix(token[1:], ")"))
		case token[0] == '<' && token != "<<":
			text, _ := hex.DecodeString(strings.Trim(token, "<>")) // it gives what comes before a fault
			u.count(string(text))
		}
	}
}

func (u *usage) count(text string) {
	u.bytes += len(text)
	for i := range len(text) {
		if c := text[i] | 0x20; 'a' <= c && c <= 'z' {
			u.letters++
			if strings.IndexByte("aeiou", c) >= 0 {
				u.vowels++
			}
		}
	}
}

// plain reports whether the strings are words in ASCII, which any font can show, and not
// numbers of glyphs in a lost one. Shuffled letters have a fifth of vowels, and words a third or more.
func (u *usage) plain() bool {
	return 2*u.letters > u.bytes && 10*u.vowels > 3*u.letters
}
