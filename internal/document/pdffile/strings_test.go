package pdffile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStringsAreReadInEverySpelling(t *testing.T) {
	for source, want := range map[string]string{
		`(a (b) \) \\ \n\q)`: "a (b) ) \\ \nq", `(\1011\7\0)`: "A1\a\x00", "(a\\\r\nb\\\nc)": "abc", "<41 4\n>": "A@", "<4142>": "AB", "()": "",
	} {
		assert.Equal(t, want, string(StringBytes(source)), source)
	}
}

func TestAValueWithATokenThatWasCutIsNotPassedOn(t *testing.T) {
	assert.Nil(t, LexBytes([]byte("<</A("+strings.Repeat("a", maxToken)+")>>")).exactValue())
	assert.NotNil(t, LexBytes([]byte("<</A(a)>>")).exactValue())
}

func FuzzEncryptedStrings(f *testing.F) {
	f.Add(`(a \(b\) \101)`)
	f.Add("<41 4>")
	f.Fuzz(func(t *testing.T, source string) {
		value, _ := LexBytes([]byte(source)).Value().(Literal)
		if !IsString(string(value)) {
			return
		}
		for _, method := range []Name{methodRC4, methodAES128} {
			c, ref := &crypt{key: make([]byte, 16), strings: method}, Ref{Number: 7}
			c.decryptStrings(ref, value) // which is no ciphertext
			plain := StringSource(StringBytes(string(value)))
			encrypted := LexBytes([]byte(c.encryptStrings(ref, plain))).Value()
			assert.Equal(t, Literal(plain), c.decryptStrings(ref, encrypted))
		}
	})
}
