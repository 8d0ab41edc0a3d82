// Package heif decodes HEIC and AVIF files, a tile at a time. Cameras write grids of
// small tiles, so a photo of any size takes little more than the memory of one.
// That bound is why the container is read here, and only the tiles by libheif and libavif.
package heif

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"quire/internal/document/pixels"
)

// Image is a file's main image, as a grid of one or more tiles.
type Image struct {
	// Tiles go row by row, and all have the same size and coding.
	Tiles   []Tile
	Columns int
	// Visible is the part of the grid that is shown, before it is turned.
	Visible     image.Rectangle
	Orientation pixels.Orientation
	// StudioRange means that luma runs from 16 to 235.
	StudioRange bool
	// Alpha is the image's opacity, or nil.
	Alpha *Image
}

// Tile is one coded picture.
type Tile struct {
	Coding
	// Size is the length of its coded data.
	Size int64

	properties []property
	parts      []*io.SectionReader
}

// Coding is what decides the cost of decoding a tile.
type Coding struct {
	AV1           bool // otherwise HEVC
	Width, Height int
	Deep          bool // it has more than 8 bits a sample
	FullChroma    bool // its colour is stored finer than 4:2:0
}

// Parse reads a file's description of its main image.
func Parse(src *io.SectionReader) (*Image, error) {
	m, err := readMeta(src)
	if err != nil {
		return nil, err
	}
	main := m.item(m.primary)
	img, err := m.image(main)
	if err != nil {
		return nil, err
	}
	for _, id := range main.auxiliary {
		role := m.item(id).property("auxC", "")
		if bytes.Contains(role, []byte("auxiliary:alpha")) || bytes.Contains(role, []byte("hevc:2015:auxid:1")) {
			if img.Alpha, err = m.image(m.item(id)); err != nil {
				return nil, err
			}
			break
		}
	}
	img.Visible, img.Orientation = crop(img.Visible, main), orientation(main)
	return img, nil
}

func (m *meta) image(it *item) (*Image, error) {
	img, tiles := &Image{Columns: 1}, []*item{it}
	if it.kind == "grid" {
		parts, _, err := m.data(it)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(join(parts...), 12))
		if err != nil {
			return nil, err
		}
		f := fields{data: data}
		wide, rows := f.number(2)&1 != 0, f.number(1)+1
		img.Columns, img.Visible = f.number(1)+1, image.Rect(0, 0, f.id(wide), f.id(wide))
		if f.short || len(it.tiles) != rows*img.Columns {
			return nil, errBox
		}
		tiles = nil
		for _, id := range it.tiles {
			tiles = append(tiles, m.item(id))
		}
	}
	for _, source := range tiles {
		tile, err := m.tile(source)
		if err != nil {
			return nil, err
		}
		if img.Tiles = append(img.Tiles, tile); tile.Coding != img.Tiles[0].Coding {
			return nil, errBox
		}
	}
	whole := image.Rect(0, 0, img.Columns*img.Tiles[0].Width, len(tiles)/img.Columns*img.Tiles[0].Height)
	if img.Visible = img.Visible.Intersect(whole); img.Visible.Empty() {
		img.Visible = whole
	}
	for _, described := range []*item{tiles[0], it} {
		if colour := described.property("colr", "nclx"); len(colour) > 10 {
			img.StudioRange = colour[10]&0x80 == 0
		}
	}
	return img, nil
}

func (m *meta) tile(it *item) (tile Tile, err error) {
	size := fields{data: it.property("ispe", "")}
	size.version()
	tile.Width, tile.Height = size.number(4), size.number(4)
	switch hevc, av1 := it.property("hvcC", ""), it.property("av1C", ""); {
	case it.kind == "hvc1" && len(hevc) > 17:
		tile.FullChroma, tile.Deep = hevc[16]&3 > 1, hevc[17]&7 > 0
		tile.properties = []property{{"hvcC", hevc}}
		if hevc[16]&3 == 0 { // libheif needs to be told twice that there is one channel
			tile.properties = append(tile.properties, property{"pixi", append(u32(0), 1, 8+hevc[17]&7)})
		}
	case it.kind == "av01" && len(av1) > 2:
		tile.AV1, tile.FullChroma, tile.Deep = true, av1[2]&0x04 == 0, av1[2]&0x40 != 0
		tile.properties = []property{{"av1C", av1}}
	default:
		return tile, fmt.Errorf("%w: a main image that is neither HEVC nor AV1", errors.ErrUnsupported)
	}
	if tile.Width == 0 || tile.Height == 0 || max(tile.Width, tile.Height) > 1<<16 {
		return tile, errBox
	}
	tile.properties = append(tile.properties, property{"ispe", it.property("ispe", "")})
	if colour := it.property("colr", "nclx"); colour != nil {
		tile.properties = append(tile.properties, property{"colr", colour})
	}
	tile.parts, tile.Size, err = m.data(it)
	return tile, err
}

// crop applies an item's clean aperture, which is given by its size and the offset of its centre.
func crop(whole image.Rectangle, it *item) image.Rectangle {
	f := fields{data: it.property("clap", "")}
	fraction := func() float64 { return float64(int32(f.number(4))) / float64(max(f.number(4), 1)) }
	width, height := fraction(), fraction()
	x, y := int(fraction()+(float64(whole.Dx())-width)/2), int(fraction()+(float64(whole.Dy())-height)/2)
	if part := image.Rect(x, y, x+int(width), y+int(height)).Intersect(whole); !f.short && !part.Empty() {
		return part
	}
	return whole
}

// orientation combines an item's turn, which is anticlockwise, with the mirroring that follows it.
func orientation(it *item) pixels.Orientation {
	quarters := (&fields{data: it.property("irot", "")}).number(1)
	mirror := it.property("imir", "")
	if len(mirror) == 0 {
		return pixels.Turned(-90 * quarters)
	}
	leftRight := int(mirror[0] & 1) // the same as top to bottom, after half a turn
	return [4]pixels.Orientation{pixels.MirrorTopBottom, pixels.Transpose, pixels.MirrorLeftRight, pixels.Transverse}[(quarters+2*leftRight)&3]
}

// file is a HEIC or AVIF file that holds only this tile, neither turned nor cropped.
func (t Tile) file() (_ io.Reader, size int) {
	brand, kind := []byte("heic"), []byte("hvc1")
	if t.AV1 {
		brand, kind = []byte("avif"), []byte("av01")
	}
	plain, only := u32(0), u16(1) // version and flags; the item's id, and the length of lists of it
	var properties []byte
	indices := []byte{byte(len(t.properties))}
	for i, p := range t.properties {
		properties, indices = append(properties, box(p.name, p.body)...), append(indices, byte(i+1))
	}
	indices[1] |= 0x80 // the codec's configuration is essential
	head := func(dataAt int) []byte {
		return slices.Concat(
			box("ftyp", brand, plain, brand, []byte("mif1")),
			box("meta", plain,
				box("hdlr", plain, plain, []byte("pict"), make([]byte, 13)),
				box("pitm", plain, only),
				box("iloc", plain, u16(0x4400), only, only, u16(0), only, u32(dataAt), u32(int(t.Size))),
				box("iinf", plain, only, box("infe", u32(2<<24), only, u16(0), kind, []byte{0})),
				box("iprp", box("ipco", properties), box("ipma", plain, u32(1), only, indices))),
			u32(8+int(t.Size)), []byte("mdat"))
	}
	dataAt := len(head(0))
	return io.MultiReader(bytes.NewReader(head(dataAt)), join(t.parts...)), dataAt + int(t.Size)
}
