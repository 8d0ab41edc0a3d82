package protocol

import (
	"strings"

	"quire/internal/document/pixels"
)

// FileKind is a file format that Quire reads.
type FileKind string

// The kinds of file.
const (
	PDF      FileKind = "pdf"
	JPEG     FileKind = "jpeg"
	PNG      FileKind = "png"
	TIFF     FileKind = "tiff"
	GIF      FileKind = "gif"
	BMP      FileKind = "bmp"
	PNM      FileKind = "pnm"
	WebP     FileKind = "webp"
	HEIC     FileKind = "heic"
	AVIF     FileKind = "avif"
	JPEG2000 FileKind = "jpeg2000"
)

// Title is the name for a message.
func (k FileKind) Title() string {
	switch k {
	case WebP:
		return "WebP"
	case JPEG2000:
		return "JPEG 2000"
	default:
		return strings.ToUpper(string(k))
	}
}

// Frame is one page of an image file, as its headers describe it.
type Frame struct {
	Kind FileKind `json:"kind"`
	// Width and Height are in square pixels, as the frame is displayed.
	Width  int `json:"width"`
	Height int `json:"height"`
	// DPI is 0 if the file states none.
	DPI float64 `json:"dpi,omitempty"`
	// Channels is the most that the decoded image can have.
	Channels int `json:"channels"`
	// Work is the memory that decoding takes besides the decoded image.
	Work int64 `json:"work"`
	// Lost says why the frame cannot be decoded. The file's other frames can.
	Lost string `json:"lost,omitempty"`
	// Extent is where the frame is in the file.
	Extent Extent `json:"extent"`
}

// Extent is a range of a file. Only GIF needs the end.
type Extent struct {
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`
}

// Bytes is the most memory that decoding takes for an image of this size, the image included.
func (f Frame) Bytes(width, height int) int64 {
	const perLine = 96 // the scaler's weights
	shape := pixels.Shape{Width: width, Height: height, Channels: f.Channels}
	if f.Kind == JPEG2000 {
		return f.jpeg2000Bytes(shape)
	}
	return shape.Bytes() + f.Work + perLine*int64(width+height)
}

// jpeg2000Bytes counts on pdfium to decode only the resolution that it needs.
func (f Frame) jpeg2000Bytes(shape pixels.Shape) int64 {
	const usualLevels, perSample = 5, 7
	decoded := pixels.Shape{Width: f.Width, Height: f.Height, Channels: f.Channels}
	for range usualLevels {
		if decoded.Width/2 >= shape.Width && decoded.Height/2 >= shape.Height {
			decoded.Width, decoded.Height = (decoded.Width+1)/2, (decoded.Height+1)/2
		}
	}
	return f.Work + perSample*decoded.Bytes() + 4*shape.Bytes()
}
