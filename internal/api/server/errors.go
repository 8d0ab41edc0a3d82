package server

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strconv"

	"quire/internal/document"
)

// Failures that only HTTP has.
const (
	codeInvalidKey       document.Code = "invalid_api_key"
	codeCrossOrigin      document.Code = "cross_origin"
	codeUnknownHost      document.Code = "unknown_host"
	codeBadRange         document.Code = "range_not_satisfiable"
	codeMethodNotAllowed document.Code = "method_not_allowed"
	codeClientStalled    document.Code = "client_stalled"
	codeValidation       document.Code = "validation_failed"

	// CodeUnsupportedMedia is a 415.
	CodeUnsupportedMedia document.Code = "unsupported_media_type"
)

// statusClientGone is nginx's status for a caller that hung up. Only the log and the metrics see it.
const statusClientGone = 499

var statuses = map[document.Code]int{
	codeInvalidKey:                 http.StatusUnauthorized,
	codeCrossOrigin:                http.StatusForbidden,
	codeUnknownHost:                http.StatusForbidden,
	codeBadRange:                   http.StatusRequestedRangeNotSatisfiable,
	document.CodeNotFound:          http.StatusNotFound,
	codeMethodNotAllowed:           http.StatusMethodNotAllowed,
	codeClientStalled:              http.StatusRequestTimeout,
	document.CodeConflict:          http.StatusConflict,
	document.CodeTooLarge:          http.StatusRequestEntityTooLarge,
	CodeUnsupportedMedia:           http.StatusUnsupportedMediaType,
	codeValidation:                 http.StatusUnprocessableEntity,
	document.CodeOverloaded:        http.StatusTooManyRequests,
	document.CodeCancelled:         statusClientGone,
	document.CodeModelFailed:       http.StatusBadGateway,
	document.CodeUnread:            http.StatusBadGateway,
	document.CodeFetchFailed:       http.StatusBadGateway,
	document.CodeModelBusy:         http.StatusServiceUnavailable,
	document.CodeUnavailable:       http.StatusServiceUnavailable,
	document.CodeEngineUnavailable: http.StatusServiceUnavailable,
	document.CodeTimeout:           http.StatusGatewayTimeout,
	document.CodeStorageFull:       http.StatusInsufficientStorage,
}

// StatusOf is the one mapping from errors to HTTP.
func StatusOf(code document.Code) int {
	if status, listed := statuses[code]; listed {
		return status
	}
	if code.CallerFault() {
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// explain puts the reason that ctx ended, if it has, in place of the error that this caused.
func explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil || errors.Is(err, errUploadBroke) {
		return err
	}
	return context.Cause(ctx)
}

// Record counts a failure that the caller will be told of, and has it logged.
func (s *Server) Record(r *http.Request, err error) *document.Error {
	err = explain(r.Context(), err)
	failure := document.AsError(err)
	s.Metrics.Error(failure.Code)

	resp := responseOf(r)
	resp.failure = err
	if StatusOf(failure.Code) >= http.StatusInternalServerError {
		resp.level = slog.LevelError
	}
	return failure
}

// ErrorBody is the reply to a request that failed.
type ErrorBody struct {
	// Detail is the message, or a 422's list of problems.
	Detail  any           `json:"detail"`
	Code    document.Code `json:"code"`
	Error   *ErrorObject  `json:"error,omitempty"`
	Message string        `json:"-"`
}

// ErrorObject is an error as OpenAI's clients look for it.
type ErrorObject struct {
	Message string        `json:"message"`
	Type    string        `json:"type"`
	Code    document.Code `json:"code,omitempty"`
}

// fail answers with an error.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	failure := s.Record(r, err)
	resp := responseOf(r)
	if resp.begun {
		// Too late for a status. Breaking the connection keeps a part from passing for the whole.
		panic(http.ErrAbortHandler)
	}

	resp.unsent.Reset()
	body := ErrorBody{Detail: failure.Message, Code: failure.Code, Message: failure.Message}
	header := w.Header()
	if wrong, ok := errors.AsType[problems](err); ok {
		body.Detail = wrong
	}
	if failure.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(failure.RetryAfter.Seconds()))))
	}
	switch failure.Code {
	case codeInvalidKey:
		header.Set("WWW-Authenticate", "Bearer")
		body.Error = &ErrorObject{Message: failure.Message, Type: "invalid_request_error", Code: failure.Code}
	case document.CodeOverloaded:
		pages := s.Pipeline.Stats()
		// Set directly, because some clients look these up in the contract's own spelling.
		header["X-OCR-Pages-Running"] = []string{strconv.Itoa(pages.Running)}
		header["X-OCR-Pages-Queued"] = []string{strconv.Itoa(pages.Waiting)}
		header["X-OCR-Page-Width"] = []string{strconv.Itoa(pages.Width)}
		header["X-OCR-Queue-Limit"] = []string{strconv.Itoa(s.Limits.Requests)}
	}
	var shaped any = body
	for _, shape := range s.ErrorShapes {
		if own := shape(r, body); own != nil {
			shaped = own
		}
	}
	for _, name := range []string{"Content-Disposition", "Accept-Ranges", "ETag", "Cache-Control"} {
		header.Del(name)
	}
	if failure.Code != codeBadRange {
		header.Del("Content-Range")
	}
	_ = WriteJSON(w, StatusOf(failure.Code), shaped) // the first error is the one to log
}
