package decode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

// headSize is how much of a file tells its kind.
const headSize = 4096

// Sniff tells a file's kind from its content. Anything else is refused with a
// *document.Error that says what the file seems to be.
func Sniff(src *io.SectionReader) (protocol.FileKind, error) {
	const pdfHeaderWithin = 1024
	data := make([]byte, headSize)
	n, err := src.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", fmt.Errorf("read upload: %w", err)
	}
	if n == 0 {
		return "", document.Errorf(document.CodeEmptyUpload, "the file is empty")
	}
	head := string(data[:n])
	if kind := imageKind(head); kind != "" {
		return kind, nil
	}
	name := containerName(head)
	if name == "" {
		if strings.Contains(head[:min(n, pdfHeaderWithin)], "%PDF-") {
			return protocol.PDF, nil
		}
		name = otherName(head)
	}
	return "", document.Errorf(document.CodeUnsupportedFormat,
		"the file is %s, not a PDF or an image that can be read (JPEG, PNG, TIFF, WebP, HEIC, AVIF, GIF, BMP, PNM, JPEG 2000)", name)
}

// signature is what a kind of file has at an offset.
type signature struct {
	at          int
	magic, name string
}

func match(head string, signatures []signature) string {
	for _, s := range signatures {
		if s.at < len(head) && strings.HasPrefix(head[s.at:], s.magic) {
			return s.name
		}
	}
	return ""
}

func imageKind(head string) protocol.FileKind {
	head += strings.Repeat("\xff", 20) // so that a short file can be sliced
	switch {
	case head[4:8] == "ftyp":
		brands := head[8:min(max(int(binary.BigEndian.Uint32([]byte(head[:4]))), 8), len(head))]
		if strings.Contains(brands, "avif") || strings.Contains(brands, "avis") {
			return protocol.AVIF
		}
		if strings.Contains(brands, "hei") || strings.Contains(brands, "mif1") {
			return protocol.HEIC
		}
	case head[:2] == "BM" && head[15:18] == "\x00\x00\x00":
		return protocol.BMP
	case head[0] == 'P' && '1' <= head[1] && head[1] <= '6' && isSpace(head[2]):
		if next := strings.TrimSpace(head[2:]); next[0] == '#' || isDigit(next[0]) {
			return protocol.PNM
		}
	case head[:4] == "RIFF" && head[8:12] == "WEBP":
		return protocol.WebP
	}
	return protocol.FileKind(match(head[:len(head)-20], []signature{
		{0, "\xff\xd8\xff", string(protocol.JPEG)},
		{0, pngSignature, string(protocol.PNG)},
		{0, "II*\x00", string(protocol.TIFF)},
		{0, "MM\x00*", string(protocol.TIFF)},
		{0, "II+\x00", string(protocol.TIFF)},
		{0, "MM\x00+", string(protocol.TIFF)},
		{0, "GIF87a", string(protocol.GIF)},
		{0, "GIF89a", string(protocol.GIF)},
		{0, "\x00\x00\x00\x0cjP  ", string(protocol.JPEG2000)},
		{0, codestreamSignature, string(protocol.JPEG2000)},
	}))
}

// IsContainer reports whether a file is an archive or an office document, in which a PDF is only a part.
func IsContainer(src *io.SectionReader) bool {
	head, _ := read(src, 0, min(headSize, src.Size())) // what cannot be read is no container
	return containerName(string(head)) != ""
}

// containerName names the kinds of file that are not unpacked, and could have a PDF inside, near their start.
func containerName(head string) string {
	if !strings.HasPrefix(head, "PK\x03\x04") {
		return match(head, []signature{
			{0, "\xd0\xcf\x11\xe0", "a Microsoft Office file that has a password, is damaged or is of another program"},
			{0, "Rar!\x1a", "a RAR archive"},
			{0, "7z\xbc\xaf", "a 7-Zip archive"},
		})
	}
	if strings.Contains(head, "epub+zip") {
		return "an EPUB book"
	}
	return "a package such as XPS or Visio"
}

func otherName(head string) string {
	if name := match(head, []signature{
		{0, "%!PS", "a PostScript file"},
		{0, "AT&TFORM", "a DjVu document"},
		{0, "8BPS", "a Photoshop document"},
		{128, "DICM", "a DICOM image"},
		{0, "\x97JB2", "a JBIG2 image"},
		{0, "\xff\x0a", "a JPEG XL image"},
		{4, "JXL ", "a JPEG XL image"},
		{0, "P7\n", "a PAM image"},
		{4, "ftyp", "a video or a sound recording"},
		{0, "\x7fELF", "a program"},
		{0, "\x78\x9f\x3e\x22", "Outlook's winmail.dat"},
	}); name != "" {
		return name
	}
	mediaType, _, _ := strings.Cut(http.DetectContentType([]byte(head)), ";")
	switch family, _, _ := strings.Cut(mediaType, "/"); {
	case mediaType == "text/html":
		return "an HTML page"
	case family == "text" && strings.Contains(head, "<svg"):
		return "an SVG drawing"
	case mediaType == "text/xml":
		return "an XML file"
	case family == "text":
		return "plain text"
	case family == "audio" || family == "video":
		return "a video or a sound recording"
	default:
		return "of an unknown format"
	}
}
