package repair

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
)

// maxPages bounds what a damaged page tree can claim. It is one more than a document
// may have, so that a longer one is refused, and not cut.
const maxPages = 100_001

// Salvage is what survives of a damaged PDF.
type Salvage struct {
	x        *index
	pages    []page
	visited  map[int]bool
	treeLost bool
}

type page struct {
	number int // of its object, or 0 if that is lost
	lost   string
}

// Scan reads a PDF from end to end, using about limit bytes at most, and finds which of
// its pages survive. It fails with ErrMemory, ErrOpaque or a *document.Error.
func Scan(src *io.SectionReader, limit int64) (*Salvage, error) {
	x, err := buildIndex(src, limit)
	if err != nil {
		return nil, err
	}
	encrypted := x.trailer["/Encrypt"] != nil || x.encryption != 0
	switch opaque := x.opaque || encrypted && x.packed; {
	case opaque && bytes.Contains(pdffile.Tail(src, pdffile.TailBytes), []byte("startxref")):
		return nil, ErrOpaque
	case encrypted && (opaque || x.dict(x.trailer["/Encrypt"]) == nil):
		return nil, document.Errorf(document.CodeCorruptDocument, "the PDF is encrypted and cut short, and cannot be decrypted without its end")
	}
	s := &Salvage{x: x, visited: map[int]bool{}}
	s.findPages()
	check := &checker{x: x, encrypted: encrypted, verdicts: map[int]bool{}}
	for i, p := range s.pages {
		if s.pages[i].lost, err = check.loss(p.number); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(s.pages, func(p page) bool { return p.lost == "" }) {
		return nil, document.Errorf(document.CodeCorruptDocument, "the PDF is cut short or damaged beyond repair: none of its pages survives")
	}
	return s, nil
}

// catalogue is the number of the document's catalogue, or 0 if that is lost.
func (s *Salvage) catalogue() int {
	if root, ok := s.x.trailer["/Root"].(pdffile.Ref); ok && s.x.dict(root)["/Pages"] != nil {
		return root.Number
	}
	return s.x.catalogue
}

func (s *Salvage) findPages() {
	for _, root := range []any{s.x.dict(pdffile.Ref{Number: s.catalogue()})["/Pages"], pdffile.Ref{Number: s.x.treeRoot}} {
		s.walk(root, 0)
		if slices.ContainsFunc(s.pages, func(p page) bool { return p.number != 0 }) {
			return
		}
		s.pages = nil
		clear(s.visited)
	}
	// Without a tree, the order in the file is the best guess.
	for _, number := range s.x.pages {
		if !s.visited[number] && len(s.pages) < maxPages {
			s.visited[number] = true
			s.pages = append(s.pages, page{number: number})
		}
	}
	s.addLost(len(s.pages), s.x.statedPages-int64(len(s.pages)))
	s.treeLost = s.x.statedPages == 0
}

// walk lists the pages under a node of the tree, and reports whether that node is there.
func (s *Salvage) walk(value any, depth int) bool {
	ref, _ := value.(pdffile.Ref)
	node := s.x.dict(ref)
	if node == nil || depth > maxDepth || len(s.pages) >= maxPages {
		return false
	}
	if node["/Kids"] == nil {
		s.pages = append(s.pages, page{number: ref.Number})
		return true
	}
	if s.visited[ref.Number] {
		return true
	}
	s.visited[ref.Number] = true
	first, lastGap := len(s.pages), -1
	kids, _ := s.x.resolve(node["/Kids"]).(pdffile.Array)
	for _, kid := range kids {
		if !s.walk(kid, depth+1) {
			lastGap = len(s.pages)
			s.addLost(lastGap, 1)
		}
	}
	// A lost kid may have been a whole branch.
	if count, _ := s.x.resolve(node["/Count"]).(int64); lastGap >= 0 {
		s.addLost(lastGap, count-int64(len(s.pages)-first))
	}
	return true
}

func (s *Salvage) addLost(at int, count int64) {
	count = max(0, min(count, int64(maxPages-len(s.pages))))
	s.pages = slices.Insert(s.pages, at, make([]page, count)...)
}

// Lost says for each page why it cannot be read, or "".
func (s *Salvage) Lost() []string {
	lost := make([]string, len(s.pages))
	for i, p := range s.pages {
		lost[i] = p.lost
	}
	return lost
}

// Note is what to add to the description of the damage. It is empty if the number of pages is certain.
func (s *Salvage) Note() string {
	if s.treeLost {
		return "; the list of pages is lost, so the document may have had more"
	}
	return ""
}

// Write writes a sound PDF: the objects as they are, then a new page tree and a new
// cross-reference stream. Lost pages are there, so that the others keep their numbers.
func (s *Salvage) Write(w io.Writer) error {
	const start = header + "1.7\n%\xe2\xe3\xcf\xd3\n"
	x := s.x
	first, next := x.end, 1
	for number, at := range x.objects {
		if next = max(next, number+1); at.container == 0 {
			first = min(first, at.offset)
		}
	}
	if _, err := io.WriteString(w, start); err != nil {
		return err
	}
	if _, err := io.Copy(w, io.NewSectionReader(x.src, first, x.end-first)); err != nil {
		return err
	}

	// Added objects are placed as if they followed in the old file.
	added := bytes.NewBufferString("\nendobj\n")
	put := func(number int, format string, args ...any) pdffile.Ref {
		generation := x.objects[number].generation
		x.objects[number], next = location{offset: x.end + int64(added.Len()), generation: generation}, max(next, number+1)
		fmt.Fprintf(added, "%d %d obj\n%s\nendobj\n", number, generation, fmt.Sprintf(format, args...))
		return pdffile.Ref{Number: number, Generation: generation}
	}
	// Pages inherit from the parents that they name. This box holds both A4 and Letter.
	const anySheet = "/MediaBox[0 0 612 842]"
	root := s.catalogue()
	catalogue := x.dict(pdffile.Ref{Number: root})
	for _, number := range s.lostParents() {
		put(number, "<</Type/Pages%s>>", anySheet)
	}
	// A new object must not take the number of a lost one, which others may still refer to.
	blank, kids := put(max(next, min(x.lex.Highest, maxNumber)+1), "<</Type/Page%s>>", anySheet), pdffile.Array{}
	for _, p := range s.pages {
		if p.lost == "" {
			kids = append(kids, pdffile.Ref{Number: p.number, Generation: x.objects[p.number].generation})
		} else {
			kids = append(kids, blank)
		}
	}
	if catalogue == nil {
		catalogue = pdffile.Dict{"/Type": pdffile.Name("/Catalog")}
	}
	catalogue["/Pages"] = put(next, "<</Type/Pages/Count %d/Kids%s>>", len(kids), pdffile.Source(kids))
	trailer := maps.Clone(x.trailer)
	// The catalogue keeps its number, which is part of the key to its strings if they are encrypted.
	trailer["/Root"] = put(cmp.Or(root, next), "%s", pdffile.Source(catalogue))

	shift, table := int64(len(start))-first, x.end+int64(added.Len())
	x.objects[next] = location{offset: table}
	rows := x.crossReference(trailer, shift)
	fmt.Fprintf(added, "%d 0 obj\n%s\nstream\n%s\nendstream\nendobj\nstartxref\n%d\n%%%%EOF\n",
		next, pdffile.Source(trailer), rows, table+shift)
	_, err := added.WriteTo(w)
	return err
}

// lostParents lists the numbers of the parents that surviving pages name in vain.
func (s *Salvage) lostParents() []int {
	lost := map[int]bool{}
	for _, p := range s.pages {
		parent, ok := s.x.dict(pdffile.Ref{Number: p.number})["/Parent"].(pdffile.Ref)
		if _, found := s.x.objects[parent.Number]; ok && !found && 0 < parent.Number && parent.Number <= maxNumber {
			lost[parent.Number] = true
		}
	}
	return slices.Sorted(maps.Keys(lost))
}

// crossReference returns the rows of a cross-reference stream, and makes trailer its dictionary.
func (x *index) crossReference(trailer pdffile.Dict, shift int64) (rows []byte) {
	const byItself, packed = 1, 2
	var sections pdffile.Array
	last := -2
	for _, number := range slices.Sorted(maps.Keys(x.objects)) {
		if number != last+1 {
			sections = append(sections, number, 0)
		}
		sections[len(sections)-1], last = sections[len(sections)-1].(int)+1, number
		at := x.objects[number]
		kind, where, detail := byte(byItself), uint32(at.offset+shift), uint16(at.generation)
		if at.container != 0 {
			kind, where, detail = packed, uint32(at.container), uint16(at.nth)
		}
		rows = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(append(rows, kind), where), detail)
	}
	maps.Copy(trailer,
		pdffile.Dict{"/Type": pdffile.Name("/XRef"), "/W": pdffile.Array{1, 4, 2}, "/Index": sections, "/Size": last + 1, "/Length": len(rows)})
	return rows
}
