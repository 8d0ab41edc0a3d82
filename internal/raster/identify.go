package raster

import (
	"io"

	"quire/internal/document"
	"quire/internal/raster/decode"
	"quire/internal/raster/repair"
)

// Identify tells from its content whether a file is of a kind that Open takes, and whether that kind
// often has many pages. The error says what else the file seems to be. It runs in the caller's process,
// so it is for the user's own files, and not for uploads.
func Identify(src *io.SectionReader) (paged bool, err error) {
	if repair.IsEnvelope(src) {
		return true, repair.Unwrap(io.Discard, src)
	}
	kind, err := decode.Sniff(src)
	if document.CodeOf(err) == document.CodeUnsupportedFormat && !decode.IsContainer(src) && repair.IsPDF(src) {
		return true, nil
	}
	return kind == decode.PDF || kind == decode.TIFF, err
}
