package decode

import (
	"encoding/binary"
	"io"
)

// The TIFF tags that are used. EXIF data has the same structure and tags.
const (
	tagSubfileType    = 254
	tagOldSubfileType = 255
	tagWidth          = 256
	tagHeight         = 257
	tagBits           = 258
	tagCompression    = 259
	tagPhotometric    = 262
	tagFillOrder      = 266
	tagStripOffsets   = 273
	tagOrientation    = 274
	tagSamples        = 277
	tagRowsPerStrip   = 278
	tagStripSizes     = 279
	tagXResolution    = 282
	tagYResolution    = 283
	tagPlanar         = 284
	tagGroup3Options  = 292
	tagResolutionUnit = 296
	tagPredictor      = 317
	tagPalette        = 320
	tagTileWidth      = 322
	tagTileHeight     = 323
	tagTileOffsets    = 324
	tagTileSizes      = 325
	tagExtraSamples   = 338
	tagSampleFormat   = 339
	tagJPEGTables     = 347
	tagOldJPEGStream  = 513
)

type tiffFile struct {
	src   *io.SectionReader
	order binary.ByteOrder
	word  int64 // the size of an offset: 4, or 8 in BigTIFF
	first int64 // directory
}

func readTIFFHeader(src *io.SectionReader) (*tiffFile, error) {
	const bigVersion = 43
	head, err := read(src, 0, 16)
	if err != nil {
		return nil, err
	}
	f := &tiffFile{src: src, order: binary.BigEndian, word: 4}
	if head[0] == 'I' {
		f.order = binary.LittleEndian
	}
	if f.order.Uint16(head[2:]) == bigVersion {
		f.word = 8
	}
	f.first = f.unsigned(head[f.word : 2*f.word])
	return f, nil
}

// unsigned is the number that fills b. One too large for an int64 is taken as very large.
func (f *tiffFile) unsigned(b []byte) int64 {
	switch len(b) {
	case 1:
		return int64(b[0])
	case 2:
		return int64(f.order.Uint16(b))
	case 4:
		return int64(f.order.Uint32(b))
	default:
		return int64(min(f.order.Uint64(b), 1<<48))
	}
}

// directory is the tags of one image.
type directory struct {
	*tiffFile
	entries map[int]entry
	next    int64
}

// entry says where a tag's values are.
type entry struct {
	at, count, size int64
	inline          []byte // the values, if they are in the directory itself
}

func (f *tiffFile) directory(at int64) (*directory, error) {
	const mostEntries = 4096
	countSize, entrySize := int64(2), 4+2*f.word
	if f.word == 8 {
		countSize = 8
	}
	head, err := read(f.src, at, countSize)
	if err != nil {
		return nil, err
	}
	count := f.unsigned(head)
	if count == 0 || count > mostEntries {
		return nil, errHeader
	}
	table, err := read(f.src, at+countSize, count*entrySize)
	if err != nil {
		return nil, err
	}
	dir := &directory{tiffFile: f, entries: map[int]entry{}}
	for ; len(table) > 0; table = table[entrySize:] {
		value := table[4+f.word : entrySize]
		e := entry{at: f.unsigned(value), count: f.unsigned(table[4 : 4+f.word])}
		switch f.order.Uint16(table[2:]) {
		case 1, 7: // bytes
			e.size = 1
		case 3, 8: // shorts
			e.size = 2
		case 4, 9, 13: // longs
			e.size = 4
		case 5, 10: // fractions, taken as pairs of longs
			e.size, e.count = 4, 2*e.count
		case 16, 17, 18:
			e.size = 8
		default:
			continue
		}
		if e.count*e.size <= f.word {
			e.inline = value
		}
		dir.entries[int(f.order.Uint16(table))] = e
	}
	if next, err := read(f.src, at+countSize+count*entrySize, f.word); err == nil {
		dir.next = f.unsigned(next)
	}
	return dir, nil
}

// numbers is up to limit of a tag's values, and none if it is absent or lies outside the file.
func (d *directory) numbers(tag, limit int) []int64 {
	e := d.entries[tag]
	data, values := e.inline, make([]int64, min(e.count, int64(limit), d.src.Size()))
	if data == nil {
		var err error
		if data, err = read(d.src, e.at, int64(len(values))*e.size); err != nil {
			return nil
		}
	}
	for i := range values {
		values[i] = d.unsigned(data[int64(i)*e.size:][:e.size])
	}
	return values
}

// number is a tag's first value.
func (d *directory) number(tag, absent int) int {
	if values := d.numbers(tag, 1); len(values) > 0 {
		return int(values[0])
	}
	return absent
}

func (d *directory) dpi() (dpi [2]float64) {
	const inch, centimetre = 2, 3
	perInch := 1.0 // with no unit the ratio still holds, and most writers meant inches
	if d.number(tagResolutionUnit, inch) == centimetre {
		perInch = 2.54
	}
	for axis, tag := range []int{tagXResolution, tagYResolution} {
		if fraction := d.numbers(tag, 2); len(fraction) == 2 && fraction[1] > 0 {
			dpi[axis] = perInch * float64(fraction[0]) / float64(fraction[1])
		}
	}
	return dpi
}
