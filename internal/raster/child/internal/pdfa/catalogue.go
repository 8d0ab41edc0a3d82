package pdfa

import (
	"cmp"
	"fmt"
	"slices"

	"quire/internal/document/pdffile"
)

func (m *Mender) catalogue(root pdffile.Dict) {
	m.drop(root, droppedActions, "/AA")
	m.drop(root, droppedAttachments, "/Collection")
	m.drop(root, "", "/Perms", "/DSS", "/NeedsRendering", "/Requirements", "/Version", "/Extensions", "/SpiderInfo", "/DPartRoot")
	m.action(root, "/OpenAction")
	m.in.Edit(root["/Names"], func(names pdffile.Dict) {
		m.drop(names, droppedActions, "/JavaScript")
		m.drop(names, droppedMedia, "/AlternatePresentations", "/Renditions")
		// They would have to be PDF/A themselves (6.8).
		if files := m.in.Dict(names["/EmbeddedFiles"]); len(m.in.Array(files["/Names"]))+len(m.in.Array(files["/Kids"])) > 0 {
			m.dropped[droppedAttachments] = true
		}
		m.drop(names, "", "/EmbeddedFiles", "/Templates")
	})
	m.in.Edit(root["/AcroForm"], func(form pdffile.Dict) {
		m.staleFields = m.in.Resolve(form["/NeedAppearances"]) == pdffile.True
		m.drop(form, droppedXFA, "/XFA")
		m.drop(form, "", "/NeedAppearances", "/SigFlags", "/CO")
		m.fields(form, "/Fields", map[pdffile.Ref]bool{})
	})
	m.in.Edit(root["/OCProperties"], m.layers)
	m.in.Edit(root["/StructTreeRoot"], func(tree pdffile.Dict) {
		m.in.Edit(tree["/RoleMap"], func(roles pdffile.Dict) {
			for _, name := range sortedKeys(roles) {
				role := cmp.Or(m.in.Name(roles[name]), "/NonStruct")
				delete(roles, name)
				roles[asASCII(name)] = asASCII(role)
			}
		})
	})
	m.bookmarks(root["/Outlines"])
	profile := m.share("<</N 3>>", srgbProfile())
	root["/OutputIntents"] = pdffile.Parse(fmt.Sprintf(
		"[<</Type/OutputIntent/S/GTS_PDFA1/OutputConditionIdentifier(sRGB IEC61966-2.1)/DestOutputProfile %v>>]", profile))
}

// action removes a dictionary's action unless it only leads somewhere (6.5.1).
func (m *Mender) action(holder pdffile.Dict, key pdffile.Name) {
	allowed := true
	m.in.Edit(holder[key], func(action pdffile.Dict) {
		m.drop(action, droppedActions, "/Next")
		switch m.in.Name(action["/S"]) {
		case "/GoTo", "/GoToR", "/GoToE", "/Thread", "/URI", "/SubmitForm":
		case "/Named":
			allowed = slices.Contains([]pdffile.Name{"/NextPage", "/PrevPage", "/FirstPage", "/LastPage"}, m.in.Name(action["/N"]))
		default:
			allowed = false
		}
	})
	if !allowed {
		m.drop(holder, droppedActions, key)
	}
}

func (m *Mender) bookmarks(top any) {
	seen := map[pdffile.Ref]bool{}
	for pending := []any{top}; len(pending) > 0; pending = pending[1:] {
		ref, indirect := pending[0].(pdffile.Ref)
		if indirect && seen[ref] {
			continue
		}
		seen[ref] = true
		m.in.Edit(pending[0], func(item pdffile.Dict) {
			m.action(item, "/A")
			pending = append(pending, item["/First"], item["/Next"])
		})
	}
}

// fields mends the fields that a dictionary lists (6.4), and takes the widgets that must go off that list.
func (m *Mender) fields(holder pdffile.Dict, key pdffile.Name, seen map[pdffile.Ref]bool) {
	if holder[key] == nil {
		return
	}
	holder[key] = slices.DeleteFunc(m.in.Array(holder[key]), func(value any) (hidden bool) {
		m.in.Edit(value, func(field pdffile.Dict) {
			m.field(field)
			if m.hidden(field) { // a named one keeps its value, as a field that has no widget
				m.drop(field, "", "/Subtype", "/Type", "/AP", "/AS", "/Rect", "/P", "/MK", "/F")
				m.dropped[droppedHidden], hidden = true, field["/T"] == nil
			}
			if ref, indirect := value.(pdffile.Ref); !indirect || !seen[ref] {
				seen[ref] = true
				m.fields(field, "/Kids", seen)
			}
		})
		return hidden
	})
}

func (m *Mender) field(field pdffile.Dict) {
	m.drop(field, droppedActions, "/AA", "/A")
	if m.in.Dict(field["/V"])["/ByteRange"] != nil {
		m.drop(field, droppedSignatures, "/V", "/Lock")
	}
}

// layers mends the configurations of optional content (6.9).
func (m *Mender) layers(properties pdffile.Dict) {
	names := map[string]bool{}
	for i, value := range append(m.in.Array(properties["/D"]), m.in.Array(properties["/Configs"])...) {
		m.in.Edit(value, func(config pdffile.Dict) {
			name := m.in.Text(config["/Name"])
			for name == "" || names[name] {
				name += fmt.Sprint(i + 1)
			}
			names[name], config["/Name"] = true, pdffile.TextString(name)
			delete(config, "/AS")
			if config["/Order"] == nil {
				return
			}
			order, listed := m.in.Array(config["/Order"]), map[pdffile.Ref]bool{}
			m.listGroups(order, listed)
			for _, group := range m.in.Array(properties["/OCGs"]) {
				if ref, _ := group.(pdffile.Ref); !listed[ref] {
					order = append(order, group)
				}
			}
			config["/Order"] = order
		})
	}
}

func (m *Mender) listGroups(order pdffile.Array, listed map[pdffile.Ref]bool) {
	for _, item := range order {
		if ref, indirect := item.(pdffile.Ref); indirect {
			if listed[ref] {
				continue
			}
			listed[ref] = true
		}
		if nested, ok := m.in.Resolve(item).(pdffile.Array); ok {
			m.listGroups(nested, listed)
		}
	}
}
