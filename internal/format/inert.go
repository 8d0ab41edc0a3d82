package format

import (
	"regexp"
	"strings"
)

// A model writes what the page tells it to, so its markup is as untrusted as the
// page. The functions here do not judge what a renderer would make of it: they let
// a few exact shapes through and turn everything else into text.

var (
	anyTag        = regexp.MustCompile(`^<(/?)([a-zA-Z0-9]+)(?:\s[^<>]*|/)?>$`)
	spanAttribute = regexp.MustCompile(`(?i)\s(colspan|rowspan)\s*=\s*["']?(\d{1,4})`)

	maths      = regexp.MustCompile(`\$\$[^$]+\$\$|\$[^$\n]+\$|\\\(.+?\\\)|(?s:\\\[.+?\\\])`)
	lessThan   = regexp.MustCompile(`<([a-zA-Z])`)
	linkOrCode = regexp.MustCompile(`!\[[^\[\]\\<` + "`" + `~\n]*\]\(\w[\w./-]*\)` + // a figure's placeholder
		`|\]\((?:https?://|#)[\w./?=&%#+-]*\)` + // a link that does nothing until it is followed
		"|!\\[|\\][(:]|`{3,}|~{3,}")
)

// inertProse keeps tables, emphasis and maths, and disarms scripts, attributes, fences,
// remote images and links to anything but the web.
func inertProse(text string) string {
	// LaTeX ignores a space but not an entity, and "< b" is no tag.
	text = maths.ReplaceAllStringFunc(text, func(formula string) string {
		if strings.Contains(formula, "</") { // two prices in a table, not a formula
			return formula
		}
		return lessThan.ReplaceAllString(formula, "< $1")
	})
	return linkOrCode.ReplaceAllStringFunc(inertHTML(text), func(match string) string {
		switch {
		case match[0] == '`' || match[0] == '~':
			return strings.Repeat(`\`+match[:1], len(match))
		case len(match) == 2:
			return match[:1] + `\` + match[1:]
		default:
			return match
		}
	})
}

// inertHTML keeps the tags of tables and of plain typography, with no attributes but spans.
func inertHTML(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "<")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := strings.IndexAny(after, "<>") + 1
		switch tag := plainTag(text[len(before) : len(before)+1+end]); {
		case tag != "":
			out.WriteString(tag)
			after = after[end:]
		case strings.HasPrefix(after, " "):
			out.WriteString("<")
		default:
			out.WriteString("&lt;")
		}
		text = after
	}
}

// plainTag rewrites an allowed tag, and gives "" for anything else.
func plainTag(tag string) string {
	if strings.HasSuffix(tag, ">") && allowedTag(strings.TrimPrefix(tag[1:len(tag)-1], "/")) {
		return tag
	}
	match := anyTag.FindStringSubmatch(tag)
	if match == nil || !allowedTag(strings.ToLower(match[2])) {
		return ""
	}
	plain := []string{"<" + match[1] + match[2]}
	for _, span := range spanAttribute.FindAllStringSubmatch(tag, 2) {
		plain = append(plain, span[1]+`="`+span[2]+`"`)
	}
	return strings.ToLower(strings.Join(plain, " ")) + ">"
}

func allowedTag(name string) bool {
	switch name {
	case "table", "thead", "tbody", "tfoot", "tr", "th", "td", "caption", "br", "hr", "p", "ul", "ol", "li",
		"b", "strong", "i", "em", "u", "del", "sub", "sup", "small", "math":
		return true
	default:
		return false
	}
}
