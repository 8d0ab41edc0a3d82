package server

import (
	"mime"
	"regexp"
	"strings"
)

// A value runs to the next parameter or to the header's end, whatever quotes and spaces it holds.
var (
	looseParameter = regexp.MustCompile(`(?i);\s*(name|filename\*?|size|[a-z]+-date)\s*=\s*`)
	unescapeQuoted = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

// parseDisposition reads a part's Content-Disposition. Clients that build it by hand leave
// quotes unescaped and spaces unquoted, and package mime then gives nothing at all.
func parseDisposition(header string) (name, filename string, isFile bool) {
	_, strict, _ := mime.ParseMediaType(header)
	name = strict["name"]
	filename, isFile = strict["filename"]
	if name != "" && (isFile || !strings.Contains(strings.ToLower(header), "filename*")) {
		return name, filename, isFile
	}

	starts := looseParameter.FindAllStringSubmatchIndex(header, -1)
	for i, start := range starts {
		end := len(header)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		value := strings.TrimRight(header[start[1]:end], "; \t")
		if inner, quoted := strings.CutPrefix(value, `"`); quoted {
			value = unescapeQuoted.Replace(strings.TrimSuffix(inner, `"`))
		}
		switch key := strings.ToLower(header[start[2]:start[3]]); {
		case key == "name" && name == "":
			name, _, _ = strings.Cut(value, `";`) // a parameter that is not known here may follow
		case strings.HasPrefix(key, "filename") && !isFile:
			filename, isFile = value, true
		}
	}
	return name, filename, isFile
}
