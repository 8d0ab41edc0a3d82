package bulk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"quire/internal/document"
)

// documentExtensions promise a document, so a file that has one and is something else is a failure.
var documentExtensions = strings.Fields(".pdf .p7m .tif .tiff .jpg .jpeg .jpe .jfif .png .heic .heif .avif .webp " +
	".gif .bmp .pnm .pbm .pgm .ppm .jp2 .j2k .jpx .jpf .jpeg2000")

// omission is an entry of a folder that is not read.
type omission struct{ path, why string }

// walk adds a folder's documents, and notes all else in it but the output folder.
func (p *Plan) walk(ctx context.Context, dir string, keepName bool, output string) error {
	prefix := ""
	if keepName {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		prefix = filepath.Base(absolute)
	}
	// The final slash has a link to a folder followed.
	root := dir + string(filepath.Separator)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			p.tasks = append(p.tasks, task{source: path, err: err})
		case path == root || entry.Name() == journalName || draftName.MatchString(entry.Name()):
		case entry.IsDir() && sameFile(path, output):
			return filepath.SkipDir
		case strings.HasPrefix(entry.Name(), "."):
			if p.omitted = append(p.omitted, omission{path, "it is hidden"}); entry.IsDir() {
				return filepath.SkipDir
			}
		case !entry.IsDir():
			if why := p.whyNotRead(path); why != "" {
				p.omitted = append(p.omitted, omission{path, why})
				break
			}
			relative, err := filepath.Rel(dir, path)
			p.tasks = append(p.tasks, task{source: path, relative: filepath.Join(prefix, relative), err: err})
		}
		return ctx.Err()
	})
}

// whyNotRead is empty for a document, and for a file that cannot be opened, which is a failure.
func (p *Plan) whyNotRead(path string) string {
	named := slices.Contains(documentExtensions, strings.ToLower(filepath.Ext(path)))
	switch info, err := os.Stat(path); {
	case err != nil && !named:
		return "it is a link that leads nowhere"
	case err == nil && info.IsDir():
		return "it is a link to a folder"
	case err == nil && !info.Mode().IsRegular():
		return "it is a pipe, a socket or a device"
	case named:
		return ""
	}
	_, _, err := p.identify.file(path)
	if other, ok := errors.AsType[*document.Error](err); ok {
		what, _, _ := strings.Cut(other.Message, ", not a PDF") // the list's heading says the rest
		return what
	}
	return ""
}

// Identify tells from its content whether a file often has many pages, or fails with why it cannot be read.
type Identify func(*io.SectionReader) (paged bool, err error)

func (identify Identify) file(path string) (paged bool, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, 0, err
	}
	defer file.Close()
	if size, err = file.Seek(0, io.SeekEnd); err != nil {
		return false, 0, err
	}
	paged, err = identify(io.NewSectionReader(file, 0, size))
	return paged, size, err
}

// Omitted lists what the folders hold that is not read, or is empty.
func (p *Plan) Omitted() string {
	if len(p.omitted) == 0 {
		return ""
	}
	var list strings.Builder
	list.WriteString("Not read, since only PDFs and images are, and nothing hidden:")
	for _, o := range p.omitted {
		list.WriteString("\n  " + o.path + ": " + o.why)
	}
	return list.String()
}
