package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

var opensAsJSON = regexp.MustCompile("^\\s*(```\\w*\\s*)?[{[]")

// JSON finds the object or array in a reply, past any reasoning, code fence or
// words of introduction. Its errors quote none of the reply.
func (r *Reply) JSON() (json.RawMessage, error) {
	text := r.Text
	// Reasoning may end in the middle of a line. A reply that starts as JSON only quotes the tag.
	if _, answer, reasoned := strings.Cut(text, "</think>"); reasoned && !opensAsJSON.MatchString(text) {
		text = answer
	}
	// Only the first opening counts: a later one may be a piece of a value that was cut off.
	if start := strings.IndexAny(text, "{["); start >= 0 {
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(text[start:])).Decode(&value) == nil {
			return value, nil
		}
	}
	return nil, cmp.Or(r.Flaw(), errors.New("the model's reply is not JSON"))
}

// Flaw says why the reply is not whole, or is nil.
func (r *Reply) Flaw() error {
	switch {
	case r.Looping:
		return errors.New("the model's reply repeats itself without end")
	case r.Truncated:
		return errors.New("the model's reply was cut off at its token cap")
	default:
		return nil
	}
}
