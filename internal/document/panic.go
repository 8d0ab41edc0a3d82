package document

import (
	"fmt"
	"runtime/debug"
)

// Contain turns a panic into an error. Every goroutine that works for a request defers it,
// so that a bug fails that request and not the process.
func Contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}
