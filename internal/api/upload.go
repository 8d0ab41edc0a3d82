package api

import (
	"cmp"
	"errors"
	"io"
	"math"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"quire/internal/document"
	"quire/internal/resource/spool"
)

// What a form may keep on the heap. Only files go to disk.
const (
	maxFieldBytes   = 64 << 10  // all values together
	maxNameBytes    = 128 << 10 // the names of all fields and files together
	maxFields       = 256
	maxHeaderOfPart = 16 << 10 // mime/multipart would take 10 MiB
	partBytes       = 400      // what is kept for a part besides its names and its value

	// formSlack is what a body may hold besides its files.
	formSlack = 1 << 20
)

// upload is a file in the spool.
type upload struct {
	name, mediaType, path string
	size                  int64
	// err is why a file of a batch was not kept.
	err error
}

// uploadSpec is the form that a route takes.
type uploadSpec struct {
	// many takes any number of parts named "files", in place of one named "file".
	many   bool
	caller temper
}

// accept admits a request and streams its form to the spool. The call must be closed.
// A missing file is noted in the form, so that it is reported with the wrong fields.
func (s *Server) accept(r *http.Request, spec uploadSpec) (*call, error) {
	limit, tooLarge := s.opts.Limits.UploadBytes, s.uploadTooLarge()
	if spec.many {
		limit = s.opts.Limits.BatchBytes
		tooLarge = document.Errorf(document.CodeTooLarge, "the batch is over the limit of %d MiB (ocr.max_batch_mb)", limit>>20)
	}
	body, err := openBody(r, limit, formSlack, tooLarge)
	if err != nil {
		return nil, err
	}
	c, err := s.admit(r, spec.caller)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := c.receiveForm(body, spec); err != nil {
		c.close()
		return nil, err
	}
	s.timeSpooling(began)

	var total int64
	for _, file := range c.files {
		total += file.size
	}
	if limit > 0 && total > limit {
		c.close()
		return nil, tooLarge
	}
	return c, nil
}

func (s *Server) timeSpooling(began time.Time) { s.opts.Metrics.Stage("spool", time.Since(began)) }

func (s *Server) uploadTooLarge() error {
	return document.Errorf(document.CodeTooLarge, "the file is over the limit of %d MiB (ocr.max_upload_mb)", s.opts.Limits.UploadBytes>>20)
}

// save streams one file to the call's folder.
func (c *call) save(content io.Reader) (file upload, err error) {
	file.path, file.size, err = c.dir.Save(content, c.server.opts.Limits.UploadBytes)
	switch {
	case errors.Is(err, spool.ErrTooLarge):
		err = c.server.uploadTooLarge()
	case err == nil && file.size == 0:
		file.err = document.Errorf(document.CodeEmptyUpload, "empty upload")
	}
	return file, err
}

func (c *call) receiveForm(body *boundedBody, spec uploadSpec) error {
	field := "file"
	if spec.many {
		field = "files"
	}
	form := formReader{call: c, body: body, fileField: field, many: spec.many}
	mediaType, params, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type"))
	if mediaType == "multipart/form-data" {
		// mime/multipart takes a body that ends within a part's headers for a whole form.
		whole := io.MultiReader(body, strings.NewReader("\r\n"), cutShort{})
		if err := form.read(multipart.NewReader(whole, params["boundary"])); err != nil {
			return err
		}
	}
	switch {
	case form.saved > 0 && !spec.many:
		return form.stray
	case form.saved > 0:
	case form.plain:
		c.form.note(field, "value_error", "Expected a file, received a plain field: give the part a filename (in curl, -F "+field+"=@PATH)", nil)
	default:
		c.form.note(field, "missing", "Field required", nil)
	}
	return nil
}

type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// formReader takes the parts of one form, in whatever order they come.
type formReader struct {
	*call
	body      *boundedBody
	fileField string
	many      bool

	parts, saved, fields, fieldBytes, nameBytes int
	// plain means that a part under fileField was no file.
	plain bool
	// stray is why the first part that may hold a document was not saved.
	stray error
}

func (f *formReader) read(parts *multipart.Reader) error {
	for {
		f.body.allowance = maxHeaderOfPart
		part, err := parts.NextPart()
		f.body.allowance = math.MaxInt64
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a form that was cut short
			// net/http notices a hang-up only once the body has been read to its end.
			_, err = io.Copy(io.Discard, f.body)
			return err
		}
		if err != nil {
			return malformed(err)
		}
		content := explained{part, malformed}
		if err := f.take(part, content); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
	}
}

func (f *formReader) take(part *multipart.Part, content io.Reader) error {
	// Part.FileName drops folders, and a batch's caller matches results by the name it sent.
	name, filename, isFile := parseDisposition(part.Header.Get("Content-Disposition"))
	// Cloned, or each would keep its part's whole header alive.
	name, filename = strings.Clone(name), strings.Clone(filename)
	f.parts++
	if f.nameBytes += len(name) + len(filename); f.nameBytes > maxNameBytes {
		return document.Errorf(document.CodeTooLarge, "the names in the form take more than %d KiB", maxNameBytes>>10)
	}
	if err := f.memory.Add(int64(partBytes + len(name) + len(filename))); err != nil {
		return err
	}
	switch {
	case name == "":
		return document.Errorf(document.CodeInvalidRequest, "part %d of the form has no Content-Disposition with a name", f.parts)
	case name == f.fileField && isFile:
		return f.takeFile(filename, part.Header.Get("Content-Type"), content)
	case name == f.fileField || isFile && !knownField(name):
		return f.takeStray(name, filename, content)
	default:
		return f.takeField(name, content)
	}
}

func (f *formReader) checkBatchLength() error {
	if limit := f.server.opts.Limits.BatchFiles; f.many && len(f.files) == limit {
		return document.Errorf(document.CodeTooLarge, "the batch has more than the limit of %d files (ocr.max_batch_files)", limit)
	}
	return nil
}

func (f *formReader) takeFile(filename, contentType string, content io.Reader) error {
	if f.saved++; !f.many && f.saved > 1 {
		return document.Errorf(document.CodeInvalidRequest, "this route takes one file: send several to /v1/ocr/batch, as parts named files")
	}
	if err := f.checkBatchLength(); err != nil {
		return err
	}
	file, err := f.save(content)
	if f.many && document.CodeOf(err) == document.CodeTooLarge && !f.body.exceeded() {
		file.err, err = err, nil
	}
	if file.name = filename; !f.many {
		file.mediaType, _, _ = mime.ParseMediaType(contentType)
	}
	f.files = append(f.files, file)
	return err
}

// takeStray reports a part that may hold a document but is not sent as one. An empty one is left out, like any field.
func (f *formReader) takeStray(name, filename string, content io.Reader) error {
	if size, err := io.Copy(io.Discard, content); err != nil || size == 0 {
		return cmp.Or(err, f.countField())
	}
	f.plain = f.plain || name == f.fileField
	why := document.Errorf(document.CodeInvalidRequest,
		"part %d of the form, named %.40q, was not read: a document must be a part named %s that has a filename", f.parts, name, f.fileField)
	if !f.many {
		f.stray = cmp.Or(f.stray, error(why))
		return f.countField()
	}
	if err := f.checkBatchLength(); err != nil {
		return err
	}
	f.files = append(f.files, upload{name: filename, err: why})
	return nil
}

func (f *formReader) countField() error {
	if f.fields++; f.fields > maxFields {
		return document.Errorf(document.CodeTooLarge, "the form has more than %d fields", maxFields)
	}
	return nil
}

func (f *formReader) takeField(name string, content io.Reader) error {
	if err := f.countField(); err != nil || !knownField(name) {
		return err
	}
	room := maxFieldBytes - f.fieldBytes
	value, err := io.ReadAll(held{io.LimitReader(content, int64(room)+1), f.memory})
	if len(value) > room {
		f.form.setOverlong(name)
	} else {
		f.fieldBytes += len(value)
		f.form.set(inBody, name, string(value))
	}
	return err
}

func malformed(err error) error {
	if _, known := errors.AsType[*document.Error](err); known {
		return err
	}
	// The parser's own message would quote the upload.
	return document.Errorf(document.CodeInvalidRequest, "the multipart form is malformed or cut short")
}
