package heif

import (
	"bytes"
	"image"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document/pixels"
)

// gridFile is a HEIC file as a phone writes it: a grid of four tiles of 64 by 64, cut to 100
// by 90, with these further properties. All tiles have the same data.
func gridFile(config, data []byte, properties ...[]byte) []byte {
	plain := u32(0)
	entry := func(id int, kind string) []byte { return box("infe", u32(2<<24), u16(id), u16(0), []byte(kind+"\x00")) }
	extent := func(id, method, at, size int) []byte {
		return slices.Concat(u16(id), u16(method), u16(0), u16(1), u32(at), u32(size))
	}
	const dataAt = 24
	ofGrid := []byte{byte(len(properties))}
	for i := range properties {
		ofGrid = append(ofGrid, byte(3+i))
	}
	return slices.Concat(
		box("ftyp", []byte("heic"), plain), box("mdat", data),
		box("meta", plain, box("pitm", plain, u16(3)),
			box("iinf", plain, u16(3), entry(1, "hvc1"), entry(2, "hvc1"), entry(3, "grid")),
			box("iref", plain, box("dimg", u16(3), u16(4), u16(1), u16(2), u16(2), u16(1))),
			box("iloc", u32(1<<24), u16(0x4400), u16(3), extent(1, 0, dataAt, len(data)), extent(2, 0, dataAt, len(data)), extent(3, 1, 0, 8)),
			box("idat", []byte{0, 0, 1, 1}, u16(100), u16(90)),
			box("iprp",
				box("ipco", box("hvcC", config), box("ispe", plain, u32(64), u32(64)), slices.Concat(properties...)),
				box("ipma", plain, u32(3), u16(1), []byte{2, 0x81, 2}, u16(2), []byte{2, 0x81, 2}, u16(3), ofGrid))))
}

// TurnedGridOf is a grid, turned by 180 degrees, whose tiles repeat a HEIC file of 64 by 64 pixels.
func TurnedGridOf(t *testing.T, file []byte) []byte {
	img, err := parse(file)
	require.NoError(t, err)
	data, err := io.ReadAll(join(img.Tiles[0].parts...))
	require.NoError(t, err)
	return gridFile(img.Tiles[0].properties[0].body, data, box("irot", []byte{2}))
}

func parse(file []byte) (*Image, error) {
	return Parse(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
}

func TestAGridIsCroppedTurnedAndMirroredAsItsPropertiesSay(t *testing.T) {
	turn := func(quarters byte) []byte { return box("irot", []byte{quarters}) }
	mirror := func(axis byte) []byte { return box("imir", []byte{axis}) }
	for want, properties := range map[pixels.Orientation][][]byte{
		pixels.Upright: nil, pixels.Turn270: {turn(1)}, pixels.Turn180: {turn(2)}, pixels.Turn90: {turn(3)},
		pixels.MirrorTopBottom: {mirror(0)}, pixels.MirrorLeftRight: {mirror(1)},
		pixels.Transpose: {turn(1), mirror(0)}, pixels.Transverse: {turn(1), mirror(1)},
	} {
		img, err := parse(gridFile(make([]byte, 23), []byte("tile"), properties...))
		require.NoError(t, err)
		assert.Equal(t, want, img.Orientation)
		assert.Equal(t, []any{2, 4, image.Rect(0, 0, 100, 90)}, []any{img.Columns, len(img.Tiles), img.Visible})
	}
	img, err := parse(gridFile(make([]byte, 23), []byte("tile"),
		box("clap", u32(80), u32(1), u32(40), u32(1), u32(-10), u32(1), u32(10), u32(2))))
	require.NoError(t, err)
	assert.Equal(t, image.Rect(0, 30, 80, 70), img.Visible)
}

func TestACodecIsCachedAndOutlivesADamagedCache(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		codec, err := NewCodec(t.Context(), Coding{AV1: true}, dir)
		require.NoError(t, err)
		codec.Close()
		cached, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
		require.NotEmpty(t, cached)
		for _, path := range cached {
			require.NoError(t, os.WriteFile(path, []byte("damaged"), 0o600))
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(gridFile(make([]byte, 23), []byte("tile"), box("irot", []byte{1})))
	f.Fuzz(func(t *testing.T, file []byte) {
		if img, err := parse(file); err == nil {
			repacked, size := img.Tiles[0].file()
			n, err := io.Copy(io.Discard, repacked)
			require.NoError(t, err)
			require.EqualValues(t, size, n)
			require.False(t, img.Visible.Empty())
		}
	})
}
