// Package pdftools judges PDFs with other people's programs.
package pdftools

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testenv"
)

// Extractors names the programs that Texts knows.
var Extractors = []string{"Poppler", "PDFium", "pdf.js"}

const (
	pdfium = `
import sys, pypdfium2
for path in sys.argv[1:]:
    print(*(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)), "\0")`
	// Its viewer searches the items joined so.
	pdfJS = `
const {getDocument} = await import(process.argv[1]);
for (const url of process.argv.slice(2)) {
  const pdf = await getDocument({url, verbosity: 0}).promise;
  for (let i = 1; i <= pdf.numPages; i++) {
    const {items} = await (await pdf.getPage(i)).getTextContent();
    process.stdout.write(items.map(item => item.str + (item.hasEOL ? "\n" : "")).join("") + "\n");
  }
  process.stdout.write("\0");
}`
)

// Texts is the words that an extractor finds in each file, with a space between them.
func Texts(tb testing.TB, extractor string, paths ...string) []string {
	tb.Helper()
	var all string
	switch extractor {
	case "PDFium":
		all = string(testenv.Output(tb, "python3", append([]string{"-c", pdfium}, paths...)...))
	case "pdf.js":
		library := filepath.Join(testenv.Root(), ".cache/node-tests/node_modules/pdfjs-dist/legacy/build/pdf.mjs")
		quiet := "console.log = () => {};" // it warns that it cannot draw
		all = string(testenv.Output(tb, "node", append([]string{"--input-type=module", "-e", quiet + pdfJS, library}, paths...)...))
	default:
		for _, path := range paths {
			all += string(testenv.Output(tb, "pdftotext", path, "-")) + "\x00"
		}
	}
	texts := strings.Split(all, "\x00")[:len(paths)]
	for i, text := range texts {
		texts[i] = strings.Join(strings.Fields(text), " ")
	}
	return texts
}

// Phrases counts the runs of four words in some lines, and how many of them a text has.
func Phrases(lines []string, text string) (found, all int) {
	const length = 4
	for _, line := range lines {
		for words := strings.Fields(line); len(words) >= length; words = words[1:] {
			if all++; strings.Contains(text, strings.Join(words[:length], " ")) {
				found++
			}
		}
	}
	return found, all
}

// NotPDFA gives the clauses of PDF/A-2b that veraPDF finds broken, for each of the files that break any.
func NotPDFA(tb testing.TB, paths ...string) map[string][]string {
	tb.Helper()
	args := []string{
		"-XX:TieredStopAtLevel=1", "-cp", filepath.Join(testenv.Root(), ".cache/verapdf/greenfield-apps.jar"),
		"org.verapdf.apps.GreenfieldCliWrapper", "--flavour", "2b", "--format", "text", "--verbose",
	}
	out, _ := exec.CommandContext(tb.Context(), testenv.Program(tb, "java"), append(args, paths...)...).Output() // it fails with any file
	broken, verdicts, path := map[string][]string{}, 0, ""
	for line := range strings.Lines(string(out)) {
		switch verdict, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); verdict {
		case "PASS":
			verdicts++
		case "FAIL":
			verdicts, path = verdicts+1, strings.TrimSuffix(rest, " 2b")
		default:
			broken[path] = append(broken[path], strings.TrimPrefix(strings.TrimSpace(line), "FAIL "))
		}
	}
	require.Equal(tb, len(paths), verdicts, "%s", out)
	return broken
}
