package sections

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// row is a section, but for its content, which can be as long as the document.
type row struct {
	Length    int      `json:"length"`
	Path      string   `json:"path"`
	Title     string   `json:"title"`
	Level     int      `json:"level"`
	Type      string   `json:"type"`
	KnowID    string   `json:"know_id"`
	Pages     []int    `json:"pages"`
	PageNums  string   `json:"page_nums"`
	Summary   string   `json:"summary"`
	Keywords  string   `json:"keywords"`
	Entities  []entity `json:"entities"`
	ConnectTo string   `json:"connectto,omitempty"`
	Extra     struct {
		PageImages []string `json:"page_images,omitempty"`
	} `json:"extra_metadata"`
}

// writeRows puts the rows' JSON in the scratch file, so that nothing can fail once a reply has begun.
func (res *Result) writeRows(ctx context.Context) error {
	r := res.run
	if r.in.Images {
		if err := each(ctx, r.NodeAssemblyConcurrency, r.pages, r.render); err != nil {
			return err
		}
	}
	start := r.scratch.file.Size()
	w := bufio.NewWriterSize(r.scratch.file, 32<<10)
	for i, n := range r.nodes {
		if i > 0 {
			_ = w.WriteByte(',') // the writer keeps its first error for Flush
		}
		if err := r.writeRow(w, n); err != nil {
			return err
		}
	}
	err := w.Flush()
	res.rows = blob{offset: start, size: r.scratch.file.Size() - start}
	return err
}

func (r *run) writeRow(w *bufio.Writer, n *node) error {
	out, err := r.describeRow(n)
	if err != nil {
		return err
	}
	write := func(text string) {
		if text = strings.TrimSpace(text); text == "" {
			return
		}
		if out.Length > 0 {
			text = "\n\n" + text
		}
		out.Length += utf8.RuneCountInString(text)
		quoted := encode(text)
		_, _ = w.Write(quoted[1 : len(quoted)-1])
	}

	_, _ = w.WriteString(`{"content":"`)
	if n.sameAs != nil {
		out.ConnectTo = r.path(n.sameAs)
		write(fmt.Sprintf("[SAME-AS %s p%d]", out.ConnectTo, r.pages[n.headingPage].number()))
	}
	for _, p := range r.pieces(n) {
		text, err := r.scratch.get(p.text)
		if err != nil {
			return err
		}
		write(string(text))
	}
	_, _ = w.WriteString(`",`)
	_, err = w.Write(encode(out)[1:])
	return err
}

func (r *run) describeRow(n *node) (*row, error) {
	t, err := r.loadTag(n.tag)
	if err != nil {
		return nil, err
	}
	if r.Client != nil && t.Summary == "" {
		t.Summary = emptySummary
	}
	path := r.path(n)
	digest := sha256.Sum256([]byte(path))
	out := &row{
		Path: path, Title: n.title, Level: n.level, Type: "page", KnowID: fmt.Sprintf("node_%x", digest[:12]),
		Summary: t.Summary, Entities: append([]entity{}, t.Entities...),
	}

	var numbers, keywords []string
	for _, p := range r.pieces(n) {
		out.Pages, numbers = append(out.Pages, p.number()), append(numbers, strconv.Itoa(p.number()))
		if r.in.Images && p.image.size > 0 {
			out.Extra.PageImages = append(out.Extra.PageImages, p.imageName())
		}
	}
	for _, e := range t.Entities {
		keywords = append(keywords, strings.ReplaceAll(e.Text, ";", ","))
	}
	out.PageNums, out.Keywords = strings.Join(numbers, ","), strings.Join(keywords, ";")
	return out, nil
}

// encode is the JSON of a value that is made of strings and finite numbers, and so always has one.
func encode(value any) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n"))
}
