package document

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// Code names a kind of failure. Codes are part of the API and never change.
type Code string

// Failures that the caller has to mend.
const (
	CodeInvalidField        Code = "invalid_field"
	CodeInvalidRequest      Code = "invalid_request"
	CodeEmptyUpload         Code = "empty_upload"
	CodeUnsupportedFormat   Code = "unsupported_format"
	CodeCorruptDocument     Code = "corrupt_document"
	CodePasswordRequired    Code = "password_required"
	CodeSignedDocument      Code = "signed_document"
	CodeUnknownEngine       Code = "unknown_engine"
	CodeUnsupportedLanguage Code = "unsupported_language"
	CodeNotConfigured       Code = "not_configured"
	CodeTooLarge            Code = "too_large"
	CodeNotFound            Code = "not_found"
	CodeConflict            Code = "conflict"
)

// Failures of the service or of something that it relies on.
const (
	CodeOverloaded        Code = "overloaded"         // the queue is full
	CodeModelBusy         Code = "model_busy"         // no model capacity came free in time
	CodeUnavailable       Code = "unavailable"        // starting, stopping, or a store is down
	CodeEngineUnavailable Code = "engine_unavailable" // it will not load, or cannot be reached
	CodeModelFailed       Code = "model_failed"       // a model server answered, but not usefully
	CodeFetchFailed       Code = "fetch_failed"       // a listed host did not hand over a document
	CodeUnread            Code = "ocr_unread"
	CodeTimeout           Code = "timeout"
	CodeStorageFull       Code = "storage_full"
	CodeCancelled         Code = "cancelled"
	CodeInternal          Code = "internal"
)

// CallerFault reports whether sending the same request again would fail the same way.
func (c Code) CallerFault() bool {
	switch c {
	case CodeInvalidField, CodeInvalidRequest, CodeEmptyUpload, CodeUnsupportedFormat,
		CodeCorruptDocument, CodePasswordRequired, CodeSignedDocument, CodeUnknownEngine,
		CodeUnsupportedLanguage, CodeNotConfigured, CodeTooLarge, CodeNotFound, CodeConflict:
		return true
	default:
		return false
	}
}

// Error is a failure that can be shown to the caller.
type Error struct {
	Code Code `json:"code"`
	// Message names the cause and, if there is one, the field or setting to change.
	// It holds no document text, path or secret.
	Message string `json:"message"`
	// RetryAfter is how long the caller should wait before trying again, if known.
	RetryAfter time.Duration `json:"retry_after,omitempty"`
	// Cause is for the log, not for the caller.
	Cause error `json:"-"`
}

// Errorf makes an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Because records the cause and returns e.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

// After records when to retry and returns e.
func (e *Error) After(wait time.Duration) *Error {
	e.RetryAfter = wait
	return e
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return e.Message
	}
	return e.Message + ": " + e.Cause.Error()
}

func (e *Error) Unwrap() error { return e.Cause }

// AsError finds the Error in a non-nil err, or describes err without giving away its text.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, context.Canceled):
		return Errorf(CodeCancelled, "the request was cancelled").Because(err)
	case errors.Is(err, context.DeadlineExceeded):
		return Errorf(CodeTimeout, "the request ran out of time").Because(err)
	default:
		return Errorf(CodeInternal, "OCR failed: internal error; the server's log has the cause").Because(err)
	}
}

// CodeOf is the code of err, or "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return AsError(err).Code
}

// PageError is what happened to one page that could not be read. The document's other pages are not affected.
type PageError struct {
	Why string // for the caller
	// Timeout is the limit that the page ran past, or 0.
	Timeout time.Duration
	Cause   error // for the log
}

func (e *PageError) Error() string {
	if e.Cause == nil {
		return e.Why
	}
	return e.Why + ": " + e.Cause.Error()
}

func (e *PageError) Unwrap() error { return e.Cause }

// WithPageTimeout starts the time of one step of a page, after which the context's cause is a *PageError. 0 is no limit.
func WithPageTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit <= 0 {
		return context.WithCancel(ctx)
	}
	why := "the page took longer than the " + limit.String() + " of ocr.page_timeout_s"
	return context.WithTimeoutCause(ctx, limit, &PageError{Why: why, Timeout: limit})
}

// TimedOut is the limit that a page ran past, or 0 for any other error.
func TimedOut(err error) time.Duration {
	if page, ok := errors.AsType[*PageError](err); ok {
		return page.Timeout
	}
	return 0
}

// Contain turns a panic into an error. Every goroutine that works for a request defers it,
// so that a bug fails that request and not the process.
func Contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}
