package repair_test

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/repair"
	"quire/internal/testkit/testdoc"
)

const limit = 8 << 20

func file[T string | []byte](data T) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(string(data)), 0, int64(len(data)))
}

// objects is a file without a table or an end, whose objects are numbered from 1. An empty one is left out.
func objects(bodies ...string) string {
	var pdf strings.Builder
	for i, body := range bodies {
		if body != "" {
			fmt.Fprintf(&pdf, "%d 0 obj\n%s\nendobj\n", i+1, body)
		}
	}
	return pdf.String()
}

func stream(data string) string {
	return fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(data), data)
}

func TestWhichPagesAreLost(t *testing.T) {
	const blank = "<</Type/Page/Parent 1 0 R>>"
	// Object 2 is a blank page, and 3 the one under test, with 4 as its content.
	pair := func(resources, content string, more ...string) string {
		return objects(append([]string{
			"<</Type/Pages/Count 2/Kids[2 0 R 3 0 R]>>", blank,
			"<</Type/Page/Parent 1 0 R/Contents 4 0 R/Resources" + resources + ">>", content,
		}, more...)...)
	}
	for name, c := range map[string]struct {
		pdf  string
		want []string // a word of each page's loss
	}{
		"no content": {pair("<<>>", ""), []string{"", "content"}},
		"a cut image": {
			pair("<</XObject<</A 5 0 R>>>>", stream("/A Do")) + "5 0 obj<</Length 99>>stream\nabc", []string{"", "image"},
		},
		"another page's image":    {pair("<</XObject<</A 5 0 R/B 6 0 R>>>>", stream("/A Do"), stream("pixels")), []string{"", ""}},
		"an image without a mask": {pair("<</XObject<</A 5 0 R>>>>", stream("/A Do"), "<</SMask 6 0 R>>"), []string{"", "image"}},
		"plain words, no font":    {pair(" 9 0 R", stream("/F 9 Tf (These are ordinary words) Tj")), []string{"", ""}},
		"glyph numbers, no font":  {pair(" 9 0 R", stream("/F 9 Tf <0037004b0048> Tj")), []string{"", "fonts"}},
		"a lost branch":           {objects("<</Type/Pages/Count 4/Kids[9 0 R 2 0 R]>>", blank), []string{"missing", "missing", "missing", ""}},
		"a tree with a cycle":     {objects("<</Type/Pages/Count 1/Kids[1 0 R 2 0 R]>>", blank), []string{""}},
		"no tree":                 {objects("", blank, blank), []string{"", ""}},
		"no tree, but a count":    {objects("", blank, "<</Linearized 1/N 2>>"), []string{"", "missing"}},
	} {
		t.Run(name, func(t *testing.T) {
			salvage, err := repair.Scan(file(c.pdf), limit)
			require.NoError(t, err)
			require.Len(t, salvage.Lost(), len(c.want))
			for i, why := range salvage.Lost() {
				assert.Equal(t, c.want[i] == "", why == "", why)
				assert.Contains(t, why, c.want[i])
			}
			assert.Equal(t, name == "no tree", salvage.Note() != "")
		})
	}
}

func TestMemoryIsBounded(t *testing.T) {
	_, err := repair.Scan(file(objects(slices.Repeat([]string{"null"}, 5000)...)), 1<<20)
	require.ErrorIs(t, err, repair.ErrMemory)

	var bomb bytes.Buffer
	w := pdffile.NewWriter(&bomb)
	require.NoError(t, w.Finish(w.AddDeflated("/Type/ObjStm/N 1/First 4", make([]byte, limit))))
	_, err = repair.Scan(file(bomb.Bytes()), limit)
	require.ErrorIs(t, err, repair.ErrMemory)
}

func FuzzScan(f *testing.F) {
	f.Add(testdoc.PDF(testdoc.Page{Width: 9, Height: 9}, testdoc.Page{Width: 9, Height: 9, Bookmark: "b"}))
	f.Add([]byte(objects("<</Type/Pages/Count 3/Kids[2 0 R 7 0 R]>>", "<</Type/Page/Contents[3 0 R]/Resources 8 0 R>>",
		stream("/F 1 Tf (a\\)) <41> /A Do"))))
	f.Add([]byte(objects("<</Type/ObjStm/N 2/First 9>>stream\n5 0 6 15 <</Type/Page>> [5 0 R]\nendstream") + "trailer<</Root 6 0 R>>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		repair.IsPDF(file(data))
		repair.Diagnose(file(data))
		salvage, err := repair.Scan(file(data), limit)
		if err != nil {
			known := errors.Is(err, repair.ErrMemory) || errors.Is(err, repair.ErrOpaque)
			require.True(t, known || document.CodeOf(err) == document.CodeCorruptDocument, err)
			return
		}
		require.Contains(t, salvage.Lost(), "", "a salvage has a page to read")
		var out bytes.Buffer
		require.NoError(t, salvage.Write(&out))
		require.Empty(t, repair.Diagnose(file(out.Bytes())))
	})
}

const (
	signedOID = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02"
	dataOID   = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01"
	// The start of an envelope whose lengths are all indefinite, up to its content.
	streamed = "\x30\x80" + signedOID + "\xa0\x80\x30\x80\x02\x01\x01\x31\x80\x30\x00\x00\x00\x30\x80" + dataOID
)

// chunked wraps content as signers that stream do.
func chunked(content []byte, size int) []byte {
	ber := []byte(streamed + "\xa0\x80\x24\x80")
	for chunk := range slices.Chunk(content, size) {
		ber = append(append(ber, 0x04, 0x82, byte(len(chunk)>>8), byte(len(chunk))), chunk...)
	}
	return append(ber, "\x00\x00\x00\x00\x00\x00\xa0\x80\x04\x04cert"...)
}

func TestEnvelopes(t *testing.T) {
	content := bytes.Repeat([]byte("%PDF-\x00\x04\xff"), 1000)
	ber := chunked(content, 1000)
	for name, data := range map[string][]byte{
		"BER":    ber,
		"base64": []byte(base64.StdEncoding.EncodeToString(ber)),
		"PEM":    bytes.ReplaceAll(pem.EncodeToMemory(&pem.Block{Type: "CMS", Bytes: ber}), []byte("\n"), []byte("\r\n")),
	} {
		require.True(t, repair.IsEnvelope(file(data)), name)
		var whole, half bytes.Buffer
		require.NoError(t, repair.Unwrap(&whole, file(data)), name)
		assert.Equal(t, content, whole.Bytes(), name)

		require.NoError(t, repair.Unwrap(&half, file(data[:len(data)/2])), name)
		assert.True(t, half.Len() > len(content)/3 && bytes.HasPrefix(content, half.Bytes()), name)
	}
	assert.False(t, repair.IsEnvelope(file(content)))

	for says, data := range map[string]string{
		"detached":  streamed + "\x00\x00\xa0\x80",
		"encrypted": strings.Replace(streamed, "\x07\x02", "\x07\x03", 1),
		"damaged":   streamed[:20],
	} {
		assert.ErrorContains(t, repair.Unwrap(io.Discard, file(data)), says)
	}
}

func FuzzUnwrap(f *testing.F) {
	f.Add(chunked([]byte("some content"), 5))
	f.Add(pem.EncodeToMemory(&pem.Block{Type: "PKCS7", Bytes: chunked([]byte("content"), 9)}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var out bytes.Buffer
		if err := repair.Unwrap(&out, file(data)); err != nil {
			require.True(t, document.CodeOf(err).CallerFault(), err)
			return
		}
		require.True(t, repair.IsEnvelope(file(data)))
		require.Less(t, out.Len(), len(data))
	})
}

func TestATreeThatClaimsTooManyPagesIsNotCutToFit(t *testing.T) {
	const mostThatOpen = 100_000
	salvage, err := repair.Scan(file(objects("<</Type/Pages/Count 2000000000/Kids[2 0 R 9 0 R]>>", "<</Type/Page/Parent 1 0 R>>")), limit)
	require.NoError(t, err)
	assert.Len(t, salvage.Lost(), mostThatOpen+1)
}
