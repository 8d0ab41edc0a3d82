package e2e

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

type file = testdoc.File

const longSentence = "The first sentence of this message is so long that it has to be set on two lines of the page, 你好 and שלום too."

// pile is a message that holds documents three deep. planted has a sentence of each, and bad the cause of each that cannot be read.
func pile() (message []byte, planted, bad map[string]string) {
	pdf := func(line string, attachments ...file) []byte { return testdoc.Attaching(line, "", attachments...) }
	return testdoc.Mail("The offer", longSentence,
			file{Name: "cid:logo.png", Data: testdoc.Page{Lines: []string{"Logo"}, DPI: 40}.PNG()},
			file{Name: "offer.zip", Data: testdoc.ZIP(
				file{Name: "page1.png", Data: picture()},
				file{Name: "../../up.pdf", Data: pdf("It stays inside")},
				file{Name: "old.tar", Data: testdoc.Tar(file{Name: "a/terms.pdf", Data: pdf("Terms of payment")})},
				file{Name: "earlier.eml", Data: testdoc.Mail("Earlier", "An older message", file{Name: "=1+1.pdf", Data: pdf("Its attachment")})},
				file{Name: "broken.pdf", Data: []byte("%PDF-1.4 and no more")},
				file{Name: "notes.txt", Data: []byte("no document")},
			)},
			file{Name: "contract.pdf", Data: pdf("The contract itself", file{Name: "annex.pdf", Data: pdf("The annex to it")})},
			file{Name: "portfolio.pdf", Data: testdoc.Attaching("Only a cover", "/Collection<<>>",
				file{Name: "one.pdf", Data: pdf("Terms of payment")})},
		), map[string]string{
			"mail.eml": longSentence, "mail.eml/offer.zip/page1.png": greeting, "mail.eml/offer.zip/_/_/up.pdf": "It stays inside",
			"mail.eml/offer.zip/old.tar/a/terms.pdf": "Terms of payment", "mail.eml/offer.zip/earlier.eml": "An older message",
			"mail.eml/offer.zip/earlier.eml/=1+1.pdf": "Its attachment", "mail.eml/contract.pdf": "The contract itself",
			"mail.eml/contract.pdf/annex.pdf": "The annex to it", "mail.eml/portfolio.pdf/one.pdf": "Terms of payment",
		}, map[string]string{"mail.eml/offer.zip/broken.pdf": "damaged", "mail.eml/offer.zip/notes.txt": "plain text"}
}

type pileResult struct {
	Filename, Text, Error, Code string
	Members                     []pileResult
	Blank                       []int `json:"blank_pages"`
	Failed                      int   `json:"num_members_failed"`
}

func checkPile(t *testing.T, result pileResult) {
	_, planted, bad := pile()
	texts, causes := map[string]string{"mail.eml": result.Text}, map[string]string{}
	for _, member := range result.Members {
		texts[member.Filename], causes[member.Filename] = member.Text, member.Error
	}
	assert.Len(t, texts, len(planted)+len(bad))
	assert.Equal(t, len(bad), result.Failed)
	for path, sentence := range planted {
		assert.Contains(t, texts[path], sentence, path)
	}
	for path, cause := range bad {
		assert.Contains(t, causes[path], cause, path)
	}
}

func batchOf(files ...file) harness.Request {
	var parts []harness.Part
	for _, f := range files {
		parts = append(parts, harness.File("files", f.Name, f.Data))
	}
	return harness.Form("/v1/ocr/batch", parts...)
}

func TestAPileInABatchAndAsAJob(t *testing.T) {
	server := shared.Server(t)
	message, planted, _ := pile()
	archive := testdoc.ZIP(file{Name: "a.pdf", Data: scan()})
	var batch struct{ Results []pileResult }
	call(t, server.Client, batchOf(file{Name: "a.zip", Data: archive}, file{Name: "mail.eml", Data: message},
		file{Name: "b.png", Data: picture()})).
		Expect(t, http.StatusOK).Decode(t, &batch)
	require.Len(t, batch.Results, 3)
	assert.Equal(t, []pileResult{{Filename: "a.zip/a.pdf", Text: greeting}}, batch.Results[0].Members)
	checkPile(t, batch.Results[1])
	assert.Equal(t, pileResult{Filename: "b.png", Text: greeting}, batch.Results[2])

	job := "/v1/jobs/" + finishedJob(t, server.Client, "mail.eml", message)
	var result pileResult
	call(t, server.Client, harness.Request{Path: job + "/result"}).Expect(t, http.StatusOK).Decode(t, &result)
	checkPile(t, result)
	for _, c := range []clause{
		{"its counts", harness.Request{Path: job}, 200, keys{"status": "done", "members.total": 10, "members.failed": 2, "members.pages": 8}},
		{"its members", harness.Request{Path: job + "/members?from=1&limit=2"}, 200, keys{
			"data.#": 2, "data.0.filename": "mail.eml/offer.zip/_/_/up.pdf", "data.0.parent": present{}, "next": 3,
		}},
		{"an archive in a direct call", ocr(archive), 400, keys{"code": "unsupported_format", "detail": containing("/v1/ocr/batch")}},
		{"attachments in a direct call", ocr(message), 400, keys{"code": "unsupported_format", "detail": containing("/v1/ocr/batch")}},
		{"a message alone", ocr(testdoc.Mail("A subject", "A body")), 200, keys{
			"text":           "From: Ann <ann@example.com>\nDate: Tue, 03 Mar 2026 09:30:00 +0100\nSubject: A subject\n\nA body",
			"metadata.title": "A subject", "metadata.created": "2026-03-03T09:30:00+01:00",
		}},
	} {
		c.check(t, server.Client)
	}
	body := call(t, server.Client, harness.Request{Path: job + "/result?format=pdf"}).Expect(t, http.StatusOK).Body
	results := openZIP(t, body)
	assert.Len(t, results.File, len(planted)+1)
	for name, want := range map[string]string{"mail.pdf": "Subject: The offer", "mail.eml/contract.pdf.d/annex.pdf": "The annex to it"} {
		pdf, err := fs.ReadFile(results, name)
		require.NoError(t, err)
		assert.Contains(t, pdfText(t, writeTemp(t, "out.pdf", pdf)), want)
	}

	withAnnex := testdoc.Attaching("The contract", "", file{Name: "annex.pdf", Data: scan()})
	own := server.Get(t, "/v1/jobs/"+finishedJob(t, server.Client, "a.pdf", withAnnex)+"/result?format=text")
	assert.Equal(t, "The contract\n", string(own.Body))
	assert.Equal(t, "1", own.Header.Get("X-OCR-Members"))
	server.AwaitMetric(t, 0, "quire_spool_used_bytes")
}

type manifestRow struct {
	Path, Status, SHA256, Type, Output, Error string
	SameAs                                    string `json:"same_as"`
	Pages                                     int
	OCR                                       int `json:"ocr_pages"`
	Confidence                                float64
	Languages                                 []string
}

func manifestOf(tb testing.TB, text string) map[string]manifestRow {
	rows := map[string]manifestRow{}
	for line := range strings.Lines(text) {
		var row manifestRow
		require.NoError(tb, json.Unmarshal([]byte(line), &row))
		require.NotContains(tb, rows, row.Path)
		rows[row.Path] = row
	}
	return rows
}

func TestAPileOnTheCommandLine(t *testing.T) {
	message, planted, bad := pile()
	sh := remoteShell(t)
	sh.write("mail.eml", message)
	sh.write("=HYPERLINK(1).pdf", scan())
	assert.Contains(t, sh.run(1, "ocr mail.eml -o out").stderr, "1 file failed:\n  mail.eml/offer.zip/broken.pdf: ")
	rows := manifestOf(t, sh.read("out/quire-manifest.ndjson"))
	assert.Len(t, rows, len(planted)+len(bad))
	for path, sentence := range planted {
		assert.Contains(t, sh.read(rows[path].Output), sentence, path)
	}
	for path, cause := range bad {
		assert.Contains(t, rows[path].Error, cause, path)
	}
	page := rows["mail.eml/offer.zip/page1.png"]
	assert.InDelta(t, 0.95, page.Confidence, 0.05)
	assert.Equal(t, manifestRow{
		Path: page.Path, Status: "read", SHA256: fmt.Sprintf("%x", sha256.Sum256(picture())), Type: "png",
		Output: "out/mail.eml/offer.zip/page1.txt",
		Pages:  1, OCR: 1, Confidence: page.Confidence, Languages: []string{"en"},
	}, page)
	twins := []string{rows["mail.eml/offer.zip/old.tar/a/terms.pdf"].Status, rows["mail.eml/portfolio.pdf/one.pdf"].Status}
	assert.ElementsMatch(t, []string{"read", "copied"}, twins)

	assert.Contains(t, sh.run(1, "ocr mail.eml =HYPERLINK(1).pdf -o out --manifest csv").stderr, "Read 1 file (1 page)")
	table, err := csv.NewReader(strings.NewReader(sh.read("out/quire-manifest.csv"))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, []string{page.Path, "skipped", page.SHA256, "png", "1", "1", "0", "0", "0"}, table[2][:9])
	assert.Equal(t, "'=HYPERLINK(1).pdf", table[len(table)-1][0])

	assert.Regexp(t, `(?s)^==> mail.eml <==\nFrom: Ann.*==> mail.eml/offer.zip/page1.png <==\nHello.*annex.pdf <==`,
		sh.run(1, "ocr mail.eml").stdout)
	assert.Contains(t, sh.run(1, "ocr mail.eml -o one.txt").stderr, "name a folder with -o")
	sh.write("a.pdf", testdoc.Attaching("The contract", "", file{Name: "annex.pdf", Data: scan()}))
	out := sh.run(0, "ocr a.pdf")
	assert.Equal(t, "The contract\n", out.stdout)
	assert.Contains(t, out.stderr, "1 attached file")
}

func TestPythonsOwnMailAndArchivesAreReadOrRefusedWithACause(t *testing.T) {
	var files []file
	for path := range strings.Lines(string(testenv.Output(t, "sh", "-c",
		`dpkg -L libpython3.11-testsuite | grep -E 'test_email/data/msg_|\.(zip|tar|tar\.xz)$'`))) {
		data, err := os.ReadFile(strings.TrimSpace(path))
		require.NoError(t, err)
		files = append(files, file{Name: filepath.Base(strings.TrimSpace(path)), Data: data})
	}
	require.Greater(t, len(files), 50)
	var batch struct{ Results []pileResult }
	call(t, shared.Server(t).Client, batchOf(files...)).Expect(t, http.StatusOK).Decode(t, &batch)
	texts := map[string]string{}
	for _, result := range batch.Results {
		for _, r := range append(result.Members, result) {
			texts[r.Filename] = r.Text
			assert.Contains(t, []string{"", "unsupported_format", "corrupt_document", "empty_upload"}, r.Code, "%s: %s", r.Filename, r.Error)
		}
		assert.True(t, result.Text != "" || result.Error != "" || result.Members != nil || result.Blank != nil, result.Filename)
	}
	assert.Contains(t, texts["msg_01.txt"], "Do you like this message?")
	assert.Contains(t, texts["msg_10.txt"], "¡This is a Quoted Printable encoded message!")
	assert.Contains(t, texts["msg_46.txt/message.eml"], "Testing email forwarding")
	assert.Contains(t, texts, "msg_07.txt/dingusfish.gif")
}

// zipBomb has 100 members of a gigabyte each, two archives deep.
func zipBomb(t *testing.T) []byte {
	const mib, size = 1 << 20, 1 << 30
	var piece, inner bytes.Buffer
	deflater, err := flate.NewWriter(&piece, flate.BestCompression)
	require.NoError(t, err)
	_, err = deflater.Write(make([]byte, mib))
	require.NoError(t, errors.Join(err, deflater.Flush()))
	packed := append(bytes.Repeat(piece.Bytes(), size/mib), 3, 0)
	archive := zip.NewWriter(&inner)
	w, err := archive.CreateRaw(&zip.FileHeader{
		Name: "a.bin", Method: zip.Deflate, CompressedSize64: uint64(len(packed)),
		UncompressedSize64: size,
	})
	require.NoError(t, err)
	_, err = w.Write(packed)
	require.NoError(t, errors.Join(err, archive.Close()))
	ten := func(data []byte) []byte {
		return testdoc.ZIP(slices.Repeat([]file{{Name: "part.zip", Data: data}}, 10)...)
	}
	return ten(ten(inner.Bytes()))
}

func TestLimitsOfWhatAFileHolds(t *testing.T) {
	server := harness.Start(t, harness.Settings{"memory.limit_mb": 512, "ocr.max_members": 500, "office.program": "/nowhere/soffice"})
	bomb, peak := zipBomb(t), harness.WatchPeak(func() int64 { return harness.TreeUsage(server.PID()).Bytes })
	for _, c := range []clause{
		{"100 GB", harness.Upload("/v1/jobs", bomb), 413, keys{"detail": containing("10240 MiB (ocr.max_unpacked_mb)")}},
		{"in a batch", batchOf(file{Name: "a.zip", Data: bomb}, file{Name: "b.png", Data: picture()}), 200, keys{
			"results.0.code": "too_large", "results.1.text": greeting,
		}},
		{
			"too many", harness.Upload("/v1/jobs", testdoc.ZIP(make([]file, 501)...)), 413,
			keys{"detail": containing("500 files (ocr.max_members)")},
		},
		{"none", harness.Upload("/v1/jobs", testdoc.ZIP()), 400, keys{"detail": containing("holds no files")}},
		{"no LibreOffice", ocr([]byte(`{\rtf1 Text}`)), 400, keys{"code": "unsupported_format", "detail": containing("apt install libreoffice")}},
	} {
		c.check(t, server.Client)
	}
	assert.Less(t, peak(), int64(512<<20))
	server.AwaitMetric(t, 0, "quire_spool_used_bytes")

	sh := newShell(t, harness.Settings{"ocr.max_unpacked_mb": 1, "ocr.max_resident_mb": 80})
	sh.write("a.zip", testdoc.ZIP(file{Name: "a.bin", Data: make([]byte, 2<<20)}))
	sh.write("b.rtf", []byte(`{\rtf1 Text}`))
	assert.Regexp(t, `a.zip: .*limit of 1 MiB.*\n.*b.rtf: .*raise memory.limit_mb`, sh.run(1, "ocr a.zip b.rtf").stderr)
}
