package searchable_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/pdfa"
	"quire/internal/raster/child/internal/recode"
)

// What is mended and copied must open again.
func FuzzRewrite(f *testing.F) {
	for _, c := range faulty {
		if pdf := c.pdf(f); len(pdf) < 5000 {
			in, err := pdffile.Open(section(pdf), "", 1<<20)
			require.NoError(f, err)
			var plain bytes.Buffer
			require.NoError(f, (&pdffile.Copier{Recode: func(_ pdffile.Ref, stream *pdffile.Stream) (func(io.Writer) error, error) {
				data, err := in.Data(stream)
				delete(stream.Dict, "/Filter")
				return func(w io.Writer) error { _, err := w.Write(data); return err }, err
			}}).Copy(&plain, in))
			f.Add(pdf)
			f.Add(plain.Bytes())
		}
	}
	f.Fuzz(func(t *testing.T, original []byte) {
		in, err := pdffile.Open(section(original), "", 1<<20)
		if err != nil {
			return
		}
		pages, err := in.FlattenPages()
		if err != nil {
			return
		}
		mender := pdfa.NewMender(in, func(string) ([]byte, error) { return nil, nil })
		if _, err := mender.Mend(pages, nil); err != nil {
			return
		}
		mender.Describe(pdfa.Description{})
		var out bytes.Buffer
		copier := pdffile.Copier{Edit: mender.Clean, Recode: (&recode.Streams{File: in, Level: document.OptimizeSmall}).Recode}
		if copier.Copy(&out, in) == nil {
			_, err := pdffile.Open(section(out.Bytes()), "", 1<<22)
			require.NoError(t, err)
		}
	})
}
