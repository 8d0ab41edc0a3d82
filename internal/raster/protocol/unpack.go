package protocol

import (
	"slices"

	"quire/internal/document"
)

// The kinds of file that hold others. A message is also a document itself, as a PDF may also hold others.
const (
	ZIP     FileKind = "zip"
	Tar     FileKind = "tar"
	Gzip    FileKind = "gzip"
	Bzip2   FileKind = "bzip2"
	XZ      FileKind = "xz"
	Zstd    FileKind = "zstd"
	Mbox    FileKind = "mbox"
	Mail    FileKind = "eml"
	Outlook FileKind = "msg"
)

// Envelope is a document that is wrapped with its signature.
const Envelope FileKind = "p7m"

// WhereToSend ends the refusal of a file that holds others, on a route that reads one document.
const WhereToSend = "send it to /v1/ocr/batch or /v1/jobs, which read each document in it"

// IsArchive reports whether a file of this kind holds others, and has no pages of its own.
func (k FileKind) IsArchive() bool {
	return slices.Contains([]FileKind{ZIP, Tar, Gzip, Bzip2, XZ, Zstd, Mbox}, k)
}

// IsMessage reports whether it is an e-mail.
func (k FileKind) IsMessage() bool { return k == Mail || k == Outlook }

// IsOffice reports whether it has to be converted by LibreOffice. Such a kind is the file's usual extension.
func (k FileKind) IsOffice() bool {
	return slices.Contains([]FileKind{"doc", "docx", "xls", "xlsx", "ppt", "pptx", "odt", "ods", "odp", "odg", "rtf"}, k)
}

// MayHoldOthers is false for the kinds that MethodUnpack never finds anything in.
func (k FileKind) MayHoldOthers() bool { return k == PDF || k.IsArchive() || k.IsMessage() }

// Unpack is what MethodUnpack needs to know.
type Unpack struct {
	// Name is the file's own, which is all that a merely compressed file has to be named after.
	Name string `json:"name"`
	// Lang chooses the code page of names that are not Unicode.
	Lang string `json:"lang,omitempty"`
	// MaxMembers and MaxBytes count what is inside at every depth. 0 is no limit.
	MaxMembers int   `json:"max_members"`
	MaxBytes   int64 `json:"max_bytes"`
}

// Unpacked is what MethodUnpack found. If there are members, the reply's file lists them, as a Member a line.
type Unpacked struct {
	// Own is the file as a document: the same file, or a message without its attachments. It is nil if it has no pages of its own.
	Own     *Member `json:"own,omitempty"`
	Members int     `json:"members"`
	// Bytes is the size of the files that were left in the folder.
	Bytes int64 `json:"bytes"`
}

// Member is a document inside another file, or something there that cannot be read.
type Member struct {
	// Name is its path inside the outermost file. It is the sender's text, and never names a file here.
	Name string   `json:"name"`
	Kind FileKind `json:"kind,omitempty"`
	// File is the name in the call's folder, a number from 1. It is 0 with an Error, and for the file that was given.
	File  int             `json:"file,omitempty"`
	Error *document.Error `json:"error,omitempty"`
}
