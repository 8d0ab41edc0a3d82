package pdffile

// Inheritable are the entries that a page takes from the branches above it.
var Inheritable = []Name{"/Resources", "/MediaBox", "/CropBox", "/Rotate"}

// FlattenPages changes the page tree to a single list, in which each page is an object
// of its own that has all of its entries. It returns the pages.
func (r *Reader) FlattenPages() ([]Ref, error) {
	root, _ := r.Dict(r.Trailer["/Root"])["/Pages"].(Ref)
	f := flattener{r: r, root: root, seen: map[Ref]bool{}}
	if r.Dict(root)["/Kids"] == nil {
		return nil, ErrMalformed
	}
	f.walk(root, Dict{}, 0)
	r.SetPages(f.pages)
	return f.pages, r.Err()
}

// SetPages changes which pages a flattened tree has.
func (r *Reader) SetPages(pages []Ref) {
	kids := make(Array, len(pages))
	for i, page := range pages {
		kids[i] = page
	}
	root, _ := r.Dict(r.Trailer["/Root"])["/Pages"].(Ref)
	r.Set(root, Dict{"/Type": Name("/Pages"), "/Count": len(pages), "/Kids": kids})
}

type flattener struct {
	r     *Reader
	root  Ref
	seen  map[Ref]bool
	pages []Ref
}

func (f *flattener) walk(value any, inherited Dict, depth int) {
	ref, indirect := value.(Ref)
	node, repeated := f.r.Dict(value), f.seen[ref]
	if f.seen[ref] = indirect; node == nil || depth > deepestTree || repeated && node["/Kids"] != nil {
		f.r.fail(ErrMalformed)
		return
	}
	if node["/Kids"] == nil {
		if !indirect || repeated {
			ref = f.r.Add(node)
		}
		f.r.Edit(ref, func(page Dict) {
			for key, value := range inherited {
				page[key] = Either(page[key], value)
			}
			page["/Parent"], page["/Type"] = f.root, Name("/Page")
		})
		f.pages = append(f.pages, ref)
		return
	}
	own := Dict{}
	for _, key := range Inheritable {
		switch value := Either(node[key], inherited[key]).(type) {
		case nil:
		case Dict: // which may name the images of every page
			own[key] = f.r.Add(value)
		default:
			own[key] = value
		}
	}
	for _, kid := range f.r.Array(node["/Kids"]) {
		f.walk(kid, own, depth+1)
	}
}
