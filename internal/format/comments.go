package format

import "quire/internal/document"

type commentObject struct {
	Kind   string `json:"kind"`
	Author string `json:"author,omitempty"`
	Text   string `json:"text,omitempty"`
	File   string `json:"file,omitempty"`
	BBox   bbox   `json:"bbox"`
}

func commentObjects(page *document.Page) (objects []commentObject) {
	for _, c := range page.Comments {
		objects = append(objects, commentObject{c.Kind, c.Author, c.Text, c.File, bbox(within(page, c.Box))})
	}
	return objects
}
