package format_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/format"
)

// line sets its words 10 pixels a byte, in the given row of a page.
func line(row int, text string) document.Line {
	top, x := float64(10+30*row), 10.0
	l := document.Line{Text: text, Conf: 0.987654, Quad: document.Box{x, top, x + 10*float64(len(text)), top + 20}.Quad()}
	for word := range strings.FieldsSeq(text) {
		end := x + 10*float64(len(word))
		l.Words = append(l.Words, document.Word{Text: word, Conf: 1, Quad: document.Box{x, top, end, top + 20}.Quad()})
		x = end + 10
	}
	return l
}

// pageOf has a line and a region for each row.
func pageOf(index int, rows ...string) *document.Page {
	page := &document.Page{Index: index, Width: 800, Height: 600, Text: strings.Join(rows, "\n")}
	for i, text := range rows {
		page.Lines = append(page.Lines, line(i, text))
		page.Regions = append(page.Regions, document.Region{
			Label: "text", Role: document.RoleText, Box: page.Lines[i].Quad.Box(), Conf: 0.5, Text: text, Lines: []int{i},
		})
	}
	return page
}

func resultOf(pages ...*document.Page) *document.Result {
	return &document.Result{Engine: "paddle", Lang: "auto", LangApplied: true, Pages: document.PagesOf(pages...)}
}

func written(t *testing.T, f format.Format, result *document.Result) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, format.Write(&out, f, result, format.Options{}))
	return out.String()
}

var streamed = slices.DeleteFunc(format.All(), func(f format.Format) bool { return f == format.PDF })

func TestParse(t *testing.T) {
	for name, want := range map[string]format.Format{"": format.JSON, " hOCR ": format.HOCR, "pdf": format.PDF} {
		got, err := format.Parse(name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := format.Parse("docx")
	assert.Equal(t, document.CodeInvalidField, document.CodeOf(err))
	assert.ErrorContains(t, err, "json, text, markdown, hocr, alto, pdf, ndjson")
}

func TestNegotiate(t *testing.T) {
	for accept, want := range map[string]format.Format{
		"":                                  format.JSON,
		"*/*":                               format.JSON,
		"application/json, text/plain, */*": format.JSON,
		"text/plain, application/json":      format.JSON,
		"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8": format.JSON,
		"application/json;q=0.5, Text/Markdown":                           format.Markdown,
		"text/plain;q=0":                                                  format.JSON,
		";;, application/pdf":                                             format.PDF,
	} {
		assert.Equal(t, want, format.Negotiate(accept), accept)
	}
	extensions := map[string]bool{}
	for _, f := range format.All() {
		assert.Equal(t, f != format.HTML, f == format.Negotiate(f.ContentType()), f)
		extensions[f.Extension()] = true
	}
	assert.Len(t, extensions, len(format.All()))
}

func TestTextJoinsPagesAsJSONDoes(t *testing.T) {
	assert.Equal(t, "a\nb\n\n\n\n<c>\n", written(t, format.Text, resultOf(pageOf(0, "a", "b"), pageOf(1), pageOf(2, "<c>"))))
}

func TestPDFIsNotWrittenHere(t *testing.T) {
	assert.Error(t, format.Write(io.Discard, format.PDF, resultOf(), format.Options{}))
}

func TestAPageThatCannotBeLoadedFailsTheWrite(t *testing.T) {
	lost := errors.New("the spool is gone")
	result := resultOf()
	result.Pages = func(yield func(*document.Page, error) bool) {
		_ = yield(pageOf(0, "first"), nil) && yield(nil, lost)
	}
	for _, f := range streamed {
		assert.ErrorIs(t, format.Write(io.Discard, f, result, format.Options{}), lost, f)
	}
	_, err := format.Summarise(result.Pages)
	assert.ErrorIs(t, err, lost)
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

// A writer that held the document in memory would load every page of its last pass before it noticed.
func TestWritersStreamAndStopWhenTheClientLeaves(t *testing.T) {
	for _, f := range streamed {
		loaded, result := 0, resultOf()
		result.Pages = func(yield func(*document.Page, error) bool) {
			for loaded = 0; loaded < 100 && yield(tablePage(loaded, []string{strings.Repeat("word ", 2000), "1"}), nil); {
				loaded++
			}
		}
		require.ErrorIs(t, format.Write(closedPipe{}, f, result, format.Options{}), io.ErrClosedPipe, f)
		assert.Less(t, loaded, 10, f)
	}
}

func BenchmarkWriteAPage(b *testing.B) {
	rows := strings.Split(strings.Repeat("twelve words make a line of a page that is quite dense\n", 50), "\n")
	result := resultOf(pageOf(0, rows...))
	for _, f := range streamed {
		b.Run(string(f), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, format.Write(io.Discard, f, result, format.Options{}))
			}
		})
	}
}
