package searchable_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	private     = "48.8584 N 2.2945 E"
	startOfScan = "\xff\xda"
)

// segment is how JPEG and JPEG 2000 both frame a marker's body.
func segment(marker byte, body string) string {
	return string(binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(len(body)+2))) + body
}

func box(name, body string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(body)+8))) + name + body
}

func insert(data []byte, at int, text string) []byte {
	return slices.Concat(data[:at], []byte(text), data[at:])
}

// taggedJPEG has text in every place where cameras and editors put theirs.
func taggedJPEG(data []byte) []byte {
	thumbnail := "\xff\xd8" + segment(0xda, private) + "\xff\xd9"
	data = insert(data, len(data)-2, segment(0xfe, private))
	data = insert(data, bytes.LastIndex(data, []byte(startOfScan)), segment(0xe1, "http://ns.adobe.com/xap/1.0/\x00"+private))
	data = insert(data, 2, segment(0xe1, "Exif\x00\x00"+thumbnail+private)+segment(0xe2, "MPF\x00"+private)+
		segment(0xed, "Photoshop 3.0\x00"+private)+segment(0xe0, "JFXX\x00\x10"+thumbnail)+private)
	data = bytes.Replace(data, []byte("\xff\xe0\x00\x10JFIF"), []byte("\xff\xe0\x00\x22JFIF"), 1)
	if at := bytes.Index(data, []byte("JFIF")); at >= 0 {
		data = insert(data, at+14, private)
	}
	return append(data, thumbnail+box("ftyp", private)...)
}

func taggedCodestream(data []byte) []byte {
	const tileHeader = 12
	comment, tile := segment(0x64, "\x00\x01"+private), bytes.Index(data, []byte("\xff\x90\x00\x0a"))
	length := data[tile+6:]
	binary.BigEndian.PutUint32(length, binary.BigEndian.Uint32(length)+uint32(len(comment)))
	return append(insert(insert(data, tile+tileHeader, comment), tile, comment), private+"\xff\xd9"...)
}

func taggedJP2(data []byte) []byte {
	header, stream := bytes.Index(data, []byte("jp2h"))-4, bytes.Index(data, []byte("jp2c"))-4
	return slices.Concat(data[:header], []byte(box("xml ", private)+box("jp2h", string(data[header+8:stream])+box("lbl ", private))+
		box("uuid", "JpgTiffExif->JP2"+private)+box("jp2c", string(taggedCodestream(data[stream+8:])))+box("xml ", private)+private))
}

func taggedPNG(data []byte) []byte {
	chunk := func(name string) string {
		return string(binary.BigEndian.AppendUint32(append([]byte{0, 0, 0, byte(len(private))}, name+private...),
			crc32.ChecksumIEEE([]byte(name+private))))
	}
	data = insert(data, bytes.LastIndex(data, []byte("IEND"))-4, chunk("tEXt"))
	return append(insert(data, bytes.Index(data, []byte("IDAT"))-4, chunk("eXIf")), private...)
}

func TestOnlyThePictureGoesIntoItsPDF(t *testing.T) {
	embedded := func(data []byte) (pdf, picture []byte) {
		out, prefix := build(t, open(t, save(t, data), "")), filepath.Join(t.TempDir(), "image")
		run(t, "pdfimages", "-q", "-png", out, prefix) // it remarks on a bare codestream
		return contents(t, out), contents(t, prefix+"-000.png")
	}
	for options, tag := range map[string]func([]byte) []byte{
		tinted + "o.jpg":                  taggedJPEG,
		tinted + "-interlace plane o.jpg": taggedJPEG,
		"-colorspace cmyk o.jpg":          taggedJPEG,
		tinted + "o.jp2":                  taggedJP2,
		tinted + "o.j2k":                  taggedCodestream,
		"o.png":                           taggedPNG,
	} {
		path := converted(t, options)
		_, want := embedded(contents(t, path))
		tagged := tag(contents(t, path))
		require.Contains(t, string(tagged), private)
		pdf, got := embedded(tagged)
		assert.False(t, bytes.Contains(pdf, []byte(private)), options)
		assert.True(t, bytes.Equal(want, got), options)
	}
}
