package pdffile

import (
	"bytes"
	"iter"
	"slices"
)

// Operation is an operator in a content stream, with the tokens before it.
type Operation struct {
	// Operator is "" for tokens that the content ends on, or that are more than any operator takes.
	Operator string
	// Operands are valid until the next operation. They include the brackets of arrays and dictionaries.
	Operands []string
	// Start and End are where it is in the content. The ID of an inline image ends where the image's data does.
	Start, End int
}

// Operations yields what a content stream does.
func Operations(content []byte) iter.Seq[Operation] {
	const mostOperands = 1 << 15
	return func(yield func(Operation) bool) {
		lex, nesting := LexBytes(content), 0
		var op Operation
		for token := lex.Token(); token != ""; token = lex.Token() {
			switch token {
			case "[", "<<":
				nesting++
			case "]", ">>":
				nesting = max(nesting-1, 0)
			}
			if nesting == 0 && isOperator(token) {
				op.Operator = token
			} else if op.Operands = append(op.Operands, token); len(op.Operands) < mostOperands {
				continue
			}
			if op.Operator == "ID" {
				skipInlineImage(lex)
			}
			if op.End = int(lex.Pos); !yield(op) {
				return
			}
			op = Operation{Operands: op.Operands[:0], Start: op.End}
		}
		if op.End = len(content); len(op.Operands) > 0 {
			yield(op)
		}
	}
}

func isOperator(token string) bool {
	if token == "true" || token == "false" || token == "null" {
		return false
	}
	letter := token[0] | 0x20
	return ('a' <= letter && letter <= 'z') || token == "'" || token == `"`
}

// skipInlineImage moves to an EI that has space around it and text after it.
func skipInlineImage(lex *Lexer) {
	const textAfter = 8
	data := lex.Peek(lex.Pos, 1)
	for at := 1; at < len(data); at++ {
		after, found := bytes.CutPrefix(data[at:], []byte("EI"))
		after = after[:min(len(after), textAfter)]
		if found && IsSpace(data[at-1]) && len(after) > 0 && IsSpace(after[0]) &&
			!slices.ContainsFunc(after, func(c byte) bool { return c < '\t' || c > '~' }) {
			lex.Pos += int64(at)
			return
		}
	}
	lex.Pos += int64(len(data))
}
