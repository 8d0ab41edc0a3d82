// Package fence takes off the code fence that models put around a reply.
package fence

import (
	"regexp"
	"strings"
)

// A fence that names a programming language is the page's own.
var wrappingFence = regexp.MustCompile("^(`{3,})(?i:markdown|md|yaml|yml|html|text|txt)?[ \t\r]*\n")

// Strip trims a reply, and takes off a code fence around the whole of it, which
// may never have been closed.
func Strip(text string) string {
	text = strings.TrimSpace(text)
	opening := wrappingFence.FindStringSubmatch(text)
	if opening == nil {
		return text
	}
	inside, ticks := text[len(opening[0]):], opening[1]
	if body, closed := strings.CutSuffix(inside, ticks); closed {
		return strings.TrimSpace(body)
	}
	if strings.Count(inside, ticks)%2 == 0 {
		return strings.TrimSpace(inside)
	}
	return text // it closes further up, so it is around a part only
}
