package pdftext

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"image"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// pictures lists the places that OCR has to look at.
func (a *artwork) pictures(page *pdfium.Page) []protocol.Picture {
	const shortWord = 50 // points, in the outlines of about three letters
	var found clusters
	for _, c := range slices.Concat(a.images, a.cutouts, a.outlines.heavier(shortWord)) {
		if a.legible(c.box) {
			found.add(c.box.Grow(pictureMargin*a.point, pictureMargin*a.point), 1, 0)
		}
	}
	if len(found) > maxPictures {
		found.fuse()
	}
	var pictures []protocol.Picture
	for _, c := range found {
		b := c.box.Intersect(a.frame.Box())
		pictures = append(pictures, protocol.Picture{Box: document.Box{math.Floor(b[0]), math.Floor(b[1]), math.Ceil(b[2]), math.Ceil(b[3])}})
	}
	if len(pictures) > 0 && !page.Marked() {
		a.sign(page, pictures)
	}
	return pictures
}

func (a *artwork) legible(box document.Box) bool {
	return thickness(box) >= leastPictureHeight*a.point && length(box) >= leastPictureWidth*a.point
}

// sign gives each picture a digest of all that is drawn in it, so that a logo on every page is
// read once. An image goes in as it is stored, which saves decoding it, and the rest as pixels.
func (a *artwork) sign(page *pdfium.Page, pictures []protocol.Picture) {
	digests, drawn := make([]hash.Hash, len(pictures)), make([]bool, len(pictures))
	for i, p := range pictures {
		digests[i] = sha256.New()
		digests[i].Write(fmt.Append(nil, p.Box, a.frame))
	}
	page.Only(func(o pdfium.Object) (draw bool) {
		for i, p := range pictures {
			if o.Kind != pdfium.KindText && a.inFrame(o.Box).Intersect(p.Box) != (document.Box{}) && !digest(digests[i], o) {
				draw, drawn[i] = true, true
			}
		}
		return draw
	})
	for i, p := range pictures {
		if drawn[i] {
			img, err := page.Render(halved(a.frame.Box()).Max, halved(p.Box), false)
			if err != nil {
				continue // without a key, it is read on every page
			}
			digests[i].Write(img.Pix)
			img.Close()
		}
		pictures[i].Key = hex.EncodeToString(digests[i].Sum(nil)[:16])
	}
}

func halved(b document.Box) image.Rectangle {
	return image.Rect(int(b[0])/2, int(b[1])/2, int(b[2])/2+1, int(b[3])/2+1)
}

// digest adds an image's data, and reports whether that tells how the object looks. An image
// of one colour has its picture in its mask, which pdfium does not give out.
func digest(sum hash.Hash, o pdfium.Object) (telling bool) {
	if o.Kind != pdfium.KindImage {
		return false
	}
	width, height := o.Pixels()
	flat := 256 + width*height/200 // the most bytes that one colour packs into
	switch o.Codec() {
	case pdfium.JPEG:
		flat = 2048 + width*height/32
	case pdfium.CCITT, pdfium.JBIG2:
		flat = 256 + height/8
	}
	sum.Write(fmt.Append(nil, o.Matrix(), o.Clipped(), o.Fill()))
	o.WithData(func(data []byte) {
		sum.Write(data)
		telling = len(data) > flat
	})
	return telling
}
