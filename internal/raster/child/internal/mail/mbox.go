package mail

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
)

// separator starts a message: its sender, and when it came.
var separator = regexp.MustCompile(`^From \S* .*\d:\d\d.*\r?\n`)

// IsMbox reports whether a file starts as a mailbox does.
func IsMbox(head string) bool { return separator.MatchString(head) }

// Mbox yields a mailbox's messages. Each can be read until the next is asked for.
func Mbox(src io.Reader) iter.Seq2[io.Reader, error] {
	return func(yield func(io.Reader, error) bool) {
		m := &mboxMessage{lines: bufio.NewReader(src), more: true}
		for _, err := io.Copy(io.Discard, m); m.more; _, err = io.Copy(io.Discard, m) {
			if m.ended = false; !yield(m, err) {
				return
			}
		}
	}
}

// mboxMessage reads up to the next separator.
type mboxMessage struct {
	lines *bufio.Reader
	rest  []byte
	// inLine means that the last piece was only a part of its line.
	inLine, ended, more bool
}

func (m *mboxMessage) Read(p []byte) (int, error) {
	for len(m.rest) == 0 {
		if m.ended {
			return 0, io.EOF
		}
		piece, err := m.lines.ReadSlice('\n')
		switch {
		case errors.Is(err, io.EOF):
			m.ended, m.more = true, false
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return 0, err
		}
		switch {
		case m.inLine || !bytes.HasPrefix(bytes.TrimLeft(piece, ">"), []byte("From ")):
		case piece[0] == '>': // which keeps a line of text from passing for a separator
			piece = piece[1:]
		case separator.Match(piece):
			piece, m.ended = nil, true
		}
		m.rest, m.inLine = piece, err != nil
	}
	n := copy(p, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}
