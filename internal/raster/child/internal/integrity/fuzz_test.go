package integrity

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/document/pdffile"
	"quire/internal/testkit/testdoc"
)

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(`q /Im Do Q BT <</A<0f>>> BDC [(a\)(b)) -1.5] TJ % (`+"\nET"), uint(9))
	f.Fuzz(func(t *testing.T, data []byte, at uint) {
		whole, parted := &scanner{drawn: map[pdffile.Name]bool{}}, &scanner{drawn: map[pdffile.Name]bool{}}
		at %= uint(len(data) + 1)
		whole.scan(data)
		parted.scan(data[:at])
		parted.scan(data[at:])
		require.Equal(t, whole, parted, "how the data is cut into writes does not matter")
	})
}

func FuzzJBIG2(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x01\x26\xe0\x00\x00\x01\x00\x00\x01\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		const region = "\x00\x00\x00\x00\x26\x00\x01\x00\x00\x00\x02ab"
		if len(data) > 0 && data[0] == 0 {
			require.Equal(t, jbig2BreaksOff(section(data)), jbig2BreaksOff(section(append([]byte(region), data...))),
				"a whole segment changes nothing")
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add(testdoc.Report{Pages: 2, Stamp: true}.PDF())
	f.Add(testdoc.PDF(testdoc.Page{Width: 30, Height: 30}, testdoc.Page{Width: 20, Height: 20}))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := pdffile.Open(section(data), "", 1<<20)
		if err != nil {
			t.Skip()
		}
		checker := New(file, pdffile.ListPages(file, 2))
		first, _ := checker.Check(1, true)
		again, _ := checker.Check(1, true)
		require.Equal(t, first == "", again == "")
	})
}
