package pdfa

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"

	"quire/internal/document/pdffile"
)

// Description is for a file that does not describe itself.
type Description struct {
	Title, Language string
	// Date is when the file is written.
	Date time.Time
}

// properties are those that are carried over. PDF/A allows others only with a schema that describes them (6.6.2.3).
var properties = []struct {
	name string
	// list is the kind of RDF container, or "" for plain text.
	list string
	// info is the same in the file's information dictionary.
	info pdffile.Name
}{
	{"dc:title", "Alt", "/Title"},
	{"dc:creator", "Seq", "/Author"},
	{"dc:description", "Alt", "/Subject"},
	{"dc:subject", "Bag", ""},
	{"dc:rights", "Alt", ""},
	{"dc:publisher", "Bag", ""},
	{"dc:contributor", "Bag", ""},
	{"dc:identifier", "", ""},
	{"dc:source", "", ""},
	{"dc:coverage", "", ""},
	{"dc:type", "Bag", ""},
	{"dc:relation", "Bag", ""},
	{"dc:language", "Bag", ""},
	{"pdf:Keywords", "", "/Keywords"},
	{"pdf:Producer", "", "/Producer"},
	{"xmp:CreatorTool", "", "/Creator"},
	{"xmp:CreateDate", "", ""},
	{"xmp:ModifyDate", "", ""},
	{"xmp:MetadataDate", "", ""},
	{"xmpMM:DocumentID", "", ""},
	{"pdfaid:part", "", ""},
	{"pdfaid:conformance", "", ""},
}

// Describe writes the file's metadata (6.6), from what it had and what it lacked. It claims conformance.
func (m *Mender) Describe(d Description) {
	const pdfDate = "D:20060102150405-07'00'"
	in := m.in
	values, info := in.XMP(), in.Dict(in.Trailer["/Info"])
	if info == nil {
		info = pdffile.Dict{}
	}
	for _, p := range properties {
		if text := strings.TrimSpace(in.Text(info[p.info])); text != "" && (p.list != "Seq" || len(values[p.name]) < 2) {
			values[p.name] = []string{text}
		}
	}
	first := func(name string) string { return append(values[name], "")[0] }
	created, ok := pdffile.ParseDate(cmp.Or(in.Text(info["/CreationDate"]), first("xmp:CreateDate")))
	if !ok {
		created = d.Date
	}
	info["/CreationDate"], info["/ModDate"] = pdffile.TextString(created.Format(pdfDate)), pdffile.TextString(d.Date.Format(pdfDate))
	in.Edit(in.Trailer["/Root"], func(root pdffile.Dict) {
		var code string
		if tag, err := language.Parse(cmp.Or(in.Text(root["/Lang"]), d.Language)); err == nil {
			code, root["/Lang"] = tag.String(), pdffile.TextString(tag.String())
		}
		for name, value := range map[string]string{
			"dc:title": cmp.Or(first("dc:title"), d.Title), "dc:language": code, "pdf:Producer": "Quire",
			"xmp:CreateDate": created.Format(time.RFC3339), "xmp:ModifyDate": d.Date.Format(time.RFC3339),
			"xmp:MetadataDate": d.Date.Format(time.RFC3339), "pdfaid:part": Conformance[:1],
			"pdfaid:conformance": strings.ToUpper(Conformance[1:]),
		} {
			if values[name] = nil; value != "" {
				values[name] = []string{value}
			}
		}
		root["/Metadata"] = m.share("<</Type/Metadata/Subtype/XML>>", xmp(values))
	})
	for _, p := range properties {
		if p.info != "" && len(values[p.name]) > 0 {
			info[p.info] = pdffile.TextString(strings.Join(values[p.name], "; "))
		}
	}
	in.Trailer["/Info"] = in.Add(info)
}

func xmp(values map[string][]string) []byte {
	var out bytes.Buffer
	out.WriteString("<?xpacket begin=\"\uFEFF\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n" +
		`<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""`)
	for _, namespace := range pdffile.Namespaces {
		fmt.Fprintf(&out, " xmlns:%s=%q", namespace[0], namespace[1])
	}
	out.WriteString(">\n")
	for _, p := range properties {
		texts, before, after := values[p.name], "<rdf:li>", "</rdf:li>"
		if len(texts) == 0 {
			continue
		}
		start, end := fmt.Sprintf("<%s><rdf:%s>", p.name, p.list), fmt.Sprintf("</rdf:%s></%s>\n", p.list, p.name)
		switch p.list {
		case "":
			texts, start, end, before, after = texts[:1], "<"+p.name+">", "</"+p.name+">\n", "", ""
		case "Alt":
			texts, before = texts[:1], `<rdf:li xml:lang="x-default">`
		}
		out.WriteString(start)
		for _, text := range texts {
			out.WriteString(before)
			_ = xml.EscapeText(&out, []byte(text)) // a buffer cannot fail
			out.WriteString(after)
		}
		out.WriteString(end)
	}
	out.WriteString("</rdf:Description></rdf:RDF></x:xmpmeta>\n<?xpacket end=\"w\"?>")
	return out.Bytes()
}
