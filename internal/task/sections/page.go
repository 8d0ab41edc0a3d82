package sections

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/format"
	"quire/internal/raster"
	"quire/internal/resource/spool"
	"quire/internal/structure"
)

const (
	imageDPI     = 200
	imageQuality = 85
	imageType    = "image/jpeg"
)

// scratch is one file that holds everything too large to keep in memory.
type scratch struct {
	mu   sync.Mutex
	file *spool.File
}

// blob is a span of the scratch file. The zero blob is empty.
type blob struct{ offset, size int64 }

func (s *scratch) put(data []byte) (blob, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := blob{offset: s.file.Size(), size: int64(len(data))}
	_, err := s.file.Write(data)
	return b, err
}

func (s *scratch) open(b blob) *io.SectionReader {
	return io.NewSectionReader(s.file, b.offset, b.size)
}

func (s *scratch) get(b blob) ([]byte, error) {
	data := make([]byte, b.size)
	_, err := io.ReadFull(s.open(b), data)
	return data, err
}

// pageInfo is what is known of one page.
type pageInfo struct {
	index int
	text  blob
	// bodyStart is where the text goes on after a running header.
	bodyStart int
	// unread says why the text is missing or not to be trusted. It is empty for a page that is read, or blank.
	unread string
	// found are the headings on the page, and bookmarks those that lead to it.
	found, bookmarks []heading
	// titlesCut means that the page may have more headings than a model was allowed to list.
	titlesCut bool
	tag       blob

	rendering sync.Mutex
	image     blob
	ink       float64
	// unrenderable says why the page has no image.
	unrenderable string
}

// number counts from 1, as rows do.
func (pg *pageInfo) number() int { return pg.index + 1 }

// textOf is a page's blocks as plain text, without running titles and page numbers, and with tables as pipes.
func textOf(page structure.Page) (text string, bodyStart int) {
	var out strings.Builder
	for _, b := range page.Joined() {
		part := b.Text()
		switch {
		case b.Running, b.Role == structure.RoleNotice:
			continue
		case b.Table != nil:
			part = format.TablePipes(b)
		case b.Role == document.RoleFigure:
			part = b.Lettering + "\n" + part
		case b.Role == document.RoleList:
			part = b.Marker + " " + part
		}
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		if b.Role == document.RoleHeader && bodyStart == out.Len() {
			bodyStart += len(part + "\n\n")
		}
		out.WriteString(part + "\n\n")
	}
	text = strings.TrimSpace(out.String())
	return text, min(bodyStart, len(text))
}

func (r *run) addPage(page structure.Page) (err error) {
	text, bodyStart := textOf(page)
	pg := &pageInfo{index: page.Index, bodyStart: bodyStart, unread: page.Unread}
	switch {
	case pg.unread != "":
	case page.Degraded == document.DegradedLooping, page.Degraded == document.DegradedTruncated:
		pg.unread = "its reading is " + string(page.Degraded)
	case strings.TrimSpace(page.Text) == "" && !page.Blank && !page.NoText && r.Client != nil:
		pg.unread = "it has no text of its own"
	}
	if r.Client == nil {
		pg.found = headingsOf(page)
		r.declared = r.declared || slices.ContainsFunc(page.Blocks, func(b structure.Block) bool { return b.Declared })
	}
	r.pages = append(r.pages, pg)
	pg.text, err = r.scratch.put([]byte(text))
	return err
}

// render gives the page its image, or the reason why it has none, once. The pixels
// are given back before it returns, so a call that waits at the gate holds only disk.
func (r *run) render(ctx context.Context, pg *pageInfo) error {
	pg.rendering.Lock()
	defer pg.rendering.Unlock()
	if pg.image.size > 0 || pg.unrenderable != "" {
		return nil
	}
	target := raster.Target{DPI: imageDPI, LongestSide: r.LongestSide, Colour: true}
	err := r.in.Doc.View(ctx, pg.index, target, func(img *pixels.Image) (err error) {
		var encoded bytes.Buffer
		if err := pixels.EncodeJPEG(&encoded, img, imageQuality); err != nil {
			return err
		}
		pg.ink = pixels.Ink(img)
		pg.image, err = r.scratch.put(encoded.Bytes())
		return err
	})
	if failure, ok := errors.AsType[*document.PageError](err); ok {
		pg.unrenderable = failure.Why
		return nil
	}
	return err
}
