// Package mail reads e-mail: MIME messages, mbox files and Outlook's messages. It runs in the raster worker.
package mail

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"quire/internal/document"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/protocol"
)

// maxBodyBytes is some two thousand pages.
const maxBodyBytes = 8 << 20

var errLongBody = document.Errorf(document.CodeTooLarge, "the message's text is over the limit of %d MiB", maxBodyBytes>>20)

// Message is what a person sees of an e-mail.
type Message struct {
	From, To, Cc, Subject string
	Date                  time.Time
	Body                  string
	// Attachments has their names.
	Attachments []string
	// Damage is why the message could not be read to its end.
	Damage error
}

// Attachment is a file, or in Outlook's format perhaps a message that is no file.
type Attachment struct {
	Name    string
	Content io.Reader
	Message Source
}

// Source is a message that can be read more than once.
type Source interface {
	// Read gives each attachment to take, unless that is nil. Content lasts until take returns.
	Read(take func(Attachment) error) (*Message, error)
}

// Open takes a file of a kind that IsMessage.
func Open(src *io.SectionReader, kind protocol.FileKind) (Source, error) {
	if kind == protocol.Outlook {
		return openOutlook(src)
	}
	return mimeMessage{src}, nil
}

// Text is the headers and the body, as a mail program prints them.
func (m *Message) Text() string {
	date := ""
	if !m.Date.IsZero() {
		date = m.Date.Format(time.RFC1123Z)
	}
	var text strings.Builder
	for _, header := range [][2]string{{"From", m.From}, {"To", m.To}, {"Cc", m.Cc}, {"Date", date}, {"Subject", m.Subject}} {
		if header[1] != "" {
			fmt.Fprintf(&text, "%s: %s\n", header[0], header[1])
		}
	}
	return strings.TrimSpace(text.String() + "\n" + m.Body)
}

// Metadata describes the message as a document.
func (m *Message) Metadata() document.Metadata {
	return document.Metadata{Title: m.Subject, Author: m.From, Created: m.Date}
}

// WriteWithoutAttachments writes a MIME message that has the same Text.
func (m *Message) WriteWithoutAttachments(w io.Writer) error {
	var head bytes.Buffer
	head.WriteString("MIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n")
	for _, header := range [][2]string{{"Subject", m.Subject}, {"From", m.From}, {"To", m.To}, {"Cc", m.Cc}} {
		fmt.Fprintf(&head, "%s: %s\r\n", header[0], mime.QEncoding.Encode("utf-8", header[1]))
	}
	if !m.Date.IsZero() {
		fmt.Fprintf(&head, "Date: %s\r\n", m.Date.Format(time.RFC1123Z))
	}
	if _, err := fmt.Fprintf(w, "%s\r\n", &head); err != nil {
		return err
	}
	body := quotedprintable.NewWriter(w)
	if _, err := io.WriteString(body, m.Body); err != nil {
		return err
	}
	return body.Close()
}

// attach notes an attachment and hands it on, unless it is a picture within the text that is as small as a logo.
func (m *Message) attach(a Attachment, inline bool, take func(Attachment) error) error {
	const mostLogoBytes, mostLogoPixels = 256 << 10, 160_000
	if inline && a.Content != nil {
		start, err := io.ReadAll(io.LimitReader(a.Content, mostLogoBytes))
		file := io.NewSectionReader(bytes.NewReader(start), 0, int64(len(start)))
		if kind, _ := decode.Sniff(file); err == nil && len(start) < mostLogoBytes && kind != "" && kind != protocol.PDF {
			if frames, err := decode.Frames(file, kind, 1); err == nil && frames[0].Width*frames[0].Height <= mostLogoPixels {
				return nil
			}
		}
		a.Content = io.MultiReader(file, a.Content)
	}
	a.Name = cmp.Or(oneLine(a.Name), fmt.Sprint("attachment ", len(m.Attachments)+1))
	m.Attachments = append(m.Attachments, document.ShortName(a.Name, mostNameBytes))
	if take == nil {
		return nil
	}
	return take(a)
}

const mostNameBytes = 200

// oneLine tidies a header's value.
func oneLine(text string) string {
	const mostBytes = 32 << 10 // a long list of recipients
	return strings.Join(strings.Fields(strings.ToValidUTF8(asUTF8(text[:min(len(text), mostBytes)]), "")), " ")
}

// asUTF8 takes text that names no encoding, or the wrong one, for what Western mail most often is.
func asUTF8(text string) string {
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // every byte has a meaning
	}
	return strings.ReplaceAll(text, "\x00", "")
}

func tidyBody(text string) string {
	return strings.Trim(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(asUTF8(text)), "\n")
}

// better chooses between a body as plain text and as HTML. A plain one that is much shorter only points to the other.
func better(plain, fromHTML string) string {
	if 2*len(strings.TrimSpace(plain)) < len(fromHTML) {
		return fromHTML
	}
	return plain
}

func readText(content io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(content, maxBodyBytes+1))
	if len(text) > maxBodyBytes {
		return "", errLongBody
	}
	return string(text), err
}

// parseDate is zero for a date that makes no sense.
func parseDate(text string) time.Time {
	date, _ := mail.ParseDate(text)
	return date
}
