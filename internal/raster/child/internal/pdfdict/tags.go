package pdfdict

import (
	"slices"

	"quire/internal/document/pdffile"
)

// tagTree is what every page needs of a file's structure tree. It is read when a page first asks.
type tagTree struct {
	root  any
	read  bool
	roles pdffile.Dict
	// parents is the top of the number tree that leads from content to its tags. Often it is all of that tree.
	parents pdffile.Dict
	bytes   int64
}

// Tags whose text is a part of their parent's line.
var inlineTags = []string{"Span", "Link", "NonStruct", "Em", "Strong", "Lbl", "Code", "Quote", "Reference", "Sub"}

// Headings gives the level of the heading, H1 to H6, that the content with a marked-content ID is in, or 0.
func (p Page) Headings() func(content int) int {
	var elements pdffile.Array
	if p.dict["/StructParents"] != nil {
		elements = p.syntax.Array(p.parentsOf(p.syntax.Int(p.dict["/StructParents"], -1)))
	}
	levels := map[pdffile.Ref]int{}
	return func(content int) int {
		if content < 0 || content >= len(elements) {
			return 0
		}
		ref, _ := elements[content].(pdffile.Ref)
		if _, known := levels[ref]; !known {
			levels[ref] = p.level(ref)
		}
		return levels[ref]
	}
}

func (f *File) level(element any) int {
	const deepest = 4
	for range deepest {
		dict := f.syntax.Dict(element)
		switch role := f.role(dict["/S"]); {
		case len(role) == 2 && role[0] == 'H' && '1' <= role[1] && role[1] <= '6':
			return int(role[1] - '0')
		case !slices.Contains(inlineTags, role):
			return 0
		}
		element = dict["/P"]
	}
	return 0
}

// role is the standard tag that a program's own stands for.
func (f *File) role(tag any) string {
	const longestChain = 4
	for range longestChain {
		name, _ := f.syntax.Resolve(tag).(pdffile.Name)
		tag = pdffile.Either(f.tags.roles[name], tag)
	}
	return f.syntax.Text(tag)
}

// parentsOf looks a page's key up in the parent tree.
func (f *File) parentsOf(key int64) any {
	const deepest = 16
	node := f.parentTree()
	for range deepest {
		for pair := range slices.Chunk(f.syntax.Array(node["/Nums"]), 2) {
			if len(pair) == 2 && pair[0] == key {
				return pair[1]
			}
		}
		kids := f.syntax.Array(node["/Kids"])
		i, _ := slices.BinarySearchFunc(kids, key, func(kid any, key int64) int {
			if limits := f.syntax.Array(f.syntax.Dict(kid)["/Limits"]); len(limits) == 2 && f.syntax.Int(limits[1], key) < key {
				return -1
			}
			return 1
		})
		if i == len(kids) {
			break
		}
		node = f.syntax.Dict(kids[i])
	}
	return nil
}

func (f *File) parentTree() pdffile.Dict {
	if t := &f.tags; !t.read {
		root := f.syntax.Dict(t.root)
		t.read, t.roles, t.parents = true, f.syntax.Dict(root["/RoleMap"]), f.syntax.Dict(root["/ParentTree"])
		t.bytes = bytesOf(t.roles) + bytesOf(t.parents)
	}
	return f.tags.parents
}

func bytesOf(value any) int64 {
	const perValue = 40
	bytes := int64(perValue)
	switch v := value.(type) {
	case pdffile.Dict:
		for _, item := range v {
			bytes += perValue + bytesOf(item)
		}
	case pdffile.Array:
		for _, item := range v {
			bytes += bytesOf(item)
		}
	case pdffile.Literal:
		bytes += int64(len(v))
	}
	return bytes
}
