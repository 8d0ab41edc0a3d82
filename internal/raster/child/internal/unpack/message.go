package unpack

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"quire/internal/raster/child/internal/mail"
	"quire/internal/raster/protocol"
)

func (h *holder) mbox(src *io.SectionReader) error {
	number := 0
	for message, err := range mail.Mbox(src) {
		if err != nil {
			return err
		}
		number++
		if err := h.unsized(fmt.Sprint(number, ".eml"), func() (io.Reader, error) { return message, nil }); err != nil {
			return err
		}
	}
	return nil
}

func (h *holder) message(src *io.SectionReader, kind protocol.FileKind) error {
	source, err := mail.Open(src, kind)
	if err != nil {
		return err
	}
	return h.parts(source, kind)
}

// parts lists a message's headers and body as a document, and then its attachments.
func (h *holder) parts(source mail.Source, kind protocol.FileKind) error {
	message, err := source.Read(nil)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := message.WriteWithoutAttachments(&text); err != nil {
		return err
	}
	err = h.save(protocol.Member{Name: h.path, Kind: kind}, &text, func(src *io.SectionReader, self protocol.Member) error {
		return h.keep(self, src.Size(), h.depth-1)
	})
	if err != nil || len(message.Attachments) == 0 && message.Damage == nil {
		return err
	}
	_, err = source.Read(func(a mail.Attachment) error {
		name := strings.NewReplacer("/", "_", `\`, "_").Replace(a.Name)
		if a.Message == nil || h.depth > MaxDepth {
			return h.unsized(name, func() (io.Reader, error) { return a.Content, nil })
		}
		if err := h.count(1, 0); err != nil {
			return err
		}
		return h.inside(h.pathOf(name), h.depth).parts(a.Message, kind)
	})
	if err != nil {
		return err
	}
	return message.Damage
}
