package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// paddingWords is how much longer the prompt is made, to see whether the server's count follows.
const paddingWords = 64

// checkPromptWhole fails if the server has cut the prompt to fit its context, as Ollama does
// without an error. Only its count of the prompt's tokens shows that.
func (c *Client) checkPromptWhole(ctx context.Context, req Request, counted int) error {
	least := 0 // no tokeniser makes fewer tokens than there are words
	for _, part := range req.Parts {
		least += countWords(part.text)
	}
	// Pages of one size always count the same, so a round count would have each of them sent twice.
	hasImage := slices.ContainsFunc(req.Parts, func(p Part) bool { return p.image != nil })
	if counted == 0 || counted >= least && (hasImage || !likeAContextLength(counted)) {
		return nil
	}

	// The padding goes first, so that the server's cache has no part in the count.
	padding := strings.Repeat("pad 7 ", paddingWords/2) + "\n"
	req.Parts = slices.Clone(req.Parts)
	if req.Parts[0].image == nil {
		req.Parts[0].text = padding + req.Parts[0].text
	} else {
		req.Parts = slices.Insert(req.Parts, 0, Text(padding))
	}
	req.MaxTokens, req.Schema, req.Logprobs = 16, nil, false // OpenAI's least
	padded, err := c.exchange(ctx, req, "")
	switch {
	case errors.Is(err, ErrTooLong):
		return nil // a server that refuses does not cut
	case err != nil:
		return err
	case padded.promptTokens >= max(least, counted+paddingWords/2):
		return nil
	}
	return badReply(fmt.Sprintf("cut the prompt to %d tokens; raise its context length (OLLAMA_CONTEXT_LENGTH, for Ollama)",
		counted), ErrTooLong)
}

// likeAContextLength reports whether a count is about a round number. Ollama cuts to its context, or to half of it.
func likeAContextLength(tokens int) bool {
	const slack = 8
	return tokens > 2*slack && ((tokens+slack)%1024 <= 2*slack || (tokens+slack)%1000 <= 2*slack)
}

// countWords leaves out runs of dots and rules, of which one token can hold several.
func countWords(text string) (n int) {
	for field := range strings.FieldsSeq(text) {
		if strings.ContainsFunc(field, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			n++
		}
	}
	return n
}
