package pdffile

import (
	"cmp"
	"io"
	"maps"
	"slices"
)

// Copier writes a file anew, with its changes, and with only the objects that its catalogue and its information lead to.
// An encrypted file keeps its encryption.
type Copier struct {
	// Edit, unless nil, gives the value to write for each object.
	Edit func(object any) any
	// Recode, unless nil, may change a stream's dictionary, and then returns what writes the data to match.
	Recode func(Ref, *Stream) (write func(io.Writer) error, err error)

	in      *Reader
	out     *Writer
	renamed map[int]Ref
	pending []Ref
}

// Copy writes the file.
func (c *Copier) Copy(w io.Writer, in *Reader) error {
	const perObject = 40 // a third of what both tables take, for the limit is a small share of the memory
	c.in, c.out, c.renamed = in, NewWriter(w), map[int]Ref{}
	c.out.succeed(in)
	root, _ := c.rename(in.Trailer["/Root"]).(Ref)
	if info, ok := c.rename(in.Trailer["/Info"]).(Ref); ok {
		c.out.trailer["/Info"] = info
	}
	for len(c.pending) > 0 {
		batch := c.pending
		c.pending = nil
		// In the file's order, each object stream is unpacked once for a batch.
		slices.SortFunc(batch, func(a, b Ref) int {
			p, q := in.locations.at(a.Number), in.locations.at(b.Number)
			return cmp.Or(p.container-q.container, cmp.Compare(p.offset, q.offset), a.Number-b.Number)
		})
		for _, ref := range batch {
			if int64(len(c.renamed))*perObject > in.limit {
				return ErrMemory
			}
			if err := cmp.Or(c.copy(ref), in.Err(), c.out.Err()); err != nil {
				return err
			}
		}
	}
	return c.out.Finish(root)
}

func (c *Copier) copy(ref Ref) (err error) {
	object := Either(c.in.Resolve(ref), Null)
	if c.Edit != nil {
		object = c.Edit(object)
	}
	stream, isStream := object.(*Stream)
	if !isStream {
		c.out.pack(c.renamed[ref.Number], Source(c.rename(object)))
		return nil
	}
	var write func(io.Writer) error
	if c.Recode != nil {
		if write, err = c.Recode(ref, stream); err != nil {
			return err
		}
	}
	size := int64(unknownSize)
	if write == nil {
		stored, err := c.in.Stored(stream)
		if err != nil {
			return err
		}
		size, write = stored.Size(), func(w io.Writer) error { _, err := io.Copy(w, stored); return err }
	}
	dict := maps.Clone(stream.Dict)
	delete(dict, "/Length")
	c.out.putStream(c.renamed[ref.Number], c.rename(dict).(Dict).Entries(), c.out.crypt.covers(dict), size, write)
	return nil
}

// rename gives a value the new file's references, and notes the objects that they lead to.
func (c *Copier) rename(value any) any {
	switch v := value.(type) {
	case Ref:
		if _, known := c.renamed[v.Number]; !known {
			c.renamed[v.Number], c.pending = c.out.Reserve(), append(c.pending, v)
		}
		return c.renamed[v.Number]
	case Array:
		renamed := make(Array, len(v))
		for i, item := range v {
			renamed[i] = c.rename(item)
		}
		return renamed
	case Dict:
		renamed := make(Dict, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			renamed[key] = c.rename(v[key])
		}
		return renamed
	default:
		return value
	}
}
