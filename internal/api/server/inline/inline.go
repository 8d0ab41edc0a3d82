// Package inline takes a document out of a JSON text as that arrives. encoding/json would hold
// the whole string, several times over.
package inline

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"quire/internal/document"
)

// Taken is what the document's string is replaced with.
const Taken = "data:"

// Form is how a string may hold a document.
type Form int

// The forms. A string that could be a data URI, and is not, is left as it is.
const (
	None Form = iota
	DataURI
	Base64
)

const (
	// maxRest bounds the part of a request that is kept on the heap: all but the document.
	maxRest = 64 << 10
	// maxMediaType bounds the part of a data URI before its comma.
	maxMediaType = 1 << 10
)

// Take copies a JSON text, but for the document, whose bytes it streams to save. Where tells the form of a
// string by its key and the outermost one. Take only follows strings and nesting, and leaves
// judging the syntax to whoever decodes the copy.
func Take(body io.Reader, where func(topKey, key string) Form, save func(io.Reader) error) ([]byte, error) {
	s := &scanner{in: bufio.NewReader(transform.NewReader(body, unicode.BOMOverride(transform.Nop)))}
	var lastString, key, topKey string
	depth, saved, isValue := 0, false, false
	for {
		char, err := s.copyByte()
		switch {
		case errors.Is(err, io.EOF):
			return s.out, nil
		case err != nil:
			return nil, err
		case char == '{' || char == '[':
			depth, isValue = depth+1, false
		case char == '}' || char == ']':
			depth--
		case char == ':':
			if key, isValue = lastString, true; depth == 1 {
				topKey = key
			}
		case char == ',':
			isValue = false
		case char != '"':
		case isValue && (where(topKey, key) == Base64 || where(topKey, key) == DataURI && s.atDataURI()):
			if saved {
				return nil, document.Errorf(document.CodeInvalidField, "the body must hold one data URI or base64 document, not several")
			}
			saved = true
			err = s.divert(save)
		default:
			lastString, err = s.copyString()
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
}

type scanner struct {
	in  *bufio.Reader
	out []byte
}

func (s *scanner) copyByte() (byte, error) {
	if len(s.out) >= maxRest {
		return 0, document.Errorf(document.CodeTooLarge, "apart from the document, the body must be under %d KiB", maxRest>>10)
	}
	char, err := s.in.ReadByte()
	if err == nil {
		s.out = append(s.out, char)
	}
	return char, err
}

// copyString copies up to the closing quote, and returns the string as it was written.
func (s *scanner) copyString() (string, error) {
	start := len(s.out)
	for escaped := false; ; {
		char, err := s.copyByte()
		if err != nil {
			return "", err
		}
		if char == '"' && !escaped {
			return string(s.out[start : len(s.out)-1]), nil
		}
		escaped = char == '\\' && !escaped
	}
}

func (s *scanner) atDataURI() bool {
	start, _ := s.in.Peek(len(Taken)) // an error will come again at the next read
	return bytes.EqualFold(start, []byte(Taken))
}

func (s *scanner) divert(save func(io.Reader) error) error {
	uri := &jsonString{in: s.in}
	var mediaType []byte
	for prefixed := s.atDataURI(); prefixed; {
		char, err := uri.next()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if char == ',' && strings.HasSuffix(strings.ToLower(string(mediaType)), ";base64") {
			break
		}
		if mediaType = append(mediaType, char); err != nil || len(mediaType) > maxMediaType {
			return document.Errorf(document.CodeInvalidField, "a data URI must have the form data:TYPE;base64,DATA")
		}
	}
	err := save(base64.NewDecoder(base64.RawStdEncoding, base64Text{uri}))
	if _, corrupt := errors.AsType[base64.CorruptInputError](err); corrupt {
		return errNotBase64()
	}
	s.out = append(s.out, Taken+`"`...)
	return err
}

func errNotBase64() error {
	return document.Errorf(document.CodeInvalidField, "the document's content is not valid base64")
}

// jsonString reads the rest of a JSON string of ASCII, and ends at its closing quote.
type jsonString struct {
	in    *bufio.Reader
	ended bool
}

func (j *jsonString) next() (byte, error) {
	if j.ended {
		return 0, io.EOF
	}
	char, err := j.in.ReadByte()
	switch {
	case err != nil:
		return 0, cutShort(err)
	case char == '"':
		j.ended = true
		return 0, io.EOF
	case char == '\\':
		return j.unescape()
	default:
		return char, nil
	}
}

// unescape is needed because PHP writes "/" as "\/", and .NET writes "+" as "\u002B".
func (j *jsonString) unescape() (byte, error) {
	char, err := j.in.ReadByte()
	if err != nil {
		return 0, cutShort(err)
	}
	switch char {
	case 'n', 'r', 't':
		return ' ', nil
	case 'u':
		var digits [4]byte
		if _, err := io.ReadFull(j.in, digits[:]); err != nil {
			return 0, cutShort(err)
		}
		if code, err := strconv.ParseUint(string(digits[:]), 16, 8); err == nil {
			return byte(code), nil
		}
	case '/', '"', '\\':
		return char, nil
	}
	return 0, errNotBase64()
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return document.Errorf(document.CodeInvalidRequest, "the body ends inside the document")
	}
	return err
}

// base64Text brings the dialects of base64 to one: the standard alphabet, with no padding or spaces.
type base64Text struct{ *jsonString }

func (b base64Text) Read(p []byte) (int, error) {
	for n := 0; n < len(p); {
		char, err := b.next()
		switch {
		case err != nil:
			return n, err
		case char == '=' || char == ' ':
			continue
		case char == '-':
			char = '+'
		case char == '_':
			char = '/'
		}
		p[n] = char
		n++
	}
	return len(p), nil
}
