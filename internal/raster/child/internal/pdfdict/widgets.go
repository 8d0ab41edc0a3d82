package pdfdict

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"quire/internal/document"
	"quire/internal/document/pdffile"
)

// The flags of a field.
const passwordFlag, radioFlag, pushButtonFlag = 1 << 13, 1 << 15, 1 << 16

const offState = "Off"

// field is a form's field with what it inherits.
type field struct {
	name                                 string
	kind, flags, value, tooltip, options any
}

func (r *annotationReader) field(dict pdffile.Dict, depth int) field {
	const deepest, longestName = 32, 1024
	var f field
	if ref, indirect := dict["/Parent"].(pdffile.Ref); indirect && depth < deepest {
		if _, known := r.parents[ref]; !known {
			r.parents[ref] = r.field(r.syntax.Dict(ref), depth+1)
		}
		f = r.parents[ref]
	}
	if name := r.text(dict["/T"]); name != "" && len(f.name) < longestName {
		f.name = strings.TrimPrefix(f.name+"."+name, ".")
	}
	f.kind, f.flags = pdffile.Either(dict["/FT"], f.kind), pdffile.Either(dict["/Ff"], f.flags)
	f.value, f.tooltip = pdffile.Either(dict["/V"], f.value), pdffile.Either(dict["/TU"], f.tooltip)
	f.options = pdffile.Either(dict["/Opt"], f.options)
	return f
}

func (r *annotationReader) addWidget(dict pdffile.Dict, box document.Box) {
	f := r.field(dict, 0)
	flags, kind := r.syntax.Int(f.flags, 0), r.syntax.Text(f.kind)
	if box.Area() == 0 || flags&(passwordFlag|pushButtonFlag) != 0 {
		return
	}
	widget := document.Widget{Kind: document.WidgetText, Name: f.name, Tooltip: r.text(f.tooltip), Box: box}
	switch kind {
	case "Tx":
		widget.Value = r.text(f.value)
	case "Ch":
		widget.Value = r.chosen(f)
	case "Btn":
		if widget.Kind = document.WidgetCheckbox; flags&radioFlag != 0 {
			widget.Kind = document.WidgetRadio
		}
		widget.Value, widget.Checked = r.button(dict, f)
	default:
		return
	}
	r.textBytes += len(f.name)
	r.found.Widgets = append(r.found.Widgets, widget)
}

// chosen is what a list shows for its values. An option may be a value and its text.
func (r *annotationReader) chosen(f field) string {
	values := r.syntax.Array(f.value)
	if len(values) == 0 {
		return ""
	}
	texts := map[string]any{}
	for _, option := range r.syntax.Array(f.options) {
		if pair := r.syntax.Array(option); len(pair) == 2 {
			texts[r.syntax.Text(pair[0])] = pair[1]
		}
	}
	var shown []string
	for _, value := range values {
		if r.textBytes <= maxTextBytes {
			shown = append(shown, r.text(pdffile.Either(texts[r.syntax.Text(value)], value)))
		}
	}
	return strings.Join(shown, ", ")
}

// button gives a button's export value and state. Viewers go by its appearance state, if it has one.
func (r *annotationReader) button(dict pdffile.Dict, f field) (export string, checked bool) {
	for _, state := range slices.Sorted(maps.Keys(r.syntax.Dict(r.syntax.Dict(dict["/AP"])["/N"]))) {
		if name := r.text(state); name != offState {
			export = name
		}
	}
	state := r.syntax.Text(pdffile.Either(dict["/AS"], f.value))
	checked = state != "" && state != offState && (export == "" || state == export)
	if checked && export == "" {
		export = r.text(pdffile.Either(dict["/AS"], f.value))
	}
	// With a list of options, a state's name is a position in it.
	if i, err := strconv.Atoi(export); err == nil && f.options != nil {
		if options := r.syntax.Array(f.options); 0 <= i && i < len(options) {
			export = r.text(options[i])
		}
	}
	return export, checked
}
