package pixels

// Histogram counts the pixels of each grey level.
type Histogram [256]int

// HistogramOf counts some grey pixels.
func HistogramOf(levels []byte) *Histogram {
	var h Histogram
	for _, level := range levels {
		h[level]++
	}
	return &h
}

// Quantile is the level that has this share of the pixels below it.
func (h *Histogram) Quantile(share float64) int {
	total := 0
	for _, n := range h {
		total += n
	}
	rest := int(share * float64(total))
	for level, n := range h {
		if rest -= n; rest < 0 {
			return level
		}
	}
	return len(h) - 1
}
