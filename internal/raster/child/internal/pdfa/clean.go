package pdfa

import (
	"crypto/sha256"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"quire/internal/document/pdffile"
)

// The limits of 6.1.13.
const longestString, longestName = 32767, 127

// soundToken reports whether a token is within the standard's syntax (6.1.6) and limits.
func soundToken(token string) bool {
	const shortNumber, smallest, largest = 9, 1.175e-38, 3.403e38
	switch {
	case token[0] == '/':
		return len(token) <= longestName
	case token[0] == '(':
		return len(token) <= longestString || len(pdffile.StringBytes(token)) <= longestString
	case pdffile.IsString(token):
		digits := len(strings.Join(strings.Fields(token[1:]), "")) - 1
		return strings.HasSuffix(token, ">") && digits%2 == 0 && digits/2 <= longestString
	case len(token) <= shortNumber:
		return true
	}
	n, _ := strconv.ParseFloat(token, 64) // 0 for a keyword
	if !strings.Contains(token, ".") {
		return math.MinInt32 <= n && n <= math.MaxInt32
	}
	return n == 0 || smallest <= math.Abs(n) && math.Abs(n) <= largest
}

// Clean is a pdffile.Copier's Edit. It mends what any object may have, wherever it is used.
func (m *Mender) Clean(object any) any {
	stream, isStream := object.(*pdffile.Stream)
	if !isStream {
		return m.clean(object)
	}
	m.drop(stream.Dict, "", "/F", "/FFilter", "/FDecodeParms", "/Metadata", "/PieceInfo") // 6.1.7.1
	if !m.filtersAllowed(stream) {                                                        // so no page uses it
		m.drop(stream.Dict, "", "/Filter", "/DecodeParms")
		stream = pdffile.NewStream(stream.Dict, nil)
	}
	m.clean(stream.Dict)
	return stream
}

func (m *Mender) clean(value any) any {
	switch v := value.(type) {
	case pdffile.Dict:
		m.cleanDict(v)
	case pdffile.Array:
		for i, item := range v {
			v[i] = m.clean(item)
		}
	case pdffile.Name:
		return shortened(v)
	case int64:
		if v > math.MaxInt32 {
			return pdffile.Literal(fmt.Sprint(v, ".0"))
		}
	case pdffile.Literal:
		if !soundToken(string(v)) {
			return m.soundLiteral(v)
		}
	}
	return value
}

func (m *Mender) cleanDict(dict pdffile.Dict) {
	if m.in.Dict(dict["/EF"]) != nil {
		m.drop(dict, droppedAttachments, "/EF", "/RF")
	}
	// An object's own metadata would have to be checked as the file's is (6.6.2). Programs' private data may hold anything.
	if m.in.Name(pdffile.DictOf(m.in.Resolve(dict["/Metadata"]))["/Subtype"]) == "/XML" && dict["/Pages"] == nil {
		delete(dict, "/Metadata")
	}
	delete(dict, "/PieceInfo")
	for _, key := range sortedKeys(dict) {
		item := dict[key]
		if (key == "/BaseFont" || key == "/FontName" || key == "/S") && m.in.Name(item) != "" {
			item = asASCII(m.in.Name(item))
		}
		delete(dict, key)
		dict[shortened(key)] = m.clean(item)
	}
}

func (m *Mender) soundLiteral(token pdffile.Literal) pdffile.Literal {
	if !pdffile.IsString(string(token)) {
		return pdffile.Literal(strconv.FormatFloat(max(-1e38, min(pdffile.Real(token), 1e38)), 'f', 1, 64))
	}
	data := pdffile.StringBytes(string(token))
	if len(data) > longestString {
		data, m.dropped[droppedLongText] = data[:longestString-1], true
	}
	return pdffile.Literal(pdffile.StringSource(data))
}

func shortened(name pdffile.Name) pdffile.Name {
	if len(name) <= longestName {
		return name
	}
	return pdffile.Name(fmt.Sprintf("/%x", sha256.Sum256([]byte(name))))
}

// asASCII spells a name's other bytes in hexadecimal. The standard asks only for UTF-8 (6.1.8), but veraPDF refuses some of that.
func asASCII(name pdffile.Name) pdffile.Name {
	if !slices.ContainsFunc(name.Bytes(), func(c byte) bool { return c >= utf8.RuneSelf }) {
		return name
	}
	return pdffile.Name("/" + strings.ReplaceAll(url.QueryEscape(string(name.Bytes())), "%", "_"))
}
