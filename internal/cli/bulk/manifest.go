package bulk

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"

	"quire/internal/format"
)

// manifestName, with its format's extension, lists at the top of the output every file that the last command met.
const manifestName = "quire-manifest"

func isManifest(name string) bool {
	return name == manifestName+format.NDJSON.Extension() || name == manifestName+format.CSV.Extension()
}

// status is what became of a file.
type status string

const (
	statusRead       status = "read"
	statusSkipped    status = "skipped"  // its result was finished
	statusCopied     status = "copied"   // from that of a file with the same bytes
	statusUnpacked   status = "unpacked" // it has only members
	statusFailed     status = "failed"
	statusPassedOver status = "passed_over"
	statusNotReached status = "not_reached" // the command was stopped
)

// row is a line of the manifest. What is not known is null.
type row struct {
	Path       string   `json:"path"`
	Status     status   `json:"status"`
	SHA256     *string  `json:"sha256"`
	Type       *string  `json:"type"`
	Pages      *int     `json:"pages"`
	OCR        *int     `json:"ocr_pages"`
	Blank      *int     `json:"blank_pages"`
	Doubtful   *int     `json:"doubtful_pages"`
	Unread     *int     `json:"unread_pages"`
	Confidence *float64 `json:"confidence"`
	Languages  []string `json:"languages"`
	Output     *string  `json:"output"`
	SameAs     *string  `json:"same_as"`
	Error      *string  `json:"error"`
}

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// rowOf is a file's row, as JSON.
func (p *Plan) rowOf(f *file) string {
	known := cmp.Or(f.made.facts, &facts{Type: f.kind})
	r := row{
		Path: f.name, Status: cmp.Or(f.status, statusNotReached), SHA256: orNull(known.SHA256), Type: orNull(string(known.Type)),
		Pages: orNull(known.Pages), SameAs: orNull(f.sameAs), Error: orNull(cmp.Or(f.failure, f.omitted)),
	}
	if t := known.Tally; t != nil {
		r.OCR, r.Blank, r.Doubtful, r.Unread, r.Confidence, r.Languages = &t.OCR, &t.Blank, &t.Doubtful, &t.Unread, t.Confidence, t.Languages
	}
	if f.result != "" {
		r.Output = new(p.output.shown(f.result))
	}
	if f.failure != "" {
		r.Status = statusFailed
	} else if f.omitted != "" {
		r.Status = statusPassedOver
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(r) // its numbers are finite
	return text.String()
}

// writeManifest returns what to call it.
func (p *Plan) writeManifest(ctx context.Context) (string, error) {
	target := p.output.path(manifestName + p.Manifest.Extension())
	d, err := p.output.newDraft(ctx, target)
	if err != nil {
		return "", err
	}
	defer d.discard()
	out := bufio.NewWriter(d)
	write := func(line string) error {
		_, err := out.WriteString(line)
		return err
	}
	if p.Manifest == format.CSV {
		write = csvRows(out)
	}
	for t, err := range p.index.tasks(ctx, "", "true") {
		if err == nil && t.row == "" {
			t.row = p.rowOf(&file{task: t})
		}
		if err == nil {
			err = write(t.row)
		}
		if err != nil {
			return "", err
		}
	}
	if err := out.Flush(); err != nil {
		return "", err
	}
	return p.output.shown(target), p.output.keep(ctx, d, target, record{})
}

// csvRows writes the heading, and returns what writes a row that it is given as JSON.
func csvRows(w io.Writer) func(line string) error {
	_, _ = io.WriteString(w, "\uFEFF") // which Excel needs; the next write repeats the error
	out := csv.NewWriter(w)
	out.UseCRLF = true
	var columns []string
	for field := range reflect.TypeFor[row]().Fields() {
		columns = append(columns, field.Tag.Get("json"))
	}
	_ = out.Write(columns) // the same
	return func(line string) error {
		var values map[string]any
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber()
		if err := decoder.Decode(&values); err != nil {
			return err
		}
		cells := make([]string, len(columns))
		for i, column := range columns {
			switch value := values[column].(type) {
			case nil:
			case []any:
				cells[i] = strings.Trim(fmt.Sprint(value), "[]")
			default:
				cells[i] = format.InertCell(fmt.Sprint(value))
			}
		}
		return out.WriteAll([][]string{cells})
	}
}
