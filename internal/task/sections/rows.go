package sections

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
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
	Part      int      `json:"part,omitempty"`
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
	for _, n := range r.nodes {
		if err := r.writeSection(w, n); err != nil {
			return err
		}
	}
	err := w.Flush()
	res.rows = blob{offset: start, size: r.scratch.file.Size() - start}
	return err
}

// writeSection writes a row, or with a ChunkSize as many as it takes.
func (r *run) writeSection(w *bufio.Writer, n *node) error {
	eachText := func(do func(string, piece)) error {
		pieces := r.pieces(n)
		if n.sameAs != nil {
			do(fmt.Sprintf("[SAME-AS %s p%d]", r.path(n.sameAs), r.pages[n.headingPage].number()), pieces[0])
		}
		for _, p := range pieces {
			text, err := r.scratch.get(p.text)
			if err != nil {
				return err
			}
			do(strings.TrimSpace(string(text)), p)
		}
		return nil
	}
	part := 0
	if r.in.ChunkSize != nil {
		parts := &parter{limit: *r.in.ChunkSize, emit: func(text string, pieces []piece) error {
			part++
			return r.writeRow(w, n, part, pieces, func(do func(string, piece)) error {
				do(text, pieces[0])
				return nil
			})
		}}
		err := eachText(parts.add)
		if parts.flush(); part > 0 || err != nil {
			return errors.Join(err, parts.err)
		}
	}
	return r.writeRow(w, n, part, r.pieces(n), eachText)
}

func (r *run) writeRow(w *bufio.Writer, n *node, part int, pieces []piece, eachText func(func(string, piece)) error) error {
	out, err := r.describeRow(n, part, pieces)
	if err != nil {
		return err
	}
	if r.rows++; r.rows > 1 {
		_ = w.WriteByte(',') // the writer keeps its first error for Flush
	}
	write := func(text string, _ piece) {
		if text == "" {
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
	if err := eachText(write); err != nil {
		return err
	}
	_, _ = w.WriteString(`",`)
	_, err = w.Write(encode(out)[1:])
	return err
}

func (r *run) describeRow(n *node, part int, pieces []piece) (*row, error) {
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

	if out.Part = part; part > 1 {
		out.KnowID += fmt.Sprintf("_%d", part)
	}
	if n.sameAs != nil {
		out.ConnectTo = r.path(n.sameAs)
	}

	var numbers, keywords []string
	for _, p := range pieces {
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
