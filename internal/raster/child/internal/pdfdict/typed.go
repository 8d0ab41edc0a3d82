package pdfdict

import (
	"slices"
	"strconv"
	"strings"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

// Typed is the text of a FreeText annotation that has no appearance. pdfium draws none for it.
func Typed(text string, box document.Box, style string) protocol.Typed {
	const usualSize, largestSize = 12, 1000
	typed := protocol.Typed{Text: text, Box: box, Size: usualSize}
	operands := strings.Fields(style)
	if i := slices.Index(operands, "Tf"); i > 0 {
		if size, err := strconv.ParseFloat(operands[i-1], 64); err == nil && 0 < size && size < largestSize {
			typed.Size = size
		}
	}
	return typed
}
