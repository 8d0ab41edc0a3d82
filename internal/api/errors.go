package api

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
	codeUnsupportedMedia document.Code = "unsupported_media_type"
)

// statusClientGone is nginx's status for a caller that hung up. Only the log and the metrics see it.
const statusClientGone = 499

// statusOf is the one mapping from errors to HTTP.
func statusOf(code document.Code) int {
	switch code {
	case codeInvalidKey:
		return http.StatusUnauthorized
	case codeCrossOrigin, codeUnknownHost:
		return http.StatusForbidden
	case codeBadRange:
		return http.StatusRequestedRangeNotSatisfiable
	case document.CodeNotFound:
		return http.StatusNotFound
	case codeMethodNotAllowed:
		return http.StatusMethodNotAllowed
	case codeClientStalled:
		return http.StatusRequestTimeout
	case document.CodeConflict:
		return http.StatusConflict
	case document.CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case codeUnsupportedMedia:
		return http.StatusUnsupportedMediaType
	case codeValidation:
		return http.StatusUnprocessableEntity
	case document.CodeOverloaded:
		return http.StatusTooManyRequests
	case document.CodeCancelled:
		return statusClientGone
	case document.CodeModelFailed, document.CodeUnread, document.CodeFetchFailed:
		return http.StatusBadGateway
	case document.CodeModelBusy, document.CodeUnavailable, document.CodeEngineUnavailable:
		return http.StatusServiceUnavailable
	case document.CodeTimeout:
		return http.StatusGatewayTimeout
	case document.CodeStorageFull:
		return http.StatusInsufficientStorage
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

// record counts a failure that the caller will be told of, and has it logged.
func (s *Server) record(r *http.Request, err error) *document.Error {
	err = explain(r.Context(), err)
	failure := document.AsError(err)
	s.opts.Metrics.Error(failure.Code)

	o := outcomeOf(r)
	o.failure = err
	if statusOf(failure.Code) >= http.StatusInternalServerError {
		o.level = slog.LevelError
	}
	return failure
}

// fail answers with an error.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	failure := s.record(r, err)
	o := outcomeOf(r)
	if o.begun {
		// Too late for a status. Breaking the connection keeps a part from passing for the whole.
		panic(http.ErrAbortHandler)
	}

	o.unsent.Reset()
	body := map[string]any{"detail": failure.Message, "code": failure.Code}
	header := w.Header()
	if wrong, ok := errors.AsType[problems](err); ok {
		body["detail"] = wrong
	}
	if failure.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(failure.RetryAfter.Seconds()))))
	}
	switch failure.Code {
	case codeInvalidKey:
		header.Set("WWW-Authenticate", "Bearer")
		body["error"] = map[string]any{"message": failure.Message, "type": "invalid_request_error", "code": failure.Code}
	case document.CodeOverloaded:
		pages := s.opts.Pipeline.Stats()
		// Set directly, because some clients look these up in the contract's own spelling.
		header["X-OCR-Pages-Running"] = []string{strconv.Itoa(pages.Running)}
		header["X-OCR-Pages-Queued"] = []string{strconv.Itoa(pages.Waiting)}
		header["X-OCR-Page-Width"] = []string{strconv.Itoa(pages.Width)}
		header["X-OCR-Queue-Limit"] = []string{strconv.Itoa(s.opts.Limits.Requests)}
	}
	if speaksMistral(r) {
		body["object"], body["message"], body["type"] = "error", failure.Message, failure.Code
	}
	for _, name := range []string{"Content-Disposition", "Accept-Ranges", "ETag", "Cache-Control"} {
		header.Del(name)
	}
	if failure.Code != codeBadRange {
		header.Del("Content-Range")
	}
	_ = writeJSON(w, statusOf(failure.Code), body) // the first error is the one to log
}
