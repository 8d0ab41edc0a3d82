package config

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes stops a wrong path, such as a scan's, from being read whole.
const maxFileBytes = 1 << 20

// ReadText reads a small text file however an editor saved it: with a byte order
// mark, as UTF-16, with any kind of line ending, or with the Ctrl-Z that Windows' copy appends.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "").Replace(string(data)), nil
}

var (
	// comment runs, as in YAML, from a "#" that starts a word to the end of its line.
	comment = regexp.MustCompile(`(?m)(^|[ \t])#.*$`)
	// closeComment has no space after its "#", and so may as well be the rest of a secret.
	closeComment = regexp.MustCompile(`^\s*(?:[^#\s]\S*[ \t]+)+#[^#\s]`)
)

// readSecret refuses an empty file, which would otherwise turn authentication off.
func (s setting) readSecret(path string, r *report) (string, error) {
	path, err := absolute(path)
	if err != nil {
		return "", err
	}
	text, err := ReadText(path)
	if err != nil {
		return "", err
	}
	if s.value.Kind() == reflect.Slice {
		if text, err = withoutComments(path, text, r); err != nil {
			return "", err
		}
	} else {
		text = secretLine(text)
	}
	if text = strings.TrimSpace(text); text == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return text, nil
}

// secretLine is a lone secret, in which a "#" is a character like any other. Lines that
// start with one are comments only beside a line that does not.
func secretLine(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			kept.WriteString(line)
		}
	}
	return cmp.Or(strings.TrimSpace(kept.String()), text)
}

// withoutComments drops the comments of a list of tokens, whose words would otherwise become tokens.
func withoutComments(path, text string, r *report) (string, error) {
	for i, line := range strings.Split(text, "\n") {
		switch words := strings.Fields(line); {
		case closeComment.MatchString(line):
			return "", fmt.Errorf(`%s:%d has a "#" that may be part of its token: `+
				`a token has no spaces, and a comment after one starts with "# "`, path, i+1)
		case len(words) == 1 && words[0][0] == '#' && strings.Trim(words[0], "#") != "":
			// It has to stay one, since that is how a token is revoked.
			r.warnf(`%s:%d is a comment, and not a token, because it starts with "#"`, path, i+1)
		}
	}
	return comment.ReplaceAllString(text, ""), nil
}
