package searchable_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document/pdffile"
)

// ciphers are qpdf's options for each revision of the standard security handler.
var ciphers = map[string]string{
	"RC4, 40 bits":            "40 --print=n",
	"RC4, 128 bits":           "128 --use-aes=n --print=none",
	"RC4 in a crypt filter":   "128 --use-aes=n --force-V4 --modify=none",
	"AES-128":                 "128 --use-aes=y --print=low",
	"AES-128, plain metadata": "128 --use-aes=y --cleartext-metadata --annotate=n",
	"AES-256, revision 5":     "256 --force-R5 --print=none",
	"AES-256":                 "256 --print=none --modify=form",
}

const ownerPassword = "the owner's"

func locked(t testing.TB, plain []byte, userPassword, cipher string, options ...string) []byte {
	t.Helper()
	args := append([]string{"--allow-weak-crypto", "--encrypt", userPassword, ownerPassword}, strings.Fields(cipher)...)
	return run(t, "qpdf", append(append(append(args, "--"), options...), save(t, plain), "-")...)
}

// withStrings is a scan with an old OCR layer. Each object that an update or a repair writes again has a string.
func withStrings(t testing.TB) []byte {
	var file bytes.Buffer
	pdf := pdffile.NewWriter(&file)
	tree := pdf.Reserve()
	page := pdf.Add(`<</Type/Page/Parent %v/MediaBox[0 0 288 144]/Note(of \(the\) p\141ge)/Contents %v`+
		"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<</Scan %v>>>>>>", tree,
		pdf.AddDeflated("/Note(of the stream)", []byte(scan+begin+"3 Tr (stale) Tj ET")),
		pdf.AddDeflated("/Subtype/Image/Width 2/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8", []byte{200, 240}))
	pdf.Put(tree, "<</Type/Pages/Count 1/Kids[%v]>>", page)
	require.NoError(t, pdf.Finish(pdf.Add("<</Type/Catalog/Pages %v/Note(of the catalogue)>>", tree)))
	return file.Bytes()
}

// assertLockedAlike makes a searchable copy of sent, which is sound or a damaged version of it.
func assertLockedAlike(t *testing.T, sound, sent []byte, password, userPassword string) {
	t.Helper()
	doc := open(t, save(t, sent), password)
	out := buildUnchecked(t, doc, false, read(t, doc, 0, sheet()))
	for _, password := range []string{userPassword, ownerPassword} {
		key := "--password=" + password
		// This tells the revision, the ciphers, the permissions, the key, and whose password it is.
		describe := func(path string) string {
			return string(run(t, "qpdf", key, "--show-encryption", "--show-encryption-key", path))
		}
		require.Equal(t, describe(save(t, sound)), describe(out))
	}
	run(t, "qpdf", "--password="+ownerPassword, "--check", out)
	assert.Equal(t, oneLine(sheet().Truth()), textOf(t, out, "-opw", ownerPassword))
	decrypted := string(run(t, "qpdf", "--password="+ownerPassword, "--decrypt", "--qdf", out, "-"))
	for _, note := range []string{`(of \(the\) page)`, "(of the stream)", "(of the catalogue)", "(Identity)"} {
		assert.Contains(t, decrypted, note)
	}
	assert.NotContains(t, decrypted, "stale")
	read(t, open(t, out, userPassword), 0, sheet())
}

func TestALockedPDFStaysLocked(t *testing.T) {
	plain := withStrings(t)
	for name, cipher := range ciphers {
		t.Run(name, func(t *testing.T) {
			original := locked(t, plain, "sécret", cipher)
			assertLockedAlike(t, original, original, "sécret", "sécret")
			original = locked(t, plain, "secret", cipher, "--object-streams=generate")
			assertLockedAlike(t, original, original, ownerPassword, "secret")
		})
	}
}

func TestAPDFThatOpensWithoutAPasswordKeepsItsRestrictions(t *testing.T) {
	original := locked(t, withStrings(t), "", ciphers["AES-128"], "--linearize")
	assertLockedAlike(t, original, original, "", "")
}

func TestALockedPDFStaysLockedThroughRepair(t *testing.T) {
	for _, name := range []string{"RC4, 128 bits", "AES-128, plain metadata", "AES-256"} {
		// The first is repaired by Quire, and the second by pdfium.
		for _, packing := range []string{"disable", "generate"} {
			t.Run(name+", "+packing, func(t *testing.T) {
				sound := locked(t, withStrings(t), "secret", ciphers[name], "--object-streams="+packing)
				assertLockedAlike(t, sound, append([]byte("HTTP/1.1 200 OK\r\n\r\n"), sound...), "secret", "secret")
			})
		}
	}
}

func TestAnUnlockedCopyIsMadeOnRequest(t *testing.T) {
	plain := withStrings(t)
	sound := locked(t, plain, "secret", ciphers["AES-256"])
	for _, original := range [][]byte{sound, append([]byte("junk\n"), sound...), plain} {
		doc := open(t, save(t, original), "secret")
		out := buildUnchecked(t, doc, true, read(t, doc, 0, sheet()))
		assert.Equal(t, "File is not encrypted\n", string(run(t, "qpdf", "--show-encryption", out)))
		assert.Equal(t, oneLine(sheet().Truth()), textOf(t, out))
		assert.Equal(t, bytes.Equal(original, plain), bytes.HasPrefix(contents(t, out), original))
	}
}
