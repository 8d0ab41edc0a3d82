package fontfile_test

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/font/gofont/goregular"

	"quire/internal/raster/child/internal/fontfile"
	"quire/internal/testkit/testenv"
)

// programs are fonts with the widths of Helvetica. Two come with Ghostscript.
func programs(tb testing.TB) map[fontfile.Format][]byte {
	testenv.Program(tb, "gs")
	all := map[fontfile.Format][]byte{fontfile.TrueType: goregular.TTF}
	for format, path := range map[fontfile.Format]string{
		fontfile.Type1: "type1/urw-base35/NimbusSans-Regular.t1", fontfile.CFF: "opentype/urw-base35/NimbusSans-Regular.otf",
	} {
		var err error
		all[format], err = os.ReadFile(filepath.Join("/usr/share/fonts", path))
		require.NoError(tb, err)
	}
	return all
}

func TestEachFormatGivesItsGlyphsAndWidths(t *testing.T) {
	for format, data := range programs(t) {
		font, err := fontfile.Parse(data)
		require.NoError(t, err)
		assert.Equal(t, format, font.Format)
		glyph := func(name string) int { return font.Named[name] }
		if format == fontfile.TrueType {
			glyph = func(name string) int {
				return font.Maps[fontfile.Unicode](int(cmp.Or(fontfile.Character(name), '字')))
			}
		}
		for name, width := range map[string]float64{"A": 667, "W": 944, "eacute": 556, "Ccaron": 722} {
			assert.InDelta(t, width, font.Width(glyph(name)), 1, "%s in format %d", name, format)
		}
		assert.Zero(t, glyph("nothing"))
	}
}

func TestEncodingsAreThoseOfPostScript(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "gs"), "-q", "-dNODISPLAY", "-dBATCH", "-c",
		"StandardEncoding {=} forall").Output()
	require.NoError(t, err)
	names := bytes.Split(bytes.ReplaceAll(out, []byte(".notdef"), nil), []byte("\n"))
	for code, name := range fontfile.StandardEncoding() {
		assert.Equal(t, string(names[code]), name)
	}
	assert.Equal(t, "quotesingle", fontfile.WinAnsiEncoding()[0x27])
	assert.Equal(t, "Zcaron", fontfile.WinAnsiEncoding()[0x8e])
	assert.Equal(t, "fi", fontfile.MacRomanEncoding()[0xde])
}

func FuzzParse(f *testing.F) {
	for _, data := range programs(f) {
		f.Add(data)
		f.Add(data[:4000])
	}
	f.Add([]byte("\x01\x00\x04\x01\x00\x01\x01\x01\x02A\x00\x01\x01\x01\x03\xa0\x11\x00\x00\x00\x00\x00\x01\x01\x01\x03\x8c\x0e"))
	f.Fuzz(func(t *testing.T, data []byte) {
		font, err := fontfile.Parse(data)
		if err != nil {
			require.ErrorIs(t, err, fontfile.ErrMalformed)
			return
		}
		for glyph := range min(font.Glyphs, 300) {
			font.Width(glyph)
			for _, find := range font.Maps {
				require.GreaterOrEqual(t, find(glyph), 0)
			}
		}
	})
}
