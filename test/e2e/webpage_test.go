package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document/pixels"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// browsers has each one's program, by its name in Puppeteer.
var browsers = map[string]string{"chrome": "chromium", "firefox": "firefox-esr"}

func priceList(tb testing.TB) []byte {
	return drawn(tb, set("B", 18, 72, 740, "Price list")+set("R", 11, 72, 700, notice...)+
		set("B", 11, 72, 590, "Item")+set("B", 11, 250, 590, "Code")+set("B", 11, 350, 590, "Price")+
		set("R", 11, 72, 576, "=1+1", "<b>Petrol")+set("R", 11, 250, 576, "007", "3/4")+set("R", 11, 350, 576, "1.70", "-1.85")+
		set("R", 11, 72, 480, "The rent is 900 1200 a month.")+"121 483.5 m 139 483.5 l S\n")
}

// webPageFiles makes the folder that the scripts in testdata/webpage take their files from.
func webPageFiles(tb testing.TB) string {
	dir := tb.TempDir()
	line := testdoc.Text("From the clipboard").PNG()
	noisy, _ := testdoc.Noisy(8)
	for name, content := range map[string][]byte{
		"letter.pdf": testdoc.TextPDF(
			testdoc.Text("Invoice for apples", "<script>alert(1)</script>", "The part-time clerk has accom-", "modated the Café’s order."),
			testdoc.Text("More apples and apples follow"),
		),
		"it's a table.pdf": priceList(tb), "signed.pdf": []byte(signedPDF), "sideways.png": testdoc.PNG(pixels.Rotate(noisy, 90)),
		"line.png": line, "pile/inner/10.png": line, "pile/inner/2.png": line, "pile/.DS_Store": line,
		"a.zip":     testdoc.ZIP(file{Name: "in.pdf", Data: testdoc.Attaching("Inside", "")}, file{Name: "b.txt", Data: []byte("text")}),
		"noise.bin": bytes.Repeat([]byte{0, 200, 7}, 50),
	} {
		require.NoError(tb, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(tb, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	testenv.Output(tb, "qpdf", "--encrypt", "secret", "owner", "256", "--", filepath.Join(dir, "letter.pdf"), filepath.Join(dir, "locked.pdf"))
	return dir
}

// finishedJob sends a job, and returns its id once it has ended.
func finishedJob(tb testing.TB, client harness.Client, name string, file []byte) string {
	id := fmt.Sprint(client.Do(tb, harness.Form("/v1/jobs", harness.File("file", name, file))).Expect(tb,
		http.StatusAccepted).Object(tb)["id"])
	tb.Cleanup(func() { client.Do(tb, del("/v1/jobs/"+id)) }) // or its copy would stay in the spool for a minute
	for deadline := time.Now().Add(harness.Patience); client.Get(tb, "/v1/jobs/"+id).Object(tb)["finished_at"] == nil; {
		require.True(tb, time.Now().Before(deadline), "the job did not end")
		time.Sleep(50 * time.Millisecond)
	}
	return id
}

func longJob(tb testing.TB, client harness.Client, linesPerPage int) string {
	pages := testdoc.ProsePages(1, 500, linesPerPage)
	for i := range pages {
		pages[i].Lines[0] = fmt.Sprint("Sheet number ", i+1)
	}
	return finishedJob(tb, client, "long.pdf", testdoc.TextPDF(pages...))
}

func useWebPage(tb testing.TB, client harness.Client, browser, dir, longJob, group string) []byte {
	output, err := exec.CommandContext(tb.Context(), testenv.Program(tb, "node"), "testdata/webpage/run.mjs",
		browser, testenv.Program(tb, browsers[browser]), client.URL, client.Token, dir, longJob, group).CombinedOutput()
	require.NoError(tb, err, "%s", output)
	return output
}

func TestWebPage(t *testing.T) {
	client, dir := shared.Server(t).As(otherToken), webPageFiles(t)
	long := longJob(t, client, 2)
	t.Run("in", func(t *testing.T) {
		for browser := range browsers {
			t.Run(browser, func(t *testing.T) {
				t.Parallel()
				useWebPage(t, client, browser, dir, long, "")
			})
		}
	})

	tables, err := filepath.Glob(filepath.Join(dir, "*.xls*"))
	require.NoError(t, err)
	require.Len(t, tables, 8, "from the clipboard and as XLSX, in two browsers at two widths")
	const quotingText = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true,true"
	testenv.Output(t, "soffice", append([]string{
		"-env:UserInstallation=file://" + t.TempDir(), "--headless", "--convert-to", quotingText, "--outdir", dir,
	}, tables...)...)
	for _, table := range tables {
		cells, err := os.ReadFile(table[:len(table)-len(filepath.Ext(table))] + ".csv")
		require.NoError(t, err)
		assert.Equal(t, `"Item","Code","Price"`+"\n"+`"=1+1","007",1.70`+"\n"+`"<b>Petrol","3/4",-1.85`+"\n", string(cells), table)
	}
}

// BenchmarkWebPage reports the longest that the page stands still while 500 full pages are scrolled through and searched.
func BenchmarkWebPage(b *testing.B) {
	client := shared.Server(b).Client
	long := longJob(b, client, testdoc.FullPage)
	for browser := range browsers {
		b.Run(browser, func(b *testing.B) {
			longest := 0
			for b.Loop() {
				output := useWebPage(b, client, browser, b.TempDir(), long, "aLongDocument")
				for _, match := range regexp.MustCompile(`longest frame: (\d+)`).FindAllSubmatch(output, -1) {
					ms, _ := strconv.Atoi(string(match[1]))
					longest = max(longest, ms)
				}
			}
			b.ReportMetric(float64(longest), "longest-frame-ms")
		})
	}
}

func TestResultsOfSeveralJobsComeAsOneZIP(t *testing.T) {
	client := shared.Server(t).Client
	letter := testdoc.TextPDF(testdoc.Text("A letter"))
	ids := fmt.Sprintf(`{"ids":[%q,%q,%q,%q]}`, finishedJob(t, client, `..\..\a.pdf`, letter), finishedJob(t, client, "left-out.pdf", letter),
		finishedJob(t, client, "signed.pdf", []byte(signedPDF)), finishedJob(t, client.As(otherToken), "theirs.pdf", letter))
	for query, want := range map[string]map[string]string{
		"format=text": {
			"_/_/a.txt": "^A letter", "left-out (2).txt": "^A letter", "signed.txt": "",
			"LEFT-OUT.txt": "^job_.*no such job",
		},
		"format=pdf":             {"_/_/a.pdf": "^%PDF", "left-out.pdf": "%%EOF", "LEFT-OUT.txt": "^signed.pdf: the PDF is signed.*\njob_"},
		"format=pdf&unlock=true": {"_/_/a.pdf": "^%PDF", "left-out.pdf": "%%EOF", "LEFT-OUT.txt": "^signed.pdf"},
	} {
		body := call(t, client, harness.JSON("/v1/jobs/results?"+query, ids)).Expect(t, http.StatusOK).Body
		archive := openZIP(t, body)
		assert.Len(t, archive.File, len(want))
		for name, pattern := range want {
			content, err := fs.ReadFile(archive, name)
			require.NoError(t, err)
			assert.Regexp(t, cmp.Or(pattern, "^"), string(content), name)
		}
	}
	refused(t, call(t, client, harness.JSON("/v1/jobs/results?format=docx", ids)), http.StatusBadRequest, "invalid_field", "format")
	call(t, client, harness.JSON("/v1/jobs/results", `{"ids":[]}`)).Expect(t, http.StatusUnprocessableEntity)
}
