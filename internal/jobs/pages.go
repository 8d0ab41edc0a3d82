package jobs

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/resource/spool"
)

// pageVersion covers a stored page: the JSON of a document.Page, in gzip.
const pageVersion = 1

// compressedPage is a page as it is stored, with what its job counts.
type compressedPage struct {
	data            []byte
	unread, hasText bool
}

// compressor compresses one page at a time, since a compressor takes a megabyte.
type compressor struct {
	mu  sync.Mutex
	zip *gzip.Writer
}

func (p *compressor) compress(page *document.Page) (compressedPage, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var data bytes.Buffer
	if p.zip == nil {
		p.zip, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	}
	p.zip.Reset(&data)
	err := errors.Join(json.NewEncoder(p.zip).Encode(page), p.zip.Close())
	return compressedPage{data: data.Bytes(), unread: page.Unread != "", hasText: strings.TrimSpace(page.Text) != ""}, err
}

// decompress fails for a page whose JSON is longer than size.
func decompress(version int, data []byte, size int64) (*document.Page, error) {
	if version > pageVersion {
		return nil, newerData("page", version, pageVersion)
	}
	zip, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, damaged("page", err)
	}
	var text bytes.Buffer
	_, err = text.ReadFrom(io.LimitReader(zip, size+1)) // to its end, where the checksum is
	page := &document.Page{}
	if err := errors.Join(err, json.Unmarshal(text.Bytes(), page)); err != nil {
		return nil, damaged("page", err)
	}
	return page, nil
}

// insertPage saves and counts a page, unless another run has.
func insertPage(ctx context.Context, tx *store.Tx, job *Job, position int, page compressedPage) error {
	inserted, err := tx.Exec(ctx, "INSERT INTO quire_pages (job, place, version, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
		job.ID, position, pageVersion, page.data)
	if err != nil || inserted == 0 {
		return err
	}
	job.PagesDone++
	if page.unread {
		job.PagesUnread++
	}
	if page.hasText {
		job.pagesWithText++
	}
	return nil
}

// missingPages lists the positions in a slice that have no page yet.
func (s *Service) missingPages(ctx context.Context, part slice) ([]int, error) {
	saved := map[int]bool{}
	err := s.store.Query(ctx, func(row store.Row) error {
		var position int
		err := row.Scan(&position)
		saved[position] = true
		return err
	}, "SELECT place FROM quire_pages WHERE job = $1 AND place >= $2 AND place < $3", part.Job, part.From, part.To)

	var missing []int
	for position := part.From; position < part.To; position++ {
		if !saved[position] {
			missing = append(missing, position)
		}
	}
	return missing, err
}

// savedPage is what is known of a page without loading it.
type savedPage struct {
	position int
	size     int64 // of its JSON
}

// loadFactor is how many times the size of its JSON a page takes to load and format.
const loadFactor = 6

// Pages yields the saved pages of a job from one position among them up to another,
// and stops early at the first that is not there yet. It holds no connection in between.
func (s *Service) Pages(ctx context.Context, job *Job, from, to int) spool.StoredPages {
	const batch = 64
	to = min(to, job.NumPages)
	return func(yield func(spool.Stored, error) bool) {
		for next := from; next < to; {
			end := min(next+batch, to)
			saved, err := s.savedPages(ctx, job.ID, next, end)
			if err != nil {
				yield(spool.Stored{}, err)
				return
			}
			for _, page := range saved {
				load := func() (*document.Page, error) { return s.loadPage(ctx, job.ID, page) }
				if page.position != next || !yield(spool.Stored{Bytes: loadFactor * page.size, Load: load}, nil) {
					return
				}
				next++
			}
			if next < end {
				return
			}
		}
	}
}

func (s *Service) savedPages(ctx context.Context, job string, from, to int) (pages []savedPage, err error) {
	// Gzip ends with the size of its content. Damage there cannot claim more than deflate could hold.
	const maxRatio = 1032
	err = s.store.Query(ctx, func(row store.Row) error {
		var (
			page savedPage
			size int64
			end  []byte
		)
		err := row.Scan(&page.position, &size, &end)
		if len(end) == 4 {
			page.size = min(int64(binary.LittleEndian.Uint32(end)), maxRatio*size)
		}
		pages = append(pages, page)
		return err
	}, `SELECT place, length(data), substr(data, length(data) - 3) FROM quire_pages
		WHERE job = $1 AND place >= $2 AND place < $3 ORDER BY place`, job, from, to)
	return pages, err
}

func (s *Service) loadPage(ctx context.Context, job string, page savedPage) (*document.Page, error) {
	var (
		version int
		data    []byte
	)
	err := s.store.Query(ctx, store.Into(&version, &data),
		"SELECT version, data FROM quire_pages WHERE job = $1 AND place = $2", job, page.position)
	if err != nil {
		return nil, err
	}
	if version == 0 {
		return nil, errErased
	}
	return decompress(version, data, page.size)
}

var errErased = document.Errorf(document.CodeNotFound, "the job was erased while its result was being read")

// AllPages yields every page of a job that has been read.
func (s *Service) AllPages(ctx context.Context, job *Job) spool.StoredPages {
	return func(yield func(spool.Stored, error) bool) {
		count := 0
		for page, err := range s.Pages(ctx, job, 0, job.NumPages) {
			if !yield(page, err) || err != nil {
				return
			}
			count++
		}
		if count < job.NumPages {
			yield(spool.Stored{}, errErased)
		}
	}
}
