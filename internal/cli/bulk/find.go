package bulk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/raster/protocol"
	"quire/internal/resource/s3"
)

// documentExtensions promise a document, so a file that has one and is something else is a failure.
var documentExtensions = strings.Fields(".pdf .p7m .tif .tiff .jpg .jpeg .jpe .jfif .png .heic .heif .avif .webp " +
	".gif .bmp .pnm .pbm .pgm .ppm .jp2 .j2k .jpx .jpf .jpeg2000")

func namedAsDocument(name string) bool {
	return slices.Contains(documentExtensions, strings.ToLower(filepath.Ext(name)))
}

// isPlain reports whether a file is a PDF or an image, as far as is known.
func (t *task) isPlain() bool {
	if t.kind == "" {
		return namedAsDocument(t.relative) || !t.found
	}
	return !t.kind.IsArchive() && !t.kind.IsMessage() && !t.kind.IsOffice()
}

const hidden = "it is hidden"

// find adds an input's files. place comes before those of all later inputs.
func (p *Plan) find(ctx context.Context, place, input string) error {
	switch {
	case IsBucket(input):
		return p.list(ctx, place, input)
	case isDir(input):
		prefix := ""
		if len(p.Inputs) > 1 {
			absolute, err := filepath.Abs(input)
			if err != nil {
				return err
			}
			prefix = filepath.Base(absolute)
		}
		return p.walk(ctx, task{place: place, source: filepath.Clean(input), relative: prefix})
	}
	t := &task{place: place, source: filepath.Clean(input), relative: filepath.Base(input)}
	if _, err := os.Stat(input); err != nil {
		t.fail(err)
	} else if !namedAsDocument(input) {
		t.kind, _ = p.Identify.file(input) // reading it will say why not
	}
	return p.add(ctx, t)
}

func (p *Plan) add(ctx context.Context, t *task) error {
	t.name = cmp.Or(t.name, p.Names[t.source], t.source)
	where := t.name
	if t.bucket == 0 {
		where = realPath(t.source)
	}
	added, err := p.index.add(ctx, t, where)
	if added && t.omitted == "" {
		p.files++
	}
	return cmp.Or(err, ctx.Err())
}

// placeOf sorts a folder's entries before those whose names only start as the folder's does.
func placeOf(under, relative string) string {
	return under + "\x01" + strings.ReplaceAll(relative, "/", "\x01")
}

// walk adds a folder's documents, and notes all else in it but the output folder. It holds a part of one listing at each depth.
func (p *Plan) walk(ctx context.Context, dir task) error {
	folder, err := os.Open(dir.source)
	if err == nil {
		defer folder.Close()
	}
	for err == nil {
		var entries []fs.DirEntry
		entries, err = folder.ReadDir(256)
		for _, entry := range entries {
			name := entry.Name()
			t := task{
				place: placeOf(dir.place, name), source: filepath.Join(dir.source, name),
				relative: filepath.Join(dir.relative, name), found: true,
			}
			if err := p.visit(ctx, t, entry); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	dir.fail(err)
	return p.add(ctx, &dir)
}

func (p *Plan) visit(ctx context.Context, t task, entry fs.DirEntry) error {
	switch name := entry.Name(); {
	case name == journalName || draftName.MatchString(name) || isManifest(name):
		return nil
	case entry.IsDir() && p.To.Path != "" && realPath(t.source) == realPath(p.To.Path):
		return nil
	case strings.HasPrefix(name, "."):
		t.omitted = hidden
	case entry.IsDir():
		return p.walk(ctx, t)
	default:
		t.kind, t.omitted = p.Identify.whyNotRead(t.source)
	}
	// Results may lie among the inputs.
	if folder, ok := p.output.(*folderOutput); ok && p.inFolder && (t.omitted != "" || !t.isPlain()) {
		if made, _, err := folder.lookup(ctx, t.source); err != nil || made.content != "" {
			return err
		}
	}
	return p.add(ctx, &t)
}

// list adds the objects under an s3:// address, or the one that it names.
func (p *Plan) list(ctx context.Context, place, address string) error {
	bucket, err := p.openBucket(address)
	if err != nil {
		return err
	}
	number, folder := len(p.buckets), strings.TrimSuffix(bucket.URL(""), "/")
	objectTask := func(object s3.Object, relative string) *task {
		if !filepath.IsLocal(relative) || path.Clean(relative) != relative {
			relative = document.LocalPath(relative)
		}
		return &task{
			place: placeOf(place, object.Name), name: bucket.URL(object.Name), source: object.Name, bucket: number, relative: relative,
			stamp: fmt.Sprint(object.ETag, " ", object.Size), found: object.Name != "",
		}
	}
	if location, _, _ := strings.Cut(address, "?"); strings.Count(folder, "/") > 2 && !strings.HasSuffix(location, "/") {
		if object, err := bucket.Stat(ctx, ""); err == nil {
			return p.add(ctx, objectTask(object, path.Base(folder)))
		}
	}
	prefix, results := "", ""
	if len(p.Inputs) > 1 {
		prefix = path.Base(folder) + "/"
	}
	if output, ok := p.output.(bucketOutput); ok && strings.HasPrefix(output.URL("x"), folder+"/") && output.URL("") != bucket.URL("") {
		results = output.URL("") + "/"
	}
	for object, err := range bucket.List(ctx) {
		if err != nil {
			return fmt.Errorf("list %s: %w", folder, err)
		}
		t := objectTask(object, prefix+object.Name)
		if object.Name == "" || strings.HasSuffix(t.name, "/") || isManifest(path.Base(t.name)) ||
			results != "" && strings.HasPrefix(t.name, results) {
			continue
		}
		if strings.Contains("/"+object.Name, "/.") {
			t.omitted = hidden
		}
		if err := p.add(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// Identify tells a file's kind from its content, or fails with why it cannot be read.
type Identify func(*io.SectionReader) (protocol.FileKind, error)

func (identify Identify) file(path string) (protocol.FileKind, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	return identify(io.NewSectionReader(file, 0, size))
}

// whyNotRead is empty for a document, and for a file that cannot be opened, which is a failure. It looks inside only if the
// name says nothing.
func (identify Identify) whyNotRead(path string) (kind protocol.FileKind, why string) {
	named := namedAsDocument(path)
	switch info, err := os.Stat(path); {
	case err != nil && !named:
		return "", "it is a link that leads nowhere"
	case err == nil && info.IsDir():
		return "", "it is a link to a folder"
	case err == nil && !info.Mode().IsRegular():
		return "", "it is a pipe, a socket or a device"
	case named:
		return "", ""
	}
	kind, err := identify.file(path)
	return kind, omission(err)
}

// omission is what a refusal says that a file is, or empty for any other error.
func omission(err error) string {
	refusal, ok := errors.AsType[*document.Error](err)
	if !ok || refusal.Code != document.CodeUnsupportedFormat && refusal.Code != document.CodeEmptyUpload {
		return ""
	}
	what, _, _ := strings.Cut(refusal.Message, ", not a PDF or an image that") // the list's heading says the rest
	return what
}

// fail notes why a file was not read. One that was only come upon, and is of a kind that cannot be, is no failure.
func (t *task) fail(err error) {
	if about, ok := errors.AsType[*fs.PathError](err); ok && about.Path == t.source {
		err = about.Err
	}
	// A member that is encrypted is of such a kind too, but may well be a document that is now missing.
	if why := omission(err); strings.HasPrefix(why, "the file is ") && t.found && !namedAsDocument(t.relative) {
		t.omitted = why
	} else {
		t.failure = err.Error()
	}
}
