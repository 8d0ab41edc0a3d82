// Package plaintext recognises a file that is text already, and streams it into JSON.
package plaintext

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"mime"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// disguised starts the documents and images that are written in ASCII: PDF, PostScript, RTF and PNM.
var disguised = regexp.MustCompile(`^(?:\s*%PDF-|%!PS|\{\\rtf|P[1-6]\s+(?:#.*\s+)*\d+\s+\d+\s)`)

// Is reports whether a file is text. Its name and declared type only settle what its first bytes leave open.
func Is(file io.ReaderAt, name, contentType string) bool {
	head := make([]byte, 1024)
	n, _ := file.ReadAt(head, 0) // an error will come again when the file is read
	head = head[:n]
	switch {
	case disguised.Match(head):
		return false
	case strings.HasPrefix(contentType, "text/") && bytes.IndexByte(head, 0) < 0 && utf8.Valid(head[:min(n, 2)]):
		return true // although it may start like an image, as "BMW" does
	case contentType == "application/pdf", slices.Contains([]string{".pdf", ".p7m"}, strings.ToLower(path.Ext(name))):
		return false // a damaged or wrapped PDF
	default:
		return strings.HasPrefix(http.DetectContentType(head), "text/") && !bytes.Contains(head, []byte("%PDF-"))
	}
}

// WriteJSON writes a text file as a JSON string, a piece at a time.
func WriteJSON(w io.Writer, file io.ReaderAt, contentType string) error {
	decoder := unicode.BOMOverride(charset(file, contentType).NewDecoder())
	text := bufio.NewReader(transform.NewReader(whole(file), decoder))
	if _, err := io.WriteString(w, `"`); err != nil {
		return err
	}
	for {
		piece, err := nextPiece(text)
		if err != nil {
			return err
		}
		if piece == "" {
			_, err := io.WriteString(w, `"`)
			return err
		}
		quoted, _ := json.Marshal(piece) // a string always encodes
		if _, err := w.Write(quoted[1 : len(quoted)-1]); err != nil {
			return err
		}
	}
}

// nextPiece reads some whole characters, or none at the end.
func nextPiece(text *bufio.Reader) (string, error) {
	var piece strings.Builder
	for piece.Len() < 4<<10 {
		char, _, err := text.ReadRune()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
		piece.WriteRune(char)
	}
	return piece.String(), nil
}

// charset is UTF-8 if the whole file is, else the one declared, else what old Western text most often is.
func charset(file io.ReaderAt, contentType string) encoding.Encoding {
	if _, err := io.Copy(io.Discard, transform.NewReader(whole(file), encoding.UTF8Validator)); err == nil {
		return unicode.UTF8
	}
	_, params, _ := mime.ParseMediaType(contentType)
	if declared, err := htmlindex.Get(params["charset"]); err == nil {
		return declared
	}
	return charmap.Windows1252
}

func whole(file io.ReaderAt) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }
