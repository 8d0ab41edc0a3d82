package raster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"quire/internal/document"
	"quire/internal/raster/protocol"
	"quire/internal/resource/spool"
)

// Member is a document inside another file, or something there that cannot be read.
type Member struct {
	// Name is its path inside the outermost file. It is relative, and stays inside any folder.
	Name string
	Kind protocol.FileKind
	// Path is its file, unless Err says why it has none.
	Path string
	Err  error
}

// Unpacked is a file that has been taken apart. Its members stay in the spool until it is closed.
type Unpacked struct {
	// Own is the file itself as a document, a message without its attachments. It is nil for an archive or a portfolio.
	Own *Member
	// Count is how many members there are, at any depth, and Bytes the size of their files.
	Count int
	Bytes int64

	dir   *spool.Dir
	disk  *spool.Claim
	index *os.File
}

// Source is a file to unpack.
type Source struct {
	// Name is what the file was sent as, and Lang the language of the request, if it names one.
	Path, Name, Password, Lang string
}

// bytesPerTimeout is how much of a file is unpacked in the time that a page may take.
const bytesPerTimeout = 256 << 20

// Unpack takes out all that a file holds. For most PDFs and all images, that is nothing.
func (r *Rasteriser) Unpack(ctx context.Context, source Source) (*Unpacked, error) {
	d, err := r.newDocument(source.Path, source.Password)
	if err != nil {
		return nil, err
	}
	defer d.file.Close()
	u := &Unpacked{disk: d.disk}
	if u.dir, err = r.opts.Spool.NewDir(); err != nil {
		return nil, err
	}
	req := protocol.Request{Dir: u.dir.Path(), Pages: int(pagesPerTimeout * d.size / bytesPerTimeout), Unpack: protocol.Unpack{
		Name: source.Name, Lang: source.Lang, MaxMembers: r.opts.MaxMembers, MaxBytes: r.opts.MaxUnpackedBytes,
	}}
	reply, index, err := d.callForFile(ctx, protocol.MethodUnpack, req)
	if u.index = index; err != nil {
		u.Close()
		return nil, err
	}
	u.Count, u.Bytes = reply.Unpacked.Members, reply.Unpacked.Bytes
	u.disk.Set(u.Bytes) // what only held others is gone
	if own := reply.Unpacked.Own; own != nil {
		u.Own = new(u.member(*own))
		u.Own.Path = cmp.Or(u.Own.Path, source.Path)
	}
	return u, nil
}

func (u *Unpacked) member(listed protocol.Member) Member {
	m := Member{Name: document.LocalPath(listed.Name), Kind: listed.Kind}
	if listed.Error != nil {
		m.Err = listed.Error
	} else if listed.File > 0 {
		m.Path = filepath.Join(u.dir.Path(), strconv.Itoa(listed.File))
	}
	return m
}

// Members yields them in the order of the file, each before those that it holds.
func (u *Unpacked) Members() iter.Seq2[Member, error] {
	return func(yield func(Member, error) bool) {
		list := json.NewDecoder(io.NewSectionReader(u.index, 0, math.MaxInt64))
		for range u.Count {
			var listed protocol.Member
			if err := list.Decode(&listed); err != nil {
				yield(Member{}, fmt.Errorf("read the list of members: %w", err))
				return
			}
			if !yield(u.member(listed), nil) {
				return
			}
		}
	}
}

// Close removes the members.
func (u *Unpacked) Close() {
	if u.index != nil {
		_ = u.index.Close() // it was only read
	}
	u.dir.Remove()
	u.disk.Set(0)
}
