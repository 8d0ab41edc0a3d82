package server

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
	"quire/internal/resource/tracing"
)

// What a form may keep on the heap. Only files go to disk.
const (
	maxFieldBytes   = 64 << 10  // all values together
	maxNameBytes    = 128 << 10 // the names of all fields and files together
	maxFields       = 256
	maxHeaderOfPart = 16 << 10 // mime/multipart would take 10 MiB
	partBytes       = 400      // what is kept for a part besides its names and its value

	// FormSlack is what a body may hold besides its files.
	FormSlack = 1 << 20
)

// Upload is a file in the spool.
type Upload struct {
	Name, MediaType, Path string
	Size                  int64
	// Err is why the file cannot be read: it is empty, or it is of a batch and was not kept.
	Err error
}

// FormSpec is the form that a route takes.
type FormSpec struct {
	// Many takes any number of parts named "files", and not one named "file".
	Many     bool
	WhenFull WhenFull
}

// AdmitForm admits a request and streams its form to the spool. The call must be closed.
// A missing file is noted in the form, so that it is reported with the wrong fields.
func (s *Server) AdmitForm(r *http.Request, spec FormSpec) (*Call, error) {
	limit, tooLarge := s.Limits.UploadBytes, s.uploadTooLarge()
	if spec.Many {
		limit = s.Limits.BatchBytes
		tooLarge = document.Errorf(document.CodeTooLarge, "the batch is over the limit of %d MiB (ocr.max_batch_mb)", limit>>20)
	}
	body, err := openBody(r, limit, FormSlack, tooLarge)
	if err != nil {
		return nil, err
	}
	c, err := s.Admit(r, spec.WhenFull)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := c.receiveForm(body, spec); err != nil {
		c.Close()
		return nil, err
	}
	c.timeSpooling(began)

	var total int64
	for _, file := range c.Files {
		total += file.Size
	}
	if limit > 0 && total > limit {
		c.Close()
		return nil, tooLarge
	}
	return c, nil
}

// AdmitBody admits a request whose body is no form, and whose caller may Wait. The body
// can pass the limit on uploads by slack bytes. The query's options are refused, but for the route's own. The call must be closed.
func (s *Server) AdmitBody(r *http.Request, slack int64, own ...string) (*Call, io.Reader, error) {
	body, err := openBody(r, s.Limits.UploadBytes, slack, s.uploadTooLarge())
	if err != nil {
		return nil, nil, err
	}
	c, err := s.Admit(r, Wait)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range own {
		c.Form.Text(name)
	}
	if err := c.Form.RefuseOptions(); err != nil {
		c.Close()
		return nil, nil, err
	}
	return c, body, nil
}

// Save streams to the call's folder a file that is not in a form.
func (c *Call) Save(content io.Reader) (Upload, error) {
	defer c.timeSpooling(time.Now())
	return c.save(content)
}

// AroundFile is for a body that has a file inside it. What is read from text is counted as memory, except while save is saving that file.
func (c *Call) AroundFile(body io.Reader, file *Upload) (text io.Reader, save func(content io.Reader) error) {
	kept := Reserving{Reader: body, Memory: c.Memory}
	current := &struct{ io.Reader }{kept}
	return current, func(content io.Reader) (err error) {
		current.Reader = body
		*file, err = c.Save(content)
		current.Reader = kept
		return err
	}
}

func (c *Call) timeSpooling(began time.Time) {
	c.server.Metrics.Stage("spool", time.Since(began))
	tracing.Stage(c.Request.Context(), "spool", time.Since(began))
}

func (s *Server) uploadTooLarge() error {
	return document.Errorf(document.CodeTooLarge, "the file is over the limit of %d MiB (ocr.max_upload_mb)", s.Limits.UploadBytes>>20)
}

// save streams one file to the call's folder.
func (c *Call) save(content io.Reader) (file Upload, err error) {
	file.Path, file.Size, err = c.Dir.Save(content, c.server.Limits.UploadBytes)
	switch {
	case errors.Is(err, spool.ErrTooLarge):
		err = c.server.uploadTooLarge()
	case err == nil && file.Size == 0:
		file.Err = document.Errorf(document.CodeEmptyUpload, "empty upload")
	}
	return file, err
}

func (c *Call) receiveForm(body *boundedBody, spec FormSpec) error {
	field := "file"
	if spec.Many {
		field = "files"
	}
	form := formReader{Call: c, body: body, fileField: field, many: spec.Many}
	mediaType, params, _ := mime.ParseMediaType(c.Request.Header.Get("Content-Type"))
	if mediaType == "multipart/form-data" {
		// mime/multipart takes a body that ends within a part's headers for a whole form.
		whole := io.MultiReader(body, strings.NewReader("\r\n"), cutShort{})
		if err := form.read(multipart.NewReader(whole, params["boundary"])); err != nil {
			return err
		}
	}
	switch {
	case form.saved > 0 && !spec.Many:
		return form.ignored
	case form.saved > 0:
	case form.plain:
		c.Form.Note(field, "value_error",
			"Expected a file, received a plain field: give the part a filename (in curl, -F "+field+"=@PATH)", nil)
	default:
		c.Form.Note(field, "missing", "Field required", nil)
	}
	return nil
}

type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// formReader takes the parts of one form, in whatever order they come.
type formReader struct {
	*Call
	body      *boundedBody
	fileField string
	many      bool

	parts, saved, fields, fieldBytes, nameBytes int
	// plain means that a part under fileField was no file.
	plain bool
	// ignored is why the first part that may hold a document was not saved.
	ignored error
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
		content := document.ExplainedReader{ReadCloser: part, Explain: malformed}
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
	if err := f.Memory.Add(int64(partBytes + len(name) + len(filename))); err != nil {
		return err
	}
	switch {
	case name == "":
		return document.Errorf(document.CodeInvalidRequest, "part %d of the form has no Content-Disposition with a name", f.parts)
	case name == f.fileField && isFile:
		return f.takeFile(filename, part.Header.Get("Content-Type"), content)
	case name == f.fileField || isFile && !knownField(name):
		return f.ignorePart(name, filename, content)
	default:
		return f.takeField(name, content)
	}
}

func (f *formReader) checkBatchLength() error {
	if limit := f.server.Limits.BatchFiles; f.many && len(f.Files) == limit {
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
		file.Err, err = err, nil
	}
	if file.Name = filename; !f.many {
		file.MediaType, _, _ = mime.ParseMediaType(contentType)
	}
	f.Files = append(f.Files, file)
	return err
}

// ignorePart reports a part that may hold a document but is not sent as one. An empty one is left out, like any field.
func (f *formReader) ignorePart(name, filename string, content io.Reader) error {
	if size, err := io.Copy(io.Discard, content); err != nil || size == 0 {
		return cmp.Or(err, f.countField())
	}
	f.plain = f.plain || name == f.fileField
	why := document.Errorf(document.CodeInvalidRequest,
		"part %d of the form, named %.40q, was not read: a document must be a part named %s that has a filename", f.parts, name, f.fileField)
	if !f.many {
		f.ignored = cmp.Or(f.ignored, error(why))
		return f.countField()
	}
	if err := f.checkBatchLength(); err != nil {
		return err
	}
	f.Files = append(f.Files, Upload{Name: filename, Err: why})
	return nil
}

func (f *formReader) countField() error {
	if f.fields++; f.fields > maxFields {
		return document.Errorf(document.CodeTooLarge, "the form has more than %d fields", maxFields)
	}
	return nil
}

func (f *formReader) takeField(name string, content io.Reader) error {
	if err := f.countField(); err != nil {
		return err
	}
	if !knownField(name) {
		f.Form.fields[name] = &field{location: inBody} // only its name is kept
		return nil
	}
	room := maxFieldBytes - f.fieldBytes
	value, err := io.ReadAll(Reserving{io.LimitReader(content, int64(room)+1), f.Memory})
	if len(value) > room {
		f.Form.setOverlong(name)
	} else {
		f.fieldBytes += len(value)
		f.Form.set(inBody, name, string(value))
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
