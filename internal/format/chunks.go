package format

import (
	"io"
	"slices"

	"quire/internal/document"
	"quire/internal/structure"
)

type chunkObject struct {
	Index    int            `json:"index"`
	Text     string         `json:"text"`
	Headings []string       `json:"headings"`
	Pages    []int          `json:"pages"`
	Boxes    []placeObject  `json:"boxes"`
	Images   []chunkPicture `json:"images,omitempty"`
}

type placeObject struct {
	Page int  `json:"page"`
	BBox bbox `json:"bbox"`
}

type chunkPicture struct {
	placeObject
	URL string `json:"url"`
}

type pageSize struct {
	Index  int `json:"index"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// writeChunks writes an object with the chunks, and with the pages' sizes, which their boxes are measured in.
func writeChunks(w io.Writer, result *document.Result, opts Options) error {
	var summary Summary
	out := newOutput(w)
	out.put("{")
	out.fields(append(headFields(result), Field{"pages", Array(result.Pages, func(page *document.Page) any {
		summary.Add(page)
		return pageSize{page.Index, page.Width, page.Height}
	})}))
	out.put(`,"chunks":[`)
	count := 0
	c := newChunker(opts, func(chunk markdownChunk) {
		if count > 0 {
			out.put(",")
		}
		out.value(newChunkObject(count, chunk))
		count++
	})
	for b, err := range structure.Join(structure.Read(result.Pages)) {
		if out.fail(err); out.err != nil {
			return out.err
		}
		c.add(b)
	}
	c.flush()
	out.put("],")
	out.fields(append([]Field{{"num_pages", summary.NumPages}, {"num_chunks", count}}, summary.fields(result)...))
	out.put("}\n")
	return out.flush()
}

func newChunkObject(index int, chunk markdownChunk) chunkObject {
	object := chunkObject{Index: index, Text: chunk.Text, Headings: append([]string{}, chunk.Headings...), Boxes: []placeObject{}}
	for _, place := range chunk.Places {
		if object.Pages = append(object.Pages, place.Page); place.Box != (document.Box{}) {
			object.Boxes = append(object.Boxes, placeObject{place.Page, bbox(place.Box)})
		}
	}
	slices.Sort(object.Pages)
	object.Pages = slices.Compact(object.Pages)
	for _, figure := range chunk.Figures {
		object.Images = append(object.Images, chunkPicture{placeObject{figure.Page, bbox(figure.Box)}, figure.Picture.DataURL()})
	}
	return object
}
