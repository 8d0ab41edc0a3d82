// Package olmocr is the format of olmOCR's replies: Markdown under front matter.
package olmocr

import (
	"strconv"
	"strings"

	"quire/internal/engine/vision/fence"
)

// Prompt asks for that format. The model does best with the prompt it was trained on.
const Prompt = `Write out this page as Markdown, in the order in which a person would read it. ` +
	`Use LaTeX for equations and HTML for tables. Stand in for each figure or chart with ![a short description](figure.png).
Begin with front matter, between two lines of ---, that gives these fields:
primary_language: the page's two-letter language code, or null
is_rotation_valid: True if the page is upright, else False
rotation_correction: the anticlockwise turn that makes it upright: 0, 90, 180 or 270
is_table: True if the page is mostly a table, else False
is_diagram: True if the page is mostly a diagram, else False`

// Reply is a page as olmOCR wrote it.
type Reply struct {
	// Fields holds those of the front matter's five that have a usable value.
	Fields map[string]any
	Body   string
}

// Rotation is the anticlockwise turn that the page needs: 0, 90, 180 or 270.
func (r Reply) Rotation() int {
	degrees, _ := r.Fields["rotation_correction"].(int)
	if degrees%90 != 0 {
		return 0
	}
	return (degrees%360 + 360) % 360
}

// Parse splits a reply. What is not clearly front matter stays in the body.
func Parse(text string) Reply {
	text = fence.Strip(text)
	reply := Reply{Fields: map[string]any{}, Body: text}
	rest, started := text, false
	for line := range strings.Lines(text) {
		rest = rest[len(line):]
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, ":")
		switch {
		case reply.set(strings.ToLower(strings.TrimSpace(key)), value):
			started, reply.Body = true, rest
		case line == "", !started && (line == "---" || strings.HasPrefix(line, "```")):
		case started && (line == "---" || line == "```"):
			// Front matter that was fenced by itself ends with both.
			if after, fenced := strings.CutPrefix(strings.TrimSpace(rest), "```\n"); fenced && strings.HasPrefix(text, "```") {
				rest = after
			}
			reply.Body = strings.TrimSpace(rest)
			return reply
		case started && isUnknownField(key, rest):
		default:
			reply.Body = strings.TrimSpace(reply.Body)
			return reply
		}
	}
	reply.Body = strings.TrimSpace(reply.Body)
	return reply
}

// isUnknownField tells an invented field, in front matter that is about to close,
// from a body that follows front matter which was never closed.
func isUnknownField(key, rest string) bool {
	const nearby = 200 // bytes
	return strings.Contains(key, "_") && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz_") == "" &&
		strings.Contains(rest[:min(len(rest), nearby)], "---")
}

// set reports whether key is a field of the front matter, and keeps its value if it has one.
func (r *Reply) set(key, value string) bool {
	value = strings.Trim(value, " \t\"'")
	switch key {
	case "primary_language":
		if lower := strings.ToLower(value); lower != "" && lower != "null" && lower != "none" && lower != "~" {
			r.Fields[key] = value
		}
	case "rotation_correction":
		if degrees, err := strconv.Atoi(value); err == nil {
			r.Fields[key] = degrees
		}
	case "is_rotation_valid", "is_table", "is_diagram":
		if truth, err := strconv.ParseBool(value); err == nil {
			r.Fields[key] = truth
		}
	default:
		return false
	}
	return true
}
