package decode

import (
	"context"
	"image"
	"io"
	"runtime/debug"

	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode/heif"
	"quire/internal/raster/protocol"
)

func openHEIF(src *io.SectionReader, _ protocol.Extent) (*picture, error) {
	img, err := heif.Parse(src)
	if err != nil {
		return nil, err
	}
	pic := &picture{
		width: img.Visible.Dx(), height: img.Visible.Dy(), channels: pixels.RGB,
		orientation: img.Orientation, work: heifBytes(img), slow: true, lossy: true,
	}
	if img.Alpha != nil {
		if !img.Visible.In(img.Alpha.Visible) || img.Alpha.Tiles[0].AV1 != img.Tiles[0].AV1 {
			return nil, errMisfit
		}
		pic.channels, pic.work = rgba, pic.work+heifBytes(img.Alpha)
	}
	const compiledBytes = 6 << 20
	pic.work = max(pic.work+compiledBytes, heif.CompilerBytes)
	pic.paint = func(c *canvas) error { return paintHEIF(c, img, pic.cacheDir) }
	return pic, nil
}

// heifBytes is the memory for decoding one tile, and for holding a row of them.
func heifBytes(img *heif.Image) (bytes int64) {
	for _, tile := range img.Tiles {
		bytes = max(bytes, tile.Memory())
	}
	if tile := img.Tiles[0]; img.Columns > 1 {
		bytes += rgba * int64(tile.Width) * int64(tile.Height) * int64(img.Columns)
	}
	return bytes
}

func paintHEIF(c *canvas, img *heif.Image, cacheDir string) error {
	codec, err := newCodec(c.ctx, img.Tiles[0].Coding, cacheDir)
	if err != nil {
		return err
	}
	defer codec.Close()
	colours, opacity := heifRows{Image: img, codec: codec}, heifRows{Image: img.Alpha, codec: codec}
	defer colours.release()
	defer opacity.release()
	row, alpha := make([]byte, rgba*c.width), make([]byte, rgba*c.width)
	for y := img.Visible.Min.Y; y < img.Visible.Max.Y; y++ {
		if err := colours.read(row, img.Visible.Min.X, y); err != nil {
			return err
		}
		if img.Alpha != nil {
			if err := opacity.read(alpha, img.Visible.Min.X, y); err != nil {
				return err
			}
			for i := 0; i < len(row); i += rgba {
				row[i+3] = alpha[i+1]
			}
		}
		if err := c.put(row); err != nil {
			return err
		}
	}
	return nil
}

// newCodec leaves none of the compiler's garbage behind, and lets little of it pile up.
func newCodec(ctx context.Context, coding heif.Coding, cacheDir string) (*heif.Codec, error) {
	const eagerly = 10
	defer collect(heif.CompilerBytes)
	defer debug.SetGCPercent(debug.SetGCPercent(eagerly))
	return heif.NewCodec(ctx, coding, cacheDir)
}

// heifRows reads a grid from the top, and decodes each row of tiles when it gets there.
type heifRows struct {
	*heif.Image
	codec   *heif.Codec
	free    func() // the last tile
	band    rowReader
	end     int // the first row below the band
	gather  *image.NRGBA
	garbage sweeper
}

func (r *heifRows) read(row []byte, x, y int) error {
	height := r.Tiles[0].Height
	if y >= r.end {
		r.band, r.end = nil, (y/height+1)*height
		if err := r.decodeBand(r.Tiles[y/height*r.Columns:][:r.Columns]); err != nil {
			return err
		}
	}
	r.band(row, x, y%height)
	return nil
}

func (r *heifRows) decodeBand(tiles []heif.Tile) (err error) {
	if len(tiles) == 1 {
		r.band, err = r.decodeTile(tiles[0])
		return err
	}
	if r.gather == nil {
		r.gather = image.NewNRGBA(image.Rect(0, 0, len(tiles)*tiles[0].Width, tiles[0].Height))
	}
	for column, tile := range tiles {
		read, err := r.decodeTile(tile)
		if err != nil {
			return err
		}
		for y := range tile.Height {
			read(r.gather.Pix[r.gather.PixOffset(column*tile.Width, y):][:rgba*tile.Width], 0, y)
		}
	}
	r.band = newRowReader(r.gather, false)
	return nil
}

// decodeTile gives pixels that are valid until the next tile.
func (r *heifRows) decodeTile(tile heif.Tile) (rowReader, error) {
	r.release()
	r.garbage.sweep()
	img, free, err := r.codec.Decode(tile)
	if err != nil {
		return nil, err
	}
	r.free = free
	return newRowReader(img, r.StudioRange), nil
}

func (r *heifRows) release() {
	if r.free != nil {
		r.free()
		r.free = nil
	}
}
