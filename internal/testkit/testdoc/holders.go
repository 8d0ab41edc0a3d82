package testdoc

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"

	"quire/internal/document/pdffile"
)

// File is a member of an archive, or an attachment.
type File struct {
	Name string
	Data []byte
}

// Writes to a buffer do not fail, so none is checked here.

// ZIP is an archive of the files. Their names are written as they are.
func ZIP(files ...File) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, file := range files {
		w, _ := archive.Create(file.Name)
		_, _ = w.Write(file.Data)
	}
	_ = archive.Close()
	return out.Bytes()
}

// Tar is an archive of the files.
func Tar(files ...File) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, file := range files {
		_ = archive.WriteHeader(&tar.Header{Name: file.Name, Size: int64(len(file.Data)), Mode: 0o644})
		_, _ = archive.Write(file.Data)
	}
	_ = archive.Close()
	return out.Bytes()
}

// Mail is a message from Ann. A file whose name starts with "cid:" is a picture within its text.
func Mail(subject, body string, attachments ...File) []byte {
	out := fmt.Appendf(nil, "From: Ann <ann@example.com>\r\nDate: Tue, 3 Mar 2026 09:30:00 +0100\r\nSubject: %s\r\n"+
		"Content-Type: multipart/mixed; boundary=next\r\n\r\n--next\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n%s\r\n", subject, body)
	for _, file := range attachments {
		header := fmt.Sprintf("Content-Disposition: attachment; filename=%q", file.Name)
		if name, inline := strings.CutPrefix(file.Name, "cid:"); inline {
			header = fmt.Sprintf("Content-Id: <%s>\r\nContent-Disposition: inline; filename=%[1]q", name)
		}
		out = fmt.Appendf(out, "--next\r\nContent-Type: application/octet-stream\r\nContent-Transfer-Encoding: base64\r\n%s\r\n\r\n%s\r\n",
			header, base64.StdEncoding.EncodeToString(file.Data))
	}
	return append(out, "--next--\r\n"...)
}

// Attaching is a PDF of one page that shows a line, with files attached. catalogue has more entries for its catalogue.
func Attaching(line, catalogue string, attachments ...File) []byte {
	var out bytes.Buffer
	w, names := pdffile.NewWriter(&out), ""
	for _, file := range attachments {
		name := pdffile.TextString(file.Name)
		names += fmt.Sprintf("%s<</Type/Filespec/UF%[1]s/EF<</F %s>>>>", name, w.AddDeflated("/Type/EmbeddedFile", file.Data))
	}
	tree := w.Reserve()
	page := w.Add("<</Type/Page/Parent %s/MediaBox[0 0 400 100]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"+
		"/Contents %s>>", tree, w.AddDeflated("", fmt.Appendf(nil, "BT /F 14 Tf 20 50 Td (%s) Tj ET", line)))
	w.Put(tree, "<</Type/Pages/Count 1/Kids[%s]>>", page)
	_ = w.Finish(w.Add("<</Type/Catalog/Pages %s/Names<</EmbeddedFiles<</Names[%s]>>>>%s>>", tree, names, catalogue))
	return out.Bytes()
}
