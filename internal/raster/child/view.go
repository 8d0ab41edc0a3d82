package child

import "io"

// view is a file with an update after its end. The file's descriptor may change from call to call.
type view struct {
	io.ReaderAt
	size   int64
	update *io.SectionReader // or nil
}

func (v *view) Size() int64 {
	if v.update == nil {
		return v.size
	}
	return v.size + v.update.Size()
}

func (v *view) ReadAt(p []byte, at int64) (n int, err error) {
	if at < v.size {
		if n, err = v.ReaderAt.ReadAt(p[:min(int64(len(p)), v.size-at)], at); err != nil || n == len(p) {
			return n, err
		}
	}
	if v.update == nil {
		return n, io.EOF
	}
	more, err := v.update.ReadAt(p[n:], max(0, at-v.size))
	return n + more, err
}
