package document

import (
	"fmt"
	"slices"
	"strings"
)

// Doubt is a part of a page whose ink its text does not account for.
type Doubt struct {
	Kind DoubtKind `json:"kind"`
	Quad Quad      `json:"quad"`
	// Script names the writing of a DoubtScript: han, kana, hangul, arabic, hebrew, indic, thai or other.
	Script string `json:"script,omitempty"`
	// Remedy says what to install for that script.
	Remedy string `json:"remedy,omitempty"`
}

// DoubtKind is what is wrong there.
type DoubtKind string

// The kinds of doubt.
const (
	// DoubtUnread is ink that looks like writing, and could not be read. It is not in the text.
	DoubtUnread DoubtKind = "unread"
	// DoubtScript is writing in a script that was not read. It is not in the text. It is a whole
	// line, or lies within the quad of a line that has the other words.
	DoubtScript DoubtKind = "script"
	// DoubtLength is a word in the text that has fewer characters than its ink.
	DoubtLength DoubtKind = "length"
)

// LeaveOut reports a line that is too unsure for the text, unless it is too short to be more than a speck.
func (p *Page) LeaveOut(line Line) {
	const fewestLetters = 3
	if CountLetters(line.Text) >= fewestLetters {
		p.Doubts = append(p.Doubts, Doubt{Kind: DoubtUnread, Quad: line.Quad})
	}
}

// UnreadScripts names the scripts of the writing that was left out, and what to install for them, each once.
func (p *Page) UnreadScripts() (scripts, remedies []string) {
	for _, d := range p.Doubts {
		if d.Kind == DoubtScript && !slices.Contains(scripts, d.Script) {
			scripts = append(scripts, d.Script)
		}
		if d.Remedy != "" && !slices.Contains(remedies, d.Remedy) {
			remedies = append(remedies, d.Remedy)
		}
	}
	return scripts, remedies
}

// Notice is a line of plain text that follows the text of a page that was not read, or not in full, for
// readers who see no header. It counts pages from 1, as they do. It is empty for any other page.
func (p *Page) Notice() string {
	why := p.Unread
	if scripts, _ := p.UnreadScripts(); why == "" && len(scripts) > 0 {
		why = "writing in another script (" + strings.Join(scripts, ", ") + ") is left out"
	}
	switch {
	case why == "":
		return ""
	case strings.TrimSpace(p.Text) == "":
		return fmt.Sprintf("[Page %d was not read: %s]", p.Index+1, why)
	default:
		return fmt.Sprintf("[Page %d was not read in full: %s]", p.Index+1, why)
	}
}
