package repair

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"io"

	"quire/internal/document"
	"quire/internal/document/pdffile"
)

// The BER tags that lead to an envelope's content. See RFC 5652, sections 3 and 5.
const (
	tagEnd, tagInteger, tagOctets, tagOID = 0x00, 0x02, 0x04, 0x06
	tagChunks, tagSequence, tagSet        = 0x24, 0x30, 0x31
	tagExplicit                           = 0xa0

	indefinite = -1
	// pkcs7 is the arc 1.2.840.113549.1.7, under which 2 is signed data.
	pkcs7, signedData = "\x2a\x86\x48\x86\xf7\x0d\x01\x07", 2
)

// IsEnvelope reports whether a file is a CMS message, such as a .p7m, in BER, base64 or PEM.
func IsEnvelope(src *io.SectionReader) bool {
	_, ok := openEnvelope(src).contentType()
	return ok
}

// Unwrap copies out the document in a signed envelope, or as much of it as there is. It
// does not check the signature.
func Unwrap(w io.Writer, src *io.SectionReader) error {
	e := openEnvelope(src)
	if kind, ok := e.contentType(); !ok || kind != signedData {
		return document.Errorf(document.CodeUnsupportedFormat,
			"the file is a PKCS #7 envelope that is encrypted, and not just signed: decrypt it first")
	}
	atContent := e.enter(tagExplicit) && e.enter(tagSequence) && e.skip(tagInteger) && e.skip(tagSet) && e.enter(tagSequence) && e.skip(tagOID)
	if !atContent {
		return document.Errorf(document.CodeCorruptDocument, "the signed envelope is damaged")
	}
	if !e.enter(tagExplicit) {
		return document.Errorf(document.CodeUnsupportedFormat,
			"the file is a detached signature, with no document in it: send the document itself")
	}
	out := &sink{w: w}
	e.copyContent(out)
	if out.err == nil && out.bytes == 0 {
		return document.Errorf(document.CodeCorruptDocument, "the signed envelope is empty or damaged")
	}
	return out.err
}

// sink tells a failure to write from the end of a damaged envelope.
type sink struct {
	w     io.Writer
	bytes int
	err   error
}

func (s *sink) Write(p []byte) (n int, _ error) {
	n, s.err = s.w.Write(p)
	s.bytes += n
	return n, s.err
}

type envelope struct{ *bufio.Reader }

func openEnvelope(src *io.SectionReader) envelope {
	r := bufio.NewReader(io.NewSectionReader(src, 0, src.Size()))
	head, _ := r.Peek(128) // a shorter file has a shorter head
	if len(head) > 0 && head[0] == tagSequence {
		return envelope{r}
	}
	if at := bytes.Index(head, []byte("-----BEGIN")); at >= 0 {
		_, _ = r.Discard(at + 1 + bytes.IndexAny(head[at:], "\r\n")) // these bytes are in the buffer
	}
	return envelope{bufio.NewReader(base64.NewDecoder(base64.RawStdEncoding, base64Text{r}))}
}

// base64Text passes on base64 without its white space, up to its padding or PEM's last line.
type base64Text struct{ r *bufio.Reader }

func (t base64Text) Read(p []byte) (n int, _ error) {
	for n < len(p) {
		c, err := t.r.ReadByte()
		if err != nil {
			return n, err
		}
		if c == '=' || c == '-' || c == 0 {
			return n, io.EOF
		}
		if !pdffile.IsSpace(c) {
			p[n] = c
			n++
		}
	}
	return n, nil
}

func (e envelope) header() (tag byte, length int64, ok bool) {
	var head [2]byte
	if _, err := io.ReadFull(e, head[:]); err != nil {
		return 0, 0, false
	}
	tag, size := head[0], int(head[1]&0x7f)
	switch {
	case head[1] < 0x80:
		return tag, int64(size), true
	case size == 0:
		return tag, indefinite, true
	}
	for range size {
		c, err := e.ReadByte()
		if err != nil || length >= 1<<48 {
			return 0, 0, false
		}
		length = length<<8 | int64(c)
	}
	return tag, length, true
}

func (e envelope) enter(want byte) bool {
	tag, _, ok := e.header()
	return ok && tag == want
}

func (e envelope) skip(want byte) bool {
	for depth := 0; ; {
		tag, length, ok := e.header()
		switch {
		case !ok || depth == 0 && tag != want:
			return false
		case length == indefinite:
			depth++
		case tag == tagEnd:
			depth--
		default:
			if _, err := io.CopyN(io.Discard, e, length); err != nil {
				return false
			}
		}
		if depth == 0 {
			return true
		}
	}
}

func (e envelope) contentType() (kind byte, ok bool) {
	if !e.enter(tagSequence) {
		return 0, false
	}
	var oid [len(pkcs7) + 1]byte
	tag, length, _ := e.header()
	_, err := io.ReadFull(e, oid[:])
	return oid[len(pkcs7)], err == nil && tag == tagOID && length == int64(len(oid)) && string(oid[:len(pkcs7)]) == pkcs7
}

// copyContent copies an octet string, which signers that stream cut into chunks. What
// follows it in an envelope has another tag.
func (e envelope) copyContent(w io.Writer) {
	for {
		tag, length, ok := e.header()
		switch {
		case ok && (tag == tagChunks || tag == tagEnd && length == 0):
		case ok && tag == tagOctets && length >= 0:
			if _, err := io.CopyN(w, e, length); err != nil {
				return
			}
		default:
			return
		}
	}
}
