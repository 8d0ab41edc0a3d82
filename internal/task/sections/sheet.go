package sections

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster"
	"quire/internal/resource/spool"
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

// blob is a stretch of the scratch file. The zero blob is empty.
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

// sheet is what is known of one page.
type sheet struct {
	index int
	text  blob
	// bodyStart is where the text goes on after a running header.
	bodyStart int
	// wanting says why the text is missing or not to be trusted. It is empty for a page that is read, or blank.
	wanting string
	// found are the headings on the page, and marks the bookmarks that lead to it.
	found, marks []heading
	// crowded means that the page may have more headings than a model was allowed to list.
	crowded bool
	tag     blob

	rendering sync.Mutex
	image     blob
	ink       float64
	// unrenderable says why the page has no image.
	unrenderable string
}

// number counts from 1, as rows do.
func (s *sheet) number() int { return s.index + 1 }

func (r *run) addSheet(page *document.Page) (err error) {
	text := strings.TrimSpace(page.Text)
	s := &sheet{index: page.Index, wanting: page.Unread}
	switch {
	case s.wanting != "":
	case page.Degraded == document.DegradedLooping, page.Degraded == document.DegradedTruncated:
		s.wanting = "its reading is " + string(page.Degraded)
	case text == "" && !page.Blank && r.Client != nil:
		s.wanting = "it has no text of its own"
	}
	for _, region := range page.Regions {
		header := strings.TrimSpace(region.Text)
		rest, leads := strings.CutPrefix(text[s.bodyStart:], header)
		if region.Role != document.RoleHeader || !leads {
			break
		}
		s.bodyStart = len(text) - len(strings.TrimSpace(rest))
	}
	if r.Client == nil {
		s.found = headingsOf(page)
	}
	r.sheets = append(r.sheets, s)
	s.text, err = r.scratch.put([]byte(text))
	return err
}

// render gives the sheet its image, or the reason why it has none, once. The pixels
// are given back before it returns, so a call that waits at the gate holds only disk.
func (r *run) render(ctx context.Context, s *sheet) error {
	s.rendering.Lock()
	defer s.rendering.Unlock()
	if s.image.size > 0 || s.unrenderable != "" {
		return nil
	}
	err := r.in.Doc.View(ctx, s.index, raster.Target{DPI: imageDPI, LongestSide: r.LongestSide, Colour: true}, func(img *pixels.Image) (err error) {
		var encoded bytes.Buffer
		if err := pixels.EncodeJPEG(&encoded, img, imageQuality); err != nil {
			return err
		}
		s.ink = pixels.Ink(img)
		s.image, err = r.scratch.put(encoded.Bytes())
		return err
	})
	if failure, ok := errors.AsType[*document.PageError](err); ok {
		s.unrenderable = failure.Why
		return nil
	}
	return err
}
