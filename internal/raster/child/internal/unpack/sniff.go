package unpack

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/richardlehane/mscfb"

	"quire/internal/raster/child/internal/mail"
	"quire/internal/raster/protocol"
)

// headSize is how much of a file's start tells whether it is worth keeping.
const headSize = 4096

const compoundMagic = "\xd0\xcf\x11\xe0"

var openDocument = regexp.MustCompile(`mimetypeapplication/vnd\.oasis\.opendocument\.(text|spreadsheet|presentation|graphics)`)

// Sniff knows archives, messages and Office files by their content. It is empty for any other file.
func Sniff(src *io.SectionReader) protocol.FileKind {
	head := readAt(src, 0, headSize)
	for _, s := range []struct {
		at    int
		magic string
		kind  protocol.FileKind
	}{
		{0, "\x1f\x8b\x08", protocol.Gzip},
		{4, "1AY&SY", protocol.Bzip2},
		{0, "\xfd7zXZ\x00", protocol.XZ},
		{0, "\x28\xb5\x2f\xfd", protocol.Zstd},
		{257, "ustar\x00", protocol.Tar},
		{257, "ustar  \x00", protocol.Tar},
		{0, "PK\x05\x06", protocol.ZIP},
		{0, `{\rtf`, "rtf"},
	} {
		if s.at < len(head) && strings.HasPrefix(head[s.at:], s.magic) {
			return s.kind
		}
	}
	switch {
	case strings.HasPrefix(head, "PK\x03\x04"), strings.HasPrefix(head, "PK\x07\x08PK"):
		return zipKind(src, head)
	case strings.HasPrefix(head, compoundMagic):
		return compoundKind(src)
	case mail.IsMbox(head):
		return protocol.Mbox
	case mail.IsMessage(head):
		return protocol.Mail
	default:
		return ""
	}
}

// readAt gives as much as can be read: what cannot is of no kind.
func readAt(src *io.SectionReader, at, length int64) string {
	data := make([]byte, length)
	n, _ := src.ReadAt(data, max(at, 0))
	return string(data[:n])
}

// zipKind tells the documents that are ZIP files from archives, by the names that such a file ends with.
func zipKind(src *io.SectionReader, head string) protocol.FileKind {
	const directoryBytes, beforeFirstName = 256 << 10, 30
	if match := openDocument.FindStringSubmatchIndex(head); match != nil && match[0] == beforeFirstName {
		return map[byte]protocol.FileKind{'t': "odt", 's': "ods", 'p': "odp", 'g': "odg"}[head[match[2]]]
	}
	archive, err := openZIP(src, directoryBytes)
	if err != nil {
		return protocol.ZIP
	}
	has := func(prefix string) bool {
		return slices.ContainsFunc(archive.File, func(f *zipFile) bool { return strings.HasPrefix(f.Name, prefix) })
	}
	switch {
	case !has("[Content_Types].xml") && !has("META-INF/container.xml"):
		return protocol.ZIP
	case has("word/"):
		return "docx"
	case has("xl/"):
		return "xlsx"
	case has("ppt/"):
		return "pptx"
	default: // a book, or another package whose parts mean nothing alone
		return ""
	}
}

// compoundKind names one of Microsoft's older files by the streams at its top.
func compoundKind(src *io.SectionReader) (kind protocol.FileKind) {
	defer func() { _ = recover() }() // a file that its parser cannot follow is of no kind
	file, err := mscfb.New(src)
	if err != nil {
		return ""
	}
	for _, entry := range file.File {
		if len(entry.Path) == 0 && kind == "" {
			kind = map[string]protocol.FileKind{
				"WordDocument": "doc", "Workbook": "xls", "Book": "xls", "PowerPoint Document": "ppt",
				"__properties_version1.0": protocol.Outlook,
			}[entry.Name]
		}
	}
	return kind
}

// mayBeWanted reports whether a file that starts so may be of a kind that only the whole of it tells.
func mayBeWanted(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK")) || bytes.HasPrefix(head, []byte(compoundMagic))
}
