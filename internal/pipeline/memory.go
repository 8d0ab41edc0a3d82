package pipeline

import "quire/internal/raster"

// HeapBytes is the memory that the open document takes in the server for its lists of pages.
func (d *Document) HeapBytes() int64 {
	const perPDFPage, perFrame, perSelected = 40, 256, 64
	each := perFrame
	if d.Info().Kind == raster.KindPDF {
		each = perPDFPage
	}
	return int64(each*len(d.Info().Pages) + perSelected*len(d.pages))
}
