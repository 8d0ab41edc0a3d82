package searchable

import (
	"slices"

	"quire/internal/document/pdffile"
)

// Removal leaves pages out of a PDF.
type Removal struct {
	// next is the page that takes the place of each that is gone.
	next map[pdffile.Ref]pdffile.Ref
}

// Remove takes the pages with these indices, which are in order and are not all, out of a flat page tree.
// The others keep their printed labels.
func Remove(in *pdffile.Reader, pages []pdffile.Ref, indices []int) (r Removal) {
	if len(indices) == 0 {
		return r
	}
	r.next = map[pdffile.Ref]pdffile.Ref{}
	var kept []pdffile.Ref
	var keptIndices []int
	for i, page := range pages {
		if _, removed := slices.BinarySearch(indices, i); !removed {
			kept, keptIndices = append(kept, page), append(keptIndices, i)
		}
	}
	for before, index := range indices {
		r.next[pages[index]] = kept[min(index-before, len(kept)-1)]
		in.Set(pages[index], pdffile.Null)
	}
	in.SetPages(kept)
	in.Edit(in.Trailer["/Root"], func(root pdffile.Dict) {
		if ranges := in.LabelRanges(); len(ranges) > 0 {
			root["/PageLabels"] = pdffile.Dict{"/Nums": relabel(in, ranges, keptIndices)}
		}
	})
	return r
}

// relabel starts a range anew after every gap.
func relabel(in *pdffile.Reader, ranges []pdffile.LabelRange, kept []int) (numbers pdffile.Array) {
	for now, was := range kept {
		starts := now == 0 || kept[now-1] != was-1
		for len(ranges) > 1 && ranges[1].First <= was {
			ranges, starts = ranges[1:], true
		}
		if old := in.Dict(ranges[0].Style); starts {
			style := pdffile.Dict{"/St": in.Int(old["/St"], 1) + int64(max(0, was-ranges[0].First))}
			for _, key := range []pdffile.Name{"/S", "/P"} {
				if old[key] != nil {
					style[key] = old[key]
				}
			}
			numbers = append(numbers, int64(now), style)
		}
	}
	return numbers
}

// Redirect has the bookmarks and links in an object lead to the next page, where theirs is gone.
func (r Removal) Redirect(object any) {
	switch v := object.(type) {
	case pdffile.Dict:
		for _, item := range v {
			r.Redirect(item)
		}
	case pdffile.Array:
		if len(v) >= 2 {
			page, _ := v[0].(pdffile.Ref)
			if _, isDestination := v[1].(pdffile.Name); isDestination && r.next[page] != (pdffile.Ref{}) {
				v[0] = r.next[page]
			}
		}
		for _, item := range v {
			r.Redirect(item)
		}
	}
}
