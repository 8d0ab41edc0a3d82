package llm

// chatRequest is the JSON of a call. A pointer marks a field whose zero has to be sent.
type chatRequest struct {
	Messages             []chatMessage `json:"messages"`
	Model                string        `json:"model,omitzero"`
	Logprobs             bool          `json:"logprobs,omitzero"`
	MaxTokens            *int          `json:"max_tokens,omitzero"`
	MaxCompletionTokens  *int          `json:"max_completion_tokens,omitzero"`
	Temperature          *float64      `json:"temperature,omitzero"`
	TopP                 float64       `json:"top_p,omitzero"`
	StreamOptions        streamOptions `json:"stream_options,omitzero"`
	ResponseFormat       replyFormat   `json:"response_format,omitzero"`
	AddGenerationPrompt  *bool         `json:"add_generation_prompt,omitzero"`
	ContinueFinalMessage bool          `json:"continue_final_message,omitzero"`
	Stream               bool          `json:"stream,omitzero"`
}

type chatMessage struct {
	Content any    `json:"content"` // a string, or a list of parts
	Role    string `json:"role"`
}

// contentPart is text or an image.
type contentPart struct {
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Text *string `json:"text,omitzero"`
	Type string  `json:"type"`
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type replyFormat struct {
	JSONSchema namedSchema `json:"json_schema"`
	Type       string      `json:"type"`
}

type namedSchema struct {
	Name   string `json:"name"`
	Schema any    `json:"schema"`
}

// newChatRequest asks for the segment that goes on from soFar. It has marker in place of each image's data.
func newChatRequest(req Request, soFar string, use feature, marker string) chatRequest {
	chat := chatRequest{
		Messages: []chatMessage{{Role: "user", Content: userContent(req.Parts, marker)}},
		Model:    req.Model,
		Logprobs: use&logprobs != 0,
	}
	if use&maxTokensField != 0 {
		chat.MaxTokens = &req.MaxTokens
	} else {
		chat.MaxCompletionTokens = &req.MaxTokens
	}
	if use&sampling != 0 {
		chat.Temperature, chat.TopP = &req.Temperature, max(0, req.TopP)
	}
	if use&streaming != 0 {
		chat.Stream, chat.StreamOptions = true, streamOptions{IncludeUsage: true}
	}
	if soFar != "" {
		chat.Messages = append(chat.Messages, chatMessage{Role: "assistant", Content: soFar})
		chat.ContinueFinalMessage, chat.AddGenerationPrompt = true, new(false)
	} else if use&responseFormat != 0 { // in a continuation the grammar would open a second object
		chat.ResponseFormat = replyFormat{Type: "json_schema", JSONSchema: namedSchema{Name: "reply", Schema: req.Schema}}
	}
	return chat
}

func userContent(parts []Part, marker string) any {
	if len(parts) == 1 && parts[0].image == nil {
		return parts[0].text // text-only servers may not take a list
	}
	content := make([]contentPart, len(parts))
	for i, part := range parts {
		if part.image == nil {
			content[i] = contentPart{Type: "text", Text: &part.text}
		} else {
			content[i].Type, content[i].ImageURL.URL = "image_url", "data:"+part.mediaType+";base64,"+marker
		}
	}
	return content
}
