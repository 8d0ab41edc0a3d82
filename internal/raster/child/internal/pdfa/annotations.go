package pdfa

import (
	"errors"
	"maps"
	"slices"

	"quire/internal/document/pdffile"
)

// The flags of an annotation.
const (
	flagInvisible, flagHidden, flagPrint = 1 << 0, 1 << 1, 1 << 2
	flagNoZoom, flagNoRotate             = 1 << 3, 1 << 4
	flagNoView, flagToggleNoView         = 1 << 5, 1 << 8
)

var allowedAnnotations = []pdffile.Name{
	"/Text", "/Link", "/FreeText", "/Line", "/Square", "/Circle", "/Polygon", "/PolyLine", "/Highlight", "/Underline", "/Squiggly",
	"/StrikeOut", "/Stamp", "/Caret", "/Ink", "/Popup", "/Widget", "/PrinterMark", "/TrapNet", "/Watermark", "/Redact",
}

func (m *Mender) hidden(annotation pdffile.Dict) bool {
	return m.in.Int(annotation["/F"], 0)&(flagHidden|flagNoView) != 0
}

// annotations mends those of a page (6.3).
func (m *Mender) annotations(page pdffile.Dict) (err error) {
	if page["/Annots"] == nil {
		return nil
	}
	all := m.in.Array(page["/Annots"])
	kept := slices.DeleteFunc(slices.Clone(all), func(value any) bool { return !m.allowed(m.in.Dict(value)) })
	if len(kept) < len(all) {
		page["/Annots"] = kept
	}
	for i, value := range kept {
		if _, indirect := value.(pdffile.Ref); !indirect {
			kept[i], page["/Annots"] = m.in.Add(value), kept
		}
		err = errors.Join(err, m.once(kept[i], m.annotation))
	}
	return err
}

func (m *Mender) allowed(annotation pdffile.Dict) bool {
	kind := m.in.Name(annotation["/Subtype"])
	if parent := m.in.Dict(annotation["/Parent"]); kind == "/Popup" && parent != nil {
		annotation, kind = parent, m.in.Name(parent["/Subtype"])
	}
	switch {
	case kind == "":
	case kind == "/FileAttachment":
		m.dropped[droppedAttachments] = true
	case !slices.Contains(allowedAnnotations, kind):
		m.dropped[droppedMedia] = true
	case m.hidden(annotation) && kind != "/Popup":
		m.dropped[droppedHidden] = true
	default:
		return true
	}
	return false
}

func (m *Mender) annotation(a pdffile.Dict) error {
	kind := m.in.Name(a["/Subtype"])
	flags := m.in.Int(a["/F"], 0)&^(flagInvisible|flagHidden|flagNoView|flagToggleNoView) | flagPrint
	if kind == "/Text" {
		flags |= flagNoZoom | flagNoRotate
	}
	a["/F"] = flags
	if kind == "/Widget" {
		m.field(a)
	}
	m.drop(a, droppedActions, "/AA", "/PA")
	m.action(a, "/A")
	for _, key := range []pdffile.Name{"/IRT", "/Popup"} {
		if !m.allowed(m.in.Dict(a[key])) {
			delete(a, key)
		}
	}
	if mode := m.in.Name(a["/BM"]); !slices.Contains(blendModes, mode) {
		delete(a, "/BM")
	}
	if kind == "/Link" || kind == "/Popup" {
		delete(a, "/AP")
		return nil
	}
	return m.appearance(a, kind)
}

// inherited is an entry of a widget's field.
func (m *Mender) inherited(field pdffile.Dict, key pdffile.Name) any {
	const deepest = 32
	for range deepest {
		if field[key] != nil {
			break
		}
		field = m.in.Dict(field["/Parent"])
	}
	return field[key]
}

// appearance leaves an annotation with just a normal one: a form, or for a button one for each state.
func (m *Mender) appearance(a pdffile.Dict, kind pdffile.Name) (err error) {
	normal, state := m.in.Dict(a["/AP"])["/N"], m.in.Name(a["/AS"])
	states := maps.Clone(m.in.Dict(normal))
	if states != nil {
		normal = states[state]
	}
	isButton := kind == "/Widget" && m.in.Name(m.inherited(a, "/FT")) == "/Btn"
	switch missing := m.in.Stream(normal) == nil; {
	case m.inPicture && (kind != "/FreeText" || !missing): // pdfium draws no text that lacks an appearance
		normal, states = nil, nil
	case missing:
		if normal = m.drawn(a, kind); normal != nil {
			break
		}
		fallthrough
	default:
		if m.needsDrawing(a, kind, missing && states == nil) {
			err = fault("only a viewer can draw one of its annotations")
		}
	}
	if normal == nil {
		normal = m.share("<</Type/XObject/Subtype/Form/BBox[0 0 1 1]/Resources<<>>>>", []byte{})
	}
	if !isButton {
		a["/AP"] = pdffile.Dict{"/N": normal}
		return errors.Join(err, m.appearanceForm(normal))
	}
	if state == "" {
		state = "/Off"
	}
	if states == nil {
		states = pdffile.Dict{}
	}
	states[state], a["/AS"] = normal, state
	maps.DeleteFunc(states, func(_ pdffile.Name, form any) bool { return m.in.Stream(form) == nil })
	for _, name := range slices.Sorted(maps.Keys(states)) {
		err = errors.Join(err, m.appearanceForm(states[name]))
	}
	a["/AP"] = pdffile.Dict{"/N": states}
	return err
}

// needsDrawing reports whether viewers show an annotation otherwise than its appearance does.
func (m *Mender) needsDrawing(a pdffile.Dict, kind pdffile.Name, missing bool) bool {
	switch box := m.in.Box(a["/Rect"]); {
	case box.Area() == 0:
		return false
	case kind != "/Widget":
		return missing
	case !missing && !m.staleFields:
		return false
	}
	value := m.inherited(a, "/V")
	if m.in.Name(m.inherited(a, "/FT")) == "/Btn" {
		return missing && value != nil && m.in.Name(value) != "/Off"
	}
	_, several := m.in.Resolve(value).(pdffile.Array)
	return several || m.in.Text(value) != ""
}

func (m *Mender) appearanceForm(value any) error {
	return m.form(value, m.in.Dict(m.in.Dict(m.in.Trailer["/Root"])["/AcroForm"])["/DR"], state{})
}
