package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"io"
	"math"
	"path"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

type zipFile = zip.File

// openZIP fails with ErrMemory for a list of members that is longer than directoryBytes, since all of it is loaded.
func openZIP(src *io.SectionReader, directoryBytes int64) (*zip.Reader, error) {
	const searchedForEnd = 128 << 10
	bounded := &boundedFile{ReaderAt: src, left: directoryBytes + searchedForEnd}
	archive, err := zip.NewReader(bounded, src.Size())
	if errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		err = nil
	}
	bounded.left = math.MaxInt64
	return archive, err
}

type boundedFile struct {
	io.ReaderAt
	left int64
}

func (f *boundedFile) ReadAt(p []byte, at int64) (int, error) {
	if f.left -= int64(len(p)); f.left < 0 {
		return 0, ErrMemory
	}
	return f.ReaderAt.ReadAt(p, at)
}

// zipMethods are those besides storing and deflating.
var zipMethods = map[uint16]protocol.FileKind{12: protocol.Bzip2, 93: protocol.Zstd, 95: protocol.XZ}

func (h *holder) zip(src *io.SectionReader) error {
	const loadedFactor = 8 // an entry of 50 bytes takes some 400 once it is loaded and named
	archive, err := openZIP(src, h.Memory/loadedFactor)
	if err != nil {
		return err
	}
	// A member that is longer than it says fails, so all can be counted before any is unpacked.
	for _, file := range archive.File {
		if err := h.count(1, int64(min(file.UncompressedSize64, math.MaxInt64/2))); err != nil {
			return err
		}
	}
	for _, file := range archive.File {
		name := h.zipName(file)
		if strings.HasSuffix(name, "/") || strings.HasSuffix(name, `\`) || isClutter(name) {
			continue
		}
		if err := h.member(name, func() (io.Reader, error) { return h.openInZIP(archive, file) }); err != nil {
			return err
		}
	}
	return nil
}

var errNoFile = document.Errorf(document.CodeUnsupportedFormat, "the file is only a link or a device")

func (h *holder) openInZIP(archive *zip.Reader, file *zip.File) (io.Reader, error) {
	const encrypted = 1
	switch kind := zipMethods[file.Method]; {
	case file.Flags&encrypted != 0:
		return nil, document.Errorf(document.CodeUnsupportedFormat, "it is encrypted in its ZIP file: unpack that with its password first")
	case !file.Mode().IsRegular():
		return nil, errNoFile
	case kind != "":
		archive.RegisterDecompressor(file.Method, func(packed io.Reader) io.ReadCloser { return h.decompress(packed, kind) })
	case file.Method != zip.Store && file.Method != zip.Deflate:
		return nil, document.Errorf(document.CodeUnsupportedFormat,
			"it is compressed with the ZIP method %d, such as Deflate64 or LZMA: pack it again with Deflate", file.Method)
	}
	return file.Open()
}

func (h *holder) tar(src io.Reader) error {
	archive := tar.NewReader(src)
	for {
		header, err := archive.Next()
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return ignoreEOF(err)
		}
		if err := h.count(1, header.Size); err != nil {
			return err
		}
		name := h.decodeName(header.Name)
		if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader || isClutter(name) {
			continue
		}
		err = h.member(name, func() (io.Reader, error) {
			if header.Typeflag == tar.TypeLink || !header.FileInfo().Mode().IsRegular() {
				return nil, errNoFile
			}
			return archive, nil
		})
		if err != nil {
			return err
		}
	}
}

// clutter is what macOS and Windows add to a folder.
var clutter = regexp.MustCompile(`(?i)(?:^|[/\\])(?:__MACOSX/|\._[^/]*$|\.DS_Store$|Thumbs\.db$|desktop\.ini$)`)

func isClutter(name string) bool { return clutter.MatchString(name) }

var compressedExtension = regexp.MustCompile(`(?i)\.(?:gz|bz2|xz|zst)$`)

// compressed unpacks a tar archive as it comes, or else the one file that was compressed.
func (h *holder) compressed(src *io.SectionReader, kind protocol.FileKind) error {
	stream := h.decompress(bufio.NewReader(src), kind)
	defer stream.Close()
	content := bufio.NewReaderSize(stream, headSize)
	head, err := content.Peek(headSize)
	if len(head) == 0 {
		return ignoreEOF(err)
	}
	if Sniff(io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head)))) == protocol.Tar {
		if err := h.tar(content); err != nil {
			return err
		}
		// The checksum of all the members comes after the last. Padding after that reads as the start of another stream.
		if _, err := io.Copy(io.Discard, h.counted(content)); !errors.Is(err, gzip.ErrHeader) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		return nil
	}
	name := compressedExtension.ReplaceAllString(path.Base(cmp.Or(h.path, h.Name)), "")
	return h.unsized(name, func() (io.Reader, error) { return content, nil })
}

// decompress gives a stream that fails with ErrMemory if its window is too large.
func (u *unpacker) decompress(packed io.Reader, kind protocol.FileKind) io.ReadCloser {
	var content io.Reader
	var err error
	switch kind {
	case protocol.Gzip:
		content, err = gzip.NewReader(packed)
	case protocol.Bzip2:
		content = bzip2.NewReader(packed)
	case protocol.XZ:
		content, err = xz.ReaderConfig{DictCap: int(u.Memory)}.NewReader(packed)
	default: // without goroutines, it needs no closing
		content, err = zstd.NewReader(packed,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(uint64(u.Memory/2)))
	}
	if err != nil {
		content = failingReader{err}
	}
	return document.ExplainedReader{ReadCloser: io.NopCloser(content), Explain: func(err error) error {
		_, largeDictionary := errors.AsType[*lzma.ErrDictSize](err)
		switch large := largeDictionary || errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded); {
		case large && u.LastTry:
			return ErrMemory
		case large:
			return fatal{ErrMemory}
		default:
			return err
		}
	}}
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
