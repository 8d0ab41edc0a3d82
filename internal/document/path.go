package document

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"unicode"
)

// maxNameBytes leaves room, within the 255 of common file systems, for a number and a result's extension.
const maxNameBytes = 200

// LocalPath turns a name that came with a file into a relative path that stays inside any folder, on any system.
func LocalPath(name string) string {
	var parts []string
	for part := range strings.FieldsFuncSeq(strings.ToValidUTF8(name, "_"), func(r rune) bool { return r == '/' || r == '\\' }) {
		if part == "." {
			continue
		}
		if strings.Trim(part, ". ") == "" {
			part = "_"
		}
		parts = append(parts, ShortName(strings.Map(printable, part), maxNameBytes))
	}
	return cmp.Or(strings.Join(parts, "/"), "document")
}

func printable(r rune) rune {
	if unicode.IsControl(r) || r == ':' { // to Windows, a colon ends a drive's name
		return '_'
	}
	return r
}

// ShortName cuts a name to at most so many bytes, and keeps its extension.
func ShortName(name string, limit int) string {
	const maxExtension = 16
	if len(name) <= limit {
		return name
	}
	extension := path.Ext(name)
	if len(extension) > maxExtension {
		extension = ""
	}
	return strings.ToValidUTF8(name[:limit-len(extension)], "") + extension
}

// Names hands out paths that differ, also where case does not count.
type Names map[string]int

// Unique is name the first time, and then "name (2).ext" and so on.
func (n Names) Unique(name string) string {
	extension, unique := path.Ext(name), name
	for key := strings.ToLower(name); n[strings.ToLower(unique)] > 0; {
		n[key]++
		unique = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, extension), n[key], extension)
	}
	n[strings.ToLower(unique)] = 1
	return unique
}
