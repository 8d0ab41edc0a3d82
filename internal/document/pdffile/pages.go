package pdffile

// deepestTree is how far pdfium follows a page tree.
const deepestTree = 1024

// Pages is the leaves of a file's page tree.
type Pages struct {
	file   *Reader
	leaves []leaf
}

// leaf is a page, with the resources that it inherits.
type leaf struct{ node, resources any }

// ListPages walks the page tree. If it does not find as many pages as are expected, it has none.
func ListPages(file *Reader, expected int) *Pages {
	p := &Pages{file: file}
	p.list(file.Dict(file.Trailer["/Root"])["/Pages"], nil, map[Ref]bool{}, 0)
	if len(p.leaves) != expected {
		p.leaves = nil
	}
	return p
}

func (p *Pages) list(value, resources any, seen map[Ref]bool, depth int) {
	node := p.file.Dict(value)
	if node["/Kids"] == nil {
		p.leaves = append(p.leaves, leaf{value, resources})
		return
	}
	if ref, indirect := value.(Ref); indirect {
		if seen[ref] || depth > deepestTree {
			return
		}
		seen[ref] = true
	}
	resources = Either(node["/Resources"], resources)
	kids := p.file.Array(node["/Kids"])
	leaves := p.file.Int(node["/Count"], 0) == int64(len(kids)) // which then need not be loaded
	for _, kid := range kids {
		if leaves {
			p.leaves = append(p.leaves, leaf{kid, resources})
		} else {
			p.list(kid, resources, seen, depth+1)
		}
	}
}

// Page is a page's dictionary and its resources, or nil.
func (p *Pages) Page(index int) (node Dict, resources any) {
	if index >= len(p.leaves) {
		return nil, nil
	}
	node, resources = p.file.Dict(p.leaves[index].node), p.leaves[index].resources
	for depth := 0; node["/Kids"] != nil && depth < deepestTree; depth++ { // a branch with one page
		resources = Either(node["/Resources"], resources)
		kids := append(p.file.Array(node["/Kids"]), nil)
		node = p.file.Dict(kids[0])
	}
	return node, Either(node["/Resources"], resources)
}

// Bytes is about the memory that the list holds.
func (p *Pages) Bytes() int64 {
	const perPage = 64
	return perPage * int64(len(p.leaves))
}

// Either is value, unless that is missing.
func Either(value, otherwise any) any {
	if value == nil {
		return otherwise
	}
	return value
}
