package store

import (
	"errors"
	"syscall"
	"time"

	"quire/internal/document"
)

// retryAfter is the wait suggested to callers while a store is down.
const retryAfter = 5 * time.Second

func unavailable(cause error, format string, args ...any) error {
	return document.Errorf(document.CodeUnavailable, format, args...).After(retryAfter).Because(cause)
}

func diskFull(cause error, setting string) error {
	return document.Errorf(document.CodeStorageFull, "the disk behind %s is full", setting).Because(cause)
}

// describeDisk explains a failure in the folder that a setting names.
func describeDisk(err error, setting string) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return diskFull(err, setting)
	case errors.Is(err, syscall.EROFS), errors.Is(err, syscall.EACCES), errors.Is(err, syscall.EPERM):
		return unavailable(err, "%s is read-only, and jobs, files and schemas are kept there", setting)
	default:
		return unavailable(err, "%s cannot be used; the server's log has the cause", setting)
	}
}

// refusal is an ErrRefused whose text is fit for callers too.
type refusal string

func (r refusal) Error() string { return string(r) }
func (refusal) Unwrap() error   { return ErrRefused }
