package heif

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// maxMeta is far above the size of any camera's description of its images.
const maxMeta = 1 << 20

// item is one entry of a file: a coded image, a grid of them, or metadata.
type item struct {
	kind       string
	properties []property
	inline     bool // its extents are in the description, not the file
	extents    [][2]int64
	tiles      []int // of a grid
	auxiliary  []int // images that go with it, such as its alpha
}

type property struct {
	name string
	body []byte
}

// meta is a file's description of its items.
type meta struct {
	src, inline *io.SectionReader
	primary     int
	items       map[int]*item
}

func readMeta(src *io.SectionReader) (*meta, error) {
	section, err := Find(src, "meta")
	if err != nil {
		return nil, err
	}
	if section.Size() > maxMeta {
		return nil, fmt.Errorf("%w: a description of its images that is over %d MiB", errors.ErrUnsupported, maxMeta>>20)
	}
	data, err := io.ReadAll(section)
	if err != nil {
		return nil, err
	}
	m := &meta{src: src, inline: io.NewSectionReader(nil, 0, 0), items: map[int]*item{}}
	all := &fields{data: data}
	all.version()
	for name, f := range all.boxes() {
		switch name {
		case "pitm":
			version, _ := f.version()
			m.primary = f.id(version > 0)
		case "iinf":
			m.readKinds(f)
		case "iloc":
			m.readExtents(f)
		case "iref":
			m.readReferences(f)
		case "iprp":
			m.readProperties(f)
		case "idat":
			m.inline = io.NewSectionReader(bytes.NewReader(f.data), 0, int64(len(f.data)))
		}
		if f.short {
			return nil, errBox
		}
	}
	if all.short {
		return nil, errBox
	}
	return m, nil
}

func (m *meta) item(id int) *item {
	if m.items[id] == nil {
		m.items[id] = new(item)
	}
	return m.items[id]
}

func (m *meta) readKinds(f *fields) {
	version, _ := f.version()
	f.id(version > 0) // the count
	for _, entry := range f.boxes() {
		if version, _ := entry.version(); version >= 2 {
			it := m.item(entry.id(version > 2))
			entry.number(2) // protection
			it.kind = string(entry.bytes(4))
		}
	}
}

func (m *meta) readExtents(f *fields) {
	version, _ := f.version()
	sizes := f.number(2)
	offsetSize, lengthSize, baseSize, indexSize := sizes>>12, sizes>>8&15, sizes>>4&15, sizes&15*min(version, 1)
	for range f.times(f.id(version > 1)) {
		it := m.item(f.id(version > 1))
		it.inline = version > 0 && f.number(2)&15 == 1
		f.number(2) // the data's file, which is always this one
		base, count := f.number(baseSize), f.number(2)
		if lengthSize == 0 {
			count = min(count, 1)
		}
		for range f.times(count) {
			f.number(indexSize)
			it.extents = append(it.extents, [2]int64{int64(base + f.number(offsetSize)), int64(f.number(lengthSize))})
		}
	}
}

func (m *meta) readReferences(f *fields) {
	version, _ := f.version()
	for kind, reference := range f.boxes() {
		from := reference.id(version > 0)
		for range reference.times(reference.number(2)) {
			switch to := reference.id(version > 0); kind {
			case "dimg":
				m.item(from).tiles = append(m.item(from).tiles, to)
			case "auxl":
				m.item(to).auxiliary = append(m.item(to).auxiliary, from)
			}
		}
	}
}

func (m *meta) readProperties(f *fields) {
	var all []property
	for name, list := range f.boxes() {
		if name == "ipco" {
			for name, p := range list.boxes() {
				all = append(all, property{name, p.data})
			}
		}
		if name != "ipma" {
			continue
		}
		version, flags := list.version()
		size := 1 + flags&1
		for range list.times(list.number(4)) {
			it := m.item(list.id(version > 0))
			for range list.times(list.number(1)) {
				// The top bit says whether the property is essential.
				if index := list.number(size) & (1<<(8*size-1) - 1); 0 < index && index <= len(all) {
					it.properties = append(it.properties, all[index-1])
				}
			}
		}
	}
}

// property is the body of the item's first property of this name whose body starts with prefix.
func (it *item) property(name, prefix string) []byte {
	for _, p := range it.properties {
		if p.name == name && bytes.HasPrefix(p.body, []byte(prefix)) {
			return p.body
		}
	}
	return nil
}

// data is where an item's bytes are, and how many there are.
func (m *meta) data(it *item) (parts []*io.SectionReader, size int64, err error) {
	src := m.src
	if it.inline {
		src = m.inline
	}
	for _, extent := range it.extents {
		start, length := extent[0], extent[1]
		if length == 0 {
			length = src.Size() - start
		}
		if size += length; start < 0 || length <= 0 || length > src.Size()-start || size > src.Size() {
			return nil, 0, io.ErrUnexpectedEOF
		}
		parts = append(parts, io.NewSectionReader(src, start, length))
	}
	return parts, size, nil
}

func join(parts ...*io.SectionReader) io.Reader {
	readers := make([]io.Reader, len(parts))
	for i, part := range parts {
		readers[i] = io.NewSectionReader(part, 0, part.Size())
	}
	return io.MultiReader(readers...)
}
