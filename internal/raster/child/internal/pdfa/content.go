package pdfa

import (
	"errors"
	"slices"
	"strings"

	"quire/internal/document/pdffile"
)

// operators are all that PDF 1.7 has.
var operators = setOf(`b B b* B* BDC BI BMC BT BX c cm CS cs d d0 d1 Do DP EI EMC ET EX f F f* G g gs h i ID j J K k l m M MP n q Q
	re RG rg ri s S SC sc SCN scn sh T* Tc Td TD Tf Tj TJ TL Tm Tr Ts Tw Tz v w W W* y ' "`)

var intents = setOf("/RelativeColorimetric /AbsoluteColorimetric /Perceptual /Saturation")

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// state is the part of the graphics state that conformance depends on.
type state struct {
	font      *font
	invisible bool
	// depth is how many forms, patterns and glyphs the content is inside.
	depth int
}

// checker follows the content of one page, form, pattern or glyph.
type checker struct {
	*Mender
	state
	saved     []state
	resources any
	kinds     pdffile.Dict // the resources, resolved
	named     map[pdffile.Name]pdffile.Dict
}

// content mends what the streams use. Their owner gets resources of its own, if it relied on those of the page (6.2.2).
func (m *Mender) content(owner pdffile.Dict, streams pdffile.Array, inherited any, s state) error {
	const deepest = 24
	if s.depth++; s.depth > deepest {
		return fault("its forms are nested too deeply")
	}
	if m.in.Dict(owner["/Resources"]) == nil {
		if owner["/Resources"] = inherited; m.in.Dict(inherited) == nil {
			owner["/Resources"] = pdffile.Dict{}
		}
	}
	ref, indirect := owner["/Resources"].(pdffile.Ref)
	if !indirect { // so that what is inside can be changed apart from its owner
		ref = m.share(pdffile.Source(owner["/Resources"]), nil)
		owner["/Resources"] = ref
	}
	m.resources[ref] = true
	data, err := m.in.Joined(streams)
	if err != nil {
		return err
	}
	c := &checker{Mender: m, state: s, resources: ref, kinds: m.in.Dict(ref), named: map[pdffile.Name]pdffile.Dict{}}
	for _, space := range []string{"/DefaultGray", "/DefaultRGB", "/DefaultCMYK"} {
		if value := c.resource("/ColorSpace", space); value != nil {
			err = errors.Join(err, m.colourSpace(value, 0))
		}
	}
	for op := range pdffile.Operations(data) {
		if err != nil {
			break
		}
		err = c.apply(op)
	}
	return err
}

// resource is the value of a name. One that is written in place is made an object of its own, for changes to it to be kept.
func (c *checker) resource(kind pdffile.Name, name string) any {
	if _, known := c.named[kind]; !known {
		c.named[kind] = c.in.Dict(c.kinds[kind])
	}
	key := pdffile.Name(name)
	if _, ok := c.named[kind][key].(pdffile.Dict); ok {
		c.in.Edit(c.resources, func(kinds pdffile.Dict) {
			c.in.Edit(kinds[kind], func(names pdffile.Dict) {
				c.named[kind] = names
				for _, key := range sortedKeys(names) {
					if inPlace, ok := names[key].(pdffile.Dict); ok {
						names[key] = c.share(pdffile.Source(inPlace), nil)
					}
				}
			})
		})
	}
	return c.named[kind][key]
}

func (c *checker) apply(op pdffile.Operation) error {
	const deepestSave, invisible = 28, 3 // 6.1.13
	if !operators[op.Operator] || slices.ContainsFunc(op.Operands, func(token string) bool { return !soundToken(token) }) {
		return fault("its content is not as PDF defines it")
	}
	first, last := "", ""
	if n := len(op.Operands); n > 0 {
		first, last = op.Operands[0], op.Operands[n-1]
	}
	switch op.Operator {
	case "q":
		if c.saved = append(c.saved, c.state); len(c.saved) > deepestSave {
			return fault("it saves the graphics state too deeply")
		}
	case "Q":
		if top := len(c.saved) - 1; top >= 0 {
			c.state, c.saved = c.saved[top], c.saved[:top]
		}
	case "Tr":
		c.invisible = pdffile.Real(pdffile.Literal(last)) == invisible
	case "Tf":
		c.font = c.fontOf(c.resource("/Font", first), c.resources, c.state)
		return c.font.fault
	case "Tj", "TJ", "'", `"`:
		return c.show(op.Operands)
	case "ri":
		if !intents[last] {
			return fault("it has an unknown rendering intent")
		}
	case "ID":
		return c.inlineImage(op.Operands)
	default:
		return c.use(op.Operator, last)
	}
	return nil
}

// use mends the colour or the resource that an operator ends on.
func (c *checker) use(operator, name string) error {
	switch operator {
	case "k", "K":
		c.usesCMYK = true
	case "cs", "CS":
		return c.colourSpace(pdffile.Either(c.resource("/ColorSpace", name), pdffile.Name(name)), 0)
	case "scn", "SCN":
		if strings.HasPrefix(name, "/") {
			return c.pattern(c.resource("/Pattern", name), c.resources, c.state)
		}
	case "sh":
		return c.once(c.resource("/Shading", name), c.shading)
	case "gs":
		value := c.resource("/ExtGState", name)
		if font := c.in.Array(c.in.Dict(value)["/Font"]); len(font) > 0 {
			c.font = c.fontOf(font[0], c.resources, c.state)
		}
		return c.graphicsState(value, c.resources, c.state)
	case "Do":
		return c.xObject(c.resource("/XObject", name), c.resources, c.state)
	}
	return nil
}

func (c *checker) show(operands []string) error {
	for _, token := range operands {
		if !pdffile.IsString(token) {
			continue
		}
		if c.font == nil {
			return fault("it shows text without a font")
		}
		if err := c.font.check(pdffile.StringBytes(token), c.invisible); err != nil {
			return err
		}
	}
	return nil
}

// inlineImage checks an image that is a part of the content (6.1.10, 6.2.8), and so cannot be mended.
func (c *checker) inlineImage(tokens []string) error {
	image := pdffile.DictOf(pdffile.Parse("<<" + strings.Join(tokens, " ") + ">>"))
	entry := func(short, long pdffile.Name) any { return pdffile.Either(image[short], image[long]) }
	for _, filter := range c.in.Array(entry("/F", "/Filter")) {
		if name := string(c.in.Name(filter)); !inlineFilters[name] {
			return fault("an inline image has a forbidden filter")
		}
	}
	if intent := c.in.Name(image["/Intent"]); image == nil || entry("/I", "/Interpolate") == pdffile.True ||
		intent != "" && !intents[string(intent)] {
		return fault("an inline image has a forbidden entry")
	}
	space := entry("/CS", "/ColorSpace")
	if name, ok := space.(pdffile.Name); ok {
		space = pdffile.Either(c.resource("/ColorSpace", string(name)), name)
	}
	if space == nil {
		return nil
	}
	return c.colourSpace(space, 0)
}

var inlineFilters = setOf("/AHx /A85 /Fl /RL /CCF /DCT " +
	"/ASCIIHexDecode /ASCII85Decode /FlateDecode /RunLengthDecode /CCITTFaxDecode /DCTDecode")
