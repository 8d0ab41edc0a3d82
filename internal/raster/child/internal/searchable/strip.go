package searchable

import (
	"errors"
	"maps"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
)

// strip rewrites content streams without the text that cannot be seen, which is an old
// OCR layer, and reports whether any other text is left. With the page's outline, it also
// cuts text that an image hides.
func (u *updater) strip(streams pdffile.Array, resources pdffile.Dict, page *document.Quad, depth int) (showsText bool, err error) {
	var content []byte
	ends := make([]int, len(streams))
	for i, ref := range streams {
		data, err := u.in.Data(u.in.Resolve(ref).(*pdffile.Stream))
		if errors.Is(err, pdffile.ErrMalformed) {
			return true, nil // it stays as it is, and may have text
		}
		if content = append(append(content, data...), '\n'); err != nil || int64(len(content)) > u.share {
			return false, pdffile.ErrMemory
		}
		ends[i] = len(content)
	}
	s := &stripper{updater: u, resources: resources, page: page, depth: depth, state: state{matrix: document.Transform{1, 0, 0, 1, 0, 0}}}
	if err := s.run(content); err != nil {
		return false, err
	}
	changed := make([]bool, len(streams))
	for _, cut := range s.cuts {
		for i := cut.start; i < cut.end; i++ {
			content[i] = ' '
		}
		copy(content[cut.start:cut.end], cut.leave)
		first, _ := slices.BinarySearch(ends, cut.start+1)
		for last, _ := slices.BinarySearch(ends, cut.end); first <= last; first++ {
			changed[first] = true
		}
	}
	for i, start := 0, 0; i < len(streams); i, start = i+1, ends[i] {
		if changed[i] {
			dict := maps.Clone(u.in.Resolve(streams[i]).(*pdffile.Stream).Dict)
			maps.DeleteFunc(dict, func(key pdffile.Name, _ any) bool {
				return key == "/Length" || key == "/Filter" || key == "/DecodeParms" || key == "/DL"
			})
			u.out.PutDeflated(streams[i].(pdffile.Ref), dict.Entries(), content[start:ends[i]])
		}
	}
	return len(s.visible) > 0 || s.mayShowText, nil
}

// span is an operator with its operands, and what must stay of it if it is cut.
type span struct {
	start, end int
	leave      string
}

// state is the part of PDF's graphics state that tells whether text can be seen.
type state struct {
	matrix    document.Transform
	invisible bool
	// veiled means that an image may not hide what is under it: it is clipped, or blended.
	veiled bool
}

// stripper follows one page's or form's content.
type stripper struct {
	*updater
	resources pdffile.Dict
	page      *document.Quad
	depth     int

	state
	saved    []state
	xObjects pdffile.Dict
	optional int // how deep in marked content, which a viewer may leave out

	cuts, visible []span
	// unseen is invisible text that can be cut, unless visible text goes on from its end.
	unseen []span
	// moves is the positioning in the current text object, or nil once that has shown anything.
	moves       []span
	mayShowText bool
}

func (s *stripper) run(content []byte) error {
	const spanBytes = 64
	for op := range pdffile.Operations(content) {
		if err := s.apply(op.Operator, op.Operands, span{start: op.Start, end: op.End, leave: " "}); err != nil {
			return err
		}
		if int64(len(s.cuts)+len(s.visible)+len(s.unseen)+len(s.moves)+len(s.saved))*spanBytes > s.share {
			return pdffile.ErrMemory
		}
	}
	s.cutUnseen()
	return nil
}

func (s *stripper) apply(operator string, operands []string, at span) error {
	switch operator {
	case "q":
		s.saved = append(s.saved, s.state)
	case "Q":
		if last := len(s.saved) - 1; last >= 0 {
			s.state, s.saved = s.saved[last], s.saved[:last]
		}
	case "cm":
		var m document.Transform
		for i, operand := range operands[max(0, len(operands)-len(m)):] {
			m[i] = pdffile.Real(pdffile.Literal(operand))
		}
		s.matrix = m.Then(s.matrix)
	case "W", "W*", "gs":
		s.veiled = true
	case "BDC", "BMC":
		s.optional++
	case "EMC":
		s.optional--
	case "Do":
		if len(operands) == 1 {
			return s.draw(pdffile.Name(operands[0]))
		}
	default:
		s.applyText(operator, operands, at)
	}
	return nil
}

func (s *stripper) applyText(operator string, operands []string, at span) {
	const invisible, firstClipping = 3, 4
	switch operator {
	case "Tr":
		if len(operands) == 1 {
			mode := pdffile.Real(pdffile.Literal(operands[0]))
			s.invisible, s.veiled = mode == invisible, s.veiled || mode >= firstClipping
		}
	case "BT":
		s.cutUnseen()
		s.moves = []span{}
	case "ET":
		s.cutUnseen()
		if len(s.cuts) > 0 { // or an empty text object would cause a rewrite
			s.cuts = append(s.cuts, s.moves...)
		}
		s.moves = nil
	case "Td", "Tm":
		if s.cutUnseen(); s.moves != nil {
			s.moves = append(s.moves, at)
		}
	case "TD", "T*":
		s.cutUnseen()
	case "'", `"`:
		s.cutUnseen()
		if at.leave = " T*"; len(operands) == 3 {
			at.leave = " " + operands[0] + " " + operands[1] + `()"`
		}
		s.show(at)
	case "Tj", "TJ":
		s.show(at)
	}
}

func (s *stripper) show(at span) {
	if s.invisible {
		s.unseen = append(s.unseen, at)
		return
	}
	s.visible, s.unseen, s.moves = append(append(s.visible, s.unseen...), at), s.unseen[:0], nil
}

func (s *stripper) cutUnseen() { s.cuts, s.unseen = append(s.cuts, s.unseen...), s.unseen[:0] }

func (s *stripper) draw(name pdffile.Name) error {
	const deepest = 16
	if s.xObjects == nil {
		s.xObjects = s.in.Dict(s.resources["/XObject"])
	}
	ref, _ := s.xObjects[name].(pdffile.Ref)
	showsText, known := s.forms[ref]
	if known {
		s.mayShowText = s.mayShowText || showsText
		return nil
	}
	object, _ := s.in.Resolve(ref).(*pdffile.Stream)
	switch {
	case object == nil:
	case object.Dict["/Subtype"] != pdffile.Name("/Form"):
		if s.page != nil && s.covers(object.Dict) { // some scanners put ordinary text under the scan
			s.cuts, s.visible = append(s.cuts, s.visible...), nil
		}
	case s.depth < deepest:
		s.forms[ref] = false // in case it draws itself
		resources := s.in.Dict(object.Dict["/Resources"])
		if resources == nil {
			resources = s.resources
		}
		showsText, err := s.strip(pdffile.Array{ref}, resources, nil, s.depth+1)
		s.forms[ref], s.mayShowText = showsText, s.mayShowText || showsText
		return err
	default: // it stays as it is, so any text in it has to be hidden
		s.mayShowText = true
	}
	return nil
}

// covers reports whether an image that is drawn now hides the whole page.
func (s *stripper) covers(image pdffile.Dict) bool {
	const slack = 0.002
	for _, key := range []pdffile.Name{"/SMask", "/Mask", "/SMaskInData", "/OC"} {
		if image[key] != nil {
			return false
		}
	}
	page := s.matrix.Invert().ApplyQuad(*s.page).Box()
	return !s.veiled && s.optional == 0 && s.in.Resolve(image["/ImageMask"]) != pdffile.True &&
		page[0] > -slack && page[1] > -slack && page[2] < 1+slack && page[3] < 1+slack
}
