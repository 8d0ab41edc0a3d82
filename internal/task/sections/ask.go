package sections

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"quire/internal/document"
	"quire/internal/engine/vision"
	"quire/internal/llm"
)

const (
	retryPause       = 500 * time.Millisecond
	retryTemperature = 0.3 // at 0 the model would say the same again
)

// ask makes a call and decodes its reply. A document takes hundreds of calls, so one that
// fails gets a second try. Overload and stalls do not: those are the caller's to retry.
func ask[T any](ctx context.Context, r *run, req llm.Request, decode func(*llm.Reply) (T, error)) (T, error) {
	try := func() (answer T, err error) {
		reply, err := r.Client.Complete(ctx, req)
		if err != nil {
			return answer, err
		}
		if answer, err = decode(reply); err != nil {
			return answer, document.Errorf(document.CodeModelFailed, "%v, in %s", err, req.Task)
		}
		return answer, nil
	}
	answer, err := try()
	if document.CodeOf(err) != document.CodeModelFailed || errors.Is(err, llm.ErrStalled) {
		return answer, err
	}
	select {
	case <-time.After(retryPause):
	case <-ctx.Done():
	}
	req.Temperature, req.MaxTokens = retryTemperature, 2*req.MaxTokens
	return try()
}

// listIn decodes a reply that is a list, by itself or under key.
func listIn[T any](key string) func(*llm.Reply) ([]T, error) {
	return func(reply *llm.Reply) (list []T, err error) {
		data, err := reply.JSON()
		if err != nil {
			return nil, err
		}
		var object map[string]json.RawMessage
		if json.Unmarshal(data, &object) == nil {
			data = object[key]
		}
		if json.Unmarshal(data, &list) != nil {
			return nil, fmt.Errorf("the model's reply has no list of %s", key)
		}
		return list, nil
	}
}

// showsSomething reports whether a rendered page is worth showing to a model.
func (pg *pageInfo) showsSomething() bool { return pg.image.size > 0 && pg.ink >= vision.NoInk }

func (r *run) imageOf(pg *pageInfo) llm.Part { return llm.Image(imageType, r.scratch.open(pg.image)) }
