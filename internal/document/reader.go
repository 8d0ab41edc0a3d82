package document

import "io"

// ExplainedReader passes a stream's failures through Explain, which makes them errors for the caller.
type ExplainedReader struct {
	io.ReadCloser
	Explain func(error) error
}

func (r ExplainedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF ends a stream
		err = r.Explain(err)
	}
	return n, err
}
