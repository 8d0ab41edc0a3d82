package pdffile

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A value is one of these, a Ref, an int64 that is not negative, or nil for one that is damaged.
type (
	// Dict is a dictionary.
	Dict map[Name]any
	// Array is a list of values.
	Array []any
	// Name is a name as it is written, with its slash.
	Name string
	// Literal is any other token as it is written: a string, a real number or a keyword.
	Literal string
)

// The keywords that are values.
const (
	True Literal = "true"
	Null Literal = "null"
)

// One value cannot nest deeper or have more parts than this, so its memory is bounded.
const maxDepth, maxParts, maxToken = 64, 200_000, 1 << 20

// Lexer reads PDF syntax from any offset in a file, through a small window.
type Lexer struct {
	// Pos is where the next token is looked for.
	Pos    int64
	src    *io.SectionReader
	window []byte
	start  int64 // of the window
	parts  int
	cut    bool // a token of the last value was too long
	// Highest is the highest object number that has been referred to.
	Highest int
}

// NewLexer reads a file from its start.
func NewLexer(src *io.SectionReader) *Lexer {
	return &Lexer{src: src, window: make([]byte, 0, min(8<<10, src.Size()))}
}

// LexBytes reads data that is in memory.
func LexBytes(data []byte) *Lexer {
	return &Lexer{src: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), window: slices.Clip(data)}
}

// Peek is the bytes from at on: least of them or more, unless the file ends first.
func (l *Lexer) Peek(at int64, least int) []byte {
	if at < 0 || at >= l.src.Size() {
		return nil
	}
	if at < l.start || min(at+int64(least), l.src.Size()) > l.start+int64(len(l.window)) {
		if least > cap(l.window) {
			l.window = make([]byte, 0, least)
		}
		n, _ := l.src.ReadAt(l.window[:cap(l.window)], at) // what cannot be read is not there
		l.window, l.start = l.window[:n], at
	}
	return l.window[at-l.start:]
}

// Has reports whether text comes at an offset.
func (l *Lexer) Has(at int64, text string) bool {
	return bytes.HasPrefix(l.Peek(at, len(text)), []byte(text))
}

// Find is the first offset of text that starts in [from, to), or -1.
func (l *Lexer) Find(text string, from, to int64) int64 {
	for from < to {
		window := l.Peek(from, 2*len(text))
		window = window[:min(int64(len(window)), to-from+int64(len(text))-1)]
		if i := bytes.Index(window, []byte(text)); i >= 0 {
			return from + int64(i)
		}
		if len(window) < len(text) {
			break
		}
		from += int64(len(window) - len(text) + 1)
	}
	return -1
}

// Tail is the end of a file, up to length bytes.
func Tail(src *io.SectionReader, length int64) []byte {
	end := make([]byte, min(length, src.Size()))
	n, _ := src.ReadAt(end, src.Size()-int64(len(end))) // what cannot be read is not there
	return end[:n]
}

// IsSpace reports whether a byte separates tokens.
func IsSpace(c byte) bool {
	return c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == '\f' || c == 0
}

func isRegular(c byte) bool { return !IsSpace(c) && strings.IndexByte("()<>[]{}/%", c) < 0 }

// SkipWhile moves past the bytes that pass a test.
func (l *Lexer) SkipWhile(is func(byte) bool) {
	for window := l.Peek(l.Pos, 1); len(window) > 0; window = l.Peek(l.Pos, 1) {
		for _, c := range window {
			if !is(c) {
				return
			}
			l.Pos++
		}
	}
}

// Token is the next token, cut to maxToken bytes, or "" at the end.
func (l *Lexer) Token() string {
	for l.SkipWhile(IsSpace); l.Has(l.Pos, "%"); l.SkipWhile(IsSpace) {
		l.SkipWhile(func(c byte) bool { return c != '\n' && c != '\r' })
	}
	start, head := l.Pos, l.Peek(l.Pos, 2)
	if len(head) == 0 {
		return ""
	}
	l.Pos++
	switch c := head[0]; {
	case (c == '<' || c == '>') && len(head) > 1 && head[1] == c:
		l.Pos++
	case c == '<':
		l.SkipWhile(func(c byte) bool { return IsSpace(c) || strings.IndexByte("0123456789abcdefABCDEF", c) >= 0 })
		if l.Has(l.Pos, ">") {
			l.Pos++
		}
	case c == '(':
		l.skipString()
	case c == '/' || isRegular(c):
		l.SkipWhile(isRegular)
	}
	size := int(min(l.Pos-start, maxToken))
	l.cut = l.cut || l.Pos-start > maxToken
	text := l.Peek(start, size)
	return string(text[:min(size, len(text))])
}

// skipString also stops at the end of the object, so that a lost bracket costs no others.
func (l *Lexer) skipString() {
	for depth := 1; depth > 0 && !l.Has(l.Pos, "endobj"); l.Pos++ {
		window := l.Peek(l.Pos, 1)
		if len(window) == 0 {
			return
		}
		switch window[0] {
		case '\\':
			l.Pos++
		case '(':
			depth++
		case ')':
			depth--
		}
	}
}

// Integer takes the next token if it is a whole number that is not negative.
func (l *Lexer) Integer() (int64, bool) {
	before := l.Pos
	n, ok := WholeNumber(l.Token())
	if !ok {
		l.Pos = before
	}
	return n, ok
}

// WholeNumber is the value of a token that is all digits.
func WholeNumber(token string) (int64, bool) {
	if token == "" || token[0] < '0' || token[0] > '9' {
		return 0, false
	}
	n, err := strconv.ParseInt(token, 10, 48)
	return n, err == nil
}

// Value reads the next value.
func (l *Lexer) Value() any {
	l.parts, l.cut = 0, false
	return l.valueFrom(l.Token(), 0)
}

// exactValue is a value that can be written again as it was, or else nil.
func (l *Lexer) exactValue() any {
	if value := l.Value(); !l.cut {
		return value
	}
	return nil
}

func (l *Lexer) valueFrom(token string, depth int) any {
	if l.parts += 1 + len(token)/32; token == "" || token == "endobj" || depth > maxDepth || l.parts > maxParts {
		return nil
	}
	switch {
	case token == "[":
		return l.list("]", depth)
	case token == "<<":
		items, ok := l.list(">>", depth).(Array)
		if !ok {
			return nil
		}
		d := Dict{}
		for i := 0; i+1 < len(items); i++ {
			if key, ok := items[i].(Name); ok {
				d[key] = items[i+1]
				i++
			}
		}
		return d
	case token[0] == '/':
		return Name(token)
	}
	number, ok := WholeNumber(token)
	if !ok {
		return Literal(token)
	}
	before := l.Pos
	if generation, ok := l.Integer(); ok && l.Token() == "R" {
		l.Highest = max(l.Highest, int(number))
		return Ref{Number: int(number), Generation: int(generation)}
	}
	l.Pos = before
	return number
}

func (l *Lexer) list(closer string, depth int) any {
	items := Array{}
	for token := l.Token(); token != closer; token = l.Token() {
		item := l.valueFrom(token, depth+1)
		if item == nil {
			return nil
		}
		items = append(items, item)
	}
	return items
}

// Source is a value in PDF syntax.
func Source(value any) string {
	var parts []string
	switch v := value.(type) {
	case Dict:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, string(key), Source(v[key]))
		}
		return "<<" + strings.Join(parts, " ") + ">>"
	case Array:
		for _, item := range v {
			parts = append(parts, Source(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case nil:
		return string(Null)
	default:
		return fmt.Sprint(v)
	}
}
