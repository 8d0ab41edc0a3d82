package format

import (
	"bufio"
	"fmt"
	"io"

	"quire/internal/document"
)

// frame is what a format writes around and between its pages.
type frame struct{ head, between, tail string }

// output collects small writes. It keeps the first error for Flush, so that the
// writers need not check each one.
type output struct {
	w   *bufio.Writer
	err error
}

func newOutput(w io.Writer) *output { return &output{w: bufio.NewWriterSize(w, 4<<10)} }

func (o *output) printf(format string, args ...any) {
	_, err := fmt.Fprintf(o.w, format, args...)
	o.fail(err)
}

func (o *output) put(s string) {
	_, err := o.w.WriteString(s)
	o.fail(err)
}

func (o *output) write(data []byte) {
	_, err := o.w.Write(data)
	o.fail(err)
}

func (o *output) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

// each writes every page with write, and stops at the first error.
func (o *output) each(pages document.Pages, around frame, write func(*output, *document.Page)) {
	if o.err != nil {
		return
	}
	o.put(around.head)
	between := ""
	for page, err := range pages {
		if o.fail(err); o.err != nil {
			return
		}
		o.put(between)
		write(o, page)
		between = around.between
	}
	o.put(around.tail)
}

func (o *output) flush() error {
	if o.err != nil {
		return o.err
	}
	return o.w.Flush()
}
