package child

import (
	"io"

	"quire/internal/document"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/repair"
	"quire/internal/raster/protocol"
)

// Identify tells from its content whether a file is of a kind that a worker opens, and whether that kind
// often has many pages. The error says what else the file seems to be. It runs in the caller's process,
// so it is for the user's own files, and not for uploads.
func Identify(src *io.SectionReader) (paged bool, err error) {
	if repair.IsEnvelope(src) {
		return true, repair.Unwrap(io.Discard, src)
	}
	kind, err := sniff(src)
	return kind == protocol.PDF || kind == protocol.TIFF, err
}

// sniff also knows a PDF that has lost its header.
func sniff(src *io.SectionReader) (protocol.FileKind, error) {
	kind, err := decode.Sniff(src)
	if document.CodeOf(err) == document.CodeUnsupportedFormat && !decode.IsContainer(src) && repair.IsPDF(src) {
		return protocol.PDF, nil
	}
	return kind, err
}
