package protocol

import "quire/internal/document"

// Region is a part of every page: left, top, right and bottom, as shares of the page as it is displayed. The zero Region is all of it.
type Region [4]float64

// In is the region within a frame.
func (r Region) In(frame document.Box) document.Box {
	if r == (Region{}) {
		return frame
	}
	return document.Box{r[0] * frame[2], r[1] * frame[3], r[2] * frame[2], r[3] * frame[3]}
}
