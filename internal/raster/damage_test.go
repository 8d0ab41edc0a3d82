package raster

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

const contentDamaged, imageDamaged = "the page's content is damaged", "the page's image is damaged"

func (s *sheet) raw(entries string, data []byte) pdffile.Ref {
	return s.AddStream(entries, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// deflate flushes after each part, and ends the data only if asked to.
func deflate(t *testing.T, end bool, parts ...string) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	for _, part := range parts {
		_, err := w.Write([]byte(part))
		require.NoError(t, err)
		require.NoError(t, w.Flush())
	}
	if end {
		require.NoError(t, w.Close())
	}
	return out.Bytes()
}

// lzwWithoutEnd clears the table before each byte, so that every code has nine bits.
func lzwWithoutEnd(text string) []byte {
	const clearTable, pairBits = 256, 18
	packed := new(big.Int)
	for _, c := range []byte(text) {
		packed.Lsh(packed, pairBits).Or(packed, big.NewInt(clearTable<<9|int64(c)))
	}
	return packed.Lsh(packed, uint(-pairBits*len(text)&7)).Bytes()
}

func TestCarelessStreamsAreNotDamage(t *testing.T) {
	r, words := start(t, Options{}), show(20, 580, "Title")
	s := newSheet(300, 600)
	s.entries = fmt.Sprintf("/Contents[%v %v]", s.raw("", []byte("q "+words+strings.Repeat("\x00", 200))), s.raw("", []byte("Q")))
	padded := s.draw(t)

	s = newSheet(300, 600)
	s.entries = "/Contents " + s.raw("/Filter/FlateDecode/Room/XX", deflate(t, true, words)).String()
	// The file keeps its length, and so its table.
	blanks := regexp.MustCompile(`/Room/XX(.*\nstream)\n`).ReplaceAll(s.draw(t), []byte("/Room/X$1 \n"))
	require.Contains(t, string(blanks), "stream \n")

	for name, pdf := range map[string][]byte{"padding before another stream": padded, "a blank after the keyword": blanks} {
		layer := text(t, open(t, r, pdf), 0)
		assert.Equal(t, []string{"Title"}, texts(layer), name)
		assert.Empty(t, layer.Unread, name)
	}
}

func TestContentThatBreaksOffIsReported(t *testing.T) {
	var lines []string
	for i := range 40 {
		lines = append(lines, show(20, float64(580-14*i), fmt.Sprintf(`Line %d \(of %d\)`, i, i*7919))+"\n")
	}
	top, rest := strings.Join(lines[:20], ""), strings.Join(lines[20:], "")
	sound, front := deflate(t, true, top, rest), deflate(t, false, top)
	wrongSum := func(data []byte) []byte { return slices.Concat(data[:len(data)-4], []byte("sum!")) }
	const flate, lzw = "/Filter/FlateDecode", "/Filter/LZWDecode"
	r := start(t, Options{})
	for name, c := range map[string]struct {
		filter string
		data   []byte
		want   string
	}{
		"sound":                 {flate, sound, ""},
		"no checksum":           {flate, sound[:len(sound)-4], ""},
		"a wrong checksum":      {flate, wrongSum(sound), ""},
		"flushed but not ended": {flate, front, ""},
		"flushed and padded":    {flate, slices.Concat(front, make([]byte, 15)), ""},
		"padded":                {flate, slices.Concat(sound, make([]byte, 200)), ""},
		"no predictor":          {flate + "/DecodeParms<</Predictor 1>>", front, ""},
		"LZW with no end code":  {lzw, lzwWithoutEnd(top), ""},
		"cut LZW":               {lzw, lzwWithoutEnd(top + rest[:28]), contentDamaged},
		"wiped to the end":      {"", []byte(top + "BT" + strings.Repeat("\x00", 200)), contentDamaged},
		"no last ET":            {"", []byte(top + "BT"), ""},
		"a comment at the end":  {"", []byte(top + "% (the end"), ""},
		"an inline image":       {"", []byte(top + "BI /W 40/H 1/BPC 8/CS/G ID " + strings.Repeat("(\xff", 20) + " EI"), ""},
		"an unknown operator":   {"", []byte(top + "BX 1 zz EX " + rest), ""},
		"cut":                   {flate, sound[:len(front)+60], contentDamaged},
		"corrupt":               {flate, slices.Concat(front, bytes.Repeat([]byte{0xff}, 60)), contentDamaged},
		"garbled":               {flate, wrongSum(deflate(t, true, top, "TdT 1Lne ", rest)), contentDamaged},
		"cut in a string":       {"", []byte(top + rest[:28]), contentDamaged},
		"cut after a number":    {"", []byte(top + rest[:9]), contentDamaged},
		"wiped":                 {"", []byte(top + strings.Repeat("\x00", 200) + rest), contentDamaged},
		"overwritten":           {"", []byte(top + strings.Repeat("\x81\x02", 50) + " " + rest), contentDamaged},
	} {
		s := newSheet(300, 600)
		s.entries = "/Contents " + s.raw(c.filter, c.data).String() // which replaces the first
		doc := open(t, r, s.draw(t))
		layer := text(t, doc, 0)
		assert.EqualValues(t, c.want, layer.Unread, name)
		assert.GreaterOrEqual(t, len(layer.Lines), 20, name)
		assert.EqualValues(t, c.want, render(t, doc, 0, Target{DPI: 36}).Damage, name)

		s = newSheet(300, 600)
		s.xobjects = "/Form " + s.raw("/Subtype/Form/BBox[0 0 300 600]"+c.filter, c.data).String()
		s.xobjects += "/Unused " + s.raw("/Subtype/Form/BBox[0 0 1 1]", []byte("(cut")).String()
		locked := qpdf(t, s.draw(t, "/Form Do"), "--stream-data=preserve", "--object-streams=generate", "--encrypt", "", "owner", "256")
		assert.EqualValues(t, c.want, text(t, open(t, r, locked), 0).Unread, "%s, in a form of a locked file", name)
	}
}

func TestAScanWithACutMaskOrTwoFiltersIsReported(t *testing.T) {
	const size = "/Subtype/Image/Width 256/Height 256" + grey8
	r, pix := start(t, Options{}), ruled(256, 256)
	sound := deflate(t, true, string(pix))
	for want, data := range map[string][]byte{"": sound, imageDamaged: sound[:len(sound)/2]} {
		masked, twice := newSheet(256, 256), newSheet(256, 256)
		masked.image(256, 256, grey8+"/SMask "+masked.raw(size+"/Filter/FlateDecode", data).String(), make([]byte, len(pix)))
		twice.xobjects = "/Im " + twice.raw(size+"/Filter[/FlateDecode/FlateDecode]", deflate(t, true, string(data))).String()
		for name, s := range map[string]*sheet{"a mask": masked, "two filters": twice} {
			assert.EqualValues(t, want, render(t, open(t, r, s.draw(t, s.fill())), 0, Target{DPI: 72}).Damage, name)
		}
	}
}

// jbig2 wraps Group 4 data, which JBIG2 can hold as it is, in the segments of a page.
func jbig2(width, height int, group4 []byte) []byte {
	const pageInformation, genericRegion, mmr = 48, 38, 1
	numbers := func(values ...int) (data []byte) {
		for _, value := range values {
			data = binary.BigEndian.AppendUint32(data, uint32(value))
		}
		return data
	}
	segment := func(number int, kind byte, parts ...[]byte) []byte {
		body := slices.Concat(parts...)
		return slices.Concat(numbers(number), []byte{kind, 0, 1}, numbers(len(body)), body)
	}
	return slices.Concat(
		segment(0, pageInformation, numbers(width, height, 0, 0), []byte{0, 0, 0}),
		segment(1, genericRegion, numbers(width, height, 0, 0), []byte{0, mmr}, group4))
}

func TestACutImageIsReported(t *testing.T) {
	page := testdoc.Prose(1, 12)
	page.Height, page.DPI = 300, 72
	img := page.Image()
	converted := func(name string, options ...string) []byte {
		path := filepath.Join(t.TempDir(), name)
		out, err := exec.Command(testenv.Program(t, "convert"),
			slices.Concat([]string{"png:" + save(t, testdoc.PNG(img))}, options, []string{path})...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		return data
	}
	group4, err := exec.Command(testenv.Program(t, "convert"), "png:"+save(t, testdoc.PNG(img)), "-threshold", "50%", "group4:-").Output()
	require.NoError(t, err)
	size := fmt.Sprintf("/Subtype/Image/Width %d/Height %d", img.Width, img.Height)
	ccitt := func(parameters string) string {
		return fmt.Sprintf("/Filter/CCITTFaxDecode/DecodeParms<<%s/Columns %d>>", parameters, img.Width)
	}
	// A white image, in which each byte is a row that is the same as the one above.
	aligned := bytes.Repeat([]byte{0x80}, img.Height)

	r := start(t, Options{})
	for name, c := range map[string]struct {
		entries string
		data    []byte
	}{
		"Group 4":         {bitmap + ccitt("/K -1"), group4},
		"aligned Group 4": {bitmap + ccitt("/K -1/EncodedByteAlign true"), aligned},
		"JBIG2":           {bitmap + "/Filter/JBIG2Decode", jbig2(img.Width, img.Height, group4)},
		"JPEG 2000":       {"/Filter/JPXDecode", converted("o.jp2")},
		"a codestream":    {grey8 + "/Filter/JPXDecode", converted("o.j2k")},
		"JPEG":            {grey8 + "/Filter/DCTDecode", testdoc.JPEG(img)},
		"Deflate":         {grey8 + "/Filter/FlateDecode", deflate(t, true, string(img.Pix))},
	} {
		for want, data := range map[string][]byte{"": c.data, imageDamaged: c.data[:len(c.data)/2]} {
			s := newSheet(float64(img.Width), float64(img.Height))
			s.xobjects = "/Im " + s.raw(size+c.entries, data).String()
			switch scan, err := tryRender(t, open(t, r, s.draw(t, s.fill())), 0, Target{DPI: 72}); {
			case err != nil:
				assert.Equal(t, &document.PageError{Why: want}, err, name)
			case want == "" && !strings.HasPrefix(name, "aligned"):
				assert.InDelta(t, pixels.Ink(img), pixels.Ink(scan.Image), 0.05, name)
				fallthrough
			default:
				assert.EqualValues(t, want, scan.Damage, name)
			}

			s = newSheet(600, 600)
			s.image(8, 8, grey8+"/SMask "+s.raw(size+c.entries, data).String(), make([]byte, 64))
			doc := open(t, r, s.draw(t, show(20, 580, "Title"), "99 0 0 99 0 0 cm /Im Do"))
			assert.EqualValues(t, want, text(t, doc, 0).Unread, "%s, as the mask of a picture", name)
		}
		s := newSheet(600, 600)
		s.xobjects = "/Im " + s.raw(size+c.entries, slices.Concat(c.data, make([]byte, 500))).String()
		assert.Empty(t, text(t, open(t, r, s.draw(t, show(20, 580, "Title"), "99 0 0 99 0 0 cm /Im Do")), 0).Unread, "%s, padded", name)
	}
}
