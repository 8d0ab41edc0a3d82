package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// openDocument is a file of a kind such as text, with this body.
func openDocument(t *testing.T, kind, body string, pictures ...file) []byte {
	const space = "urn:oasis:names:tc:opendocument:xmlns:"
	mediaType := "application/vnd.oasis.opendocument." + kind
	entry := `<m:file-entry m:full-path="%s" m:media-type="%s"/>`
	entries := fmt.Appendf(nil, entry+entry, "/", mediaType, "content.xml", "text/xml")
	for _, picture := range pictures {
		entries = fmt.Appendf(entries, entry, picture.Name, "image/png")
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range append([]file{
		{Name: "mimetype", Data: []byte(mediaType)},
		{Name: "META-INF/manifest.xml", Data: fmt.Appendf(nil, `<m:manifest xmlns:m="%smanifest:1.0">%s</m:manifest>`, space, entries)},
		{Name: "content.xml", Data: fmt.Appendf(nil, `<office:document-content xmlns:office="%soffice:1.0" xmlns:text="%[1]stext:1.0" `+
			`xmlns:table="%[1]stable:1.0" xmlns:draw="%[1]sdrawing:1.0" xmlns:svg="%[1]ssvg-compatible:1.0" `+
			`xmlns:xlink="http://www.w3.org/1999/xlink">`+
			`<office:body><office:%s>%s</office:%[2]s></office:body></office:document-content>`, space, kind, body)},
	}, pictures...) {
		size := uint64(len(f.Data))
		w, err := archive.CreateRaw(&zip.FileHeader{
			Name: f.Name, CRC32: crc32.ChecksumIEEE(f.Data), CompressedSize64: size,
			UncompressedSize64: size,
		})
		require.NoError(t, err)
		_, err = w.Write(f.Data)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return out.Bytes()
}

func TestOfficeFilesAreReadAndReachNothingOutside(t *testing.T) {
	secret, dir := testdoc.Text("Secret picture").PNG(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.png"), secret, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte("Secret text"), 0o600))
	var calls atomic.Int64
	host := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer host.Close()

	frame := func(source string) string {
		return `<text:p><draw:frame text:anchor-type="as-char" svg:width="12cm" svg:height="4cm"><draw:image xlink:href="` + source +
			`"/></draw:frame></text:p>`
	}
	body := `<text:p>Typed in the letter</text:p><text:section text:name="s"><text:section-source xlink:href="file://` + dir +
		`/a.txt" text:filter-name="Text"/><text:p/></text:section>` +
		frame("Pictures/a.png") + frame("file://"+dir+"/a.png") + frame(host.URL+"/a.png")
	server := shared.Server(t)
	var batch struct{ Results []pileResult }
	call(t, server.Client, batchOf(
		file{Name: "letter", Data: openDocument(t, "text", body, file{Name: "Pictures/a.png", Data: picture()})},
		file{Name: "sheet", Data: openDocument(t, "spreadsheet",
			`<table:table><table:table-row><table:table-cell><text:p>In a cell</text:p></table:table-cell></table:table-row></table:table>`)},
		file{Name: "slides", Data: openDocument(t, "presentation", `<draw:page><draw:frame svg:width="12cm" svg:height="4cm">`+
			`<draw:text-box><text:p>On a slide</text:p></draw:text-box></draw:frame></draw:page>`)},
		file{Name: "damaged", Data: testdoc.ZIP(file{Name: "[Content_Types].xml"}, file{Name: "word/document.xml", Data: []byte("<cut")})},
	)).Expect(t, http.StatusOK).Decode(t, &batch)
	letter := batch.Results[0]
	assert.Regexp(t, "(?s)Typed in the letter.*"+greeting, letter.Text, letter.Error)
	assert.NotContains(t, letter.Text, "Secret")
	assert.Zero(t, calls.Load())
	assert.Contains(t, batch.Results[1].Text, "In a cell")
	assert.Contains(t, batch.Results[2].Text, "On a slide")
	assert.Equal(t, "corrupt_document", batch.Results[3].Code)

	job := "/v1/jobs/" + finishedJob(t, server.Client, "a.rtf", []byte(`{\rtf1{\info{\title Minutes}}In rich text}`))
	clause{
		"a job",
		harness.Request{Path: job + "/result"},
		200,
		keys{"text": "In rich text", "metadata.title": "Minutes", "metadata.created": absent{}},
	}.
		check(t, server.Client)
	server.Get(t, job+"/pages/0/image").Expect(t, http.StatusOK)
}
