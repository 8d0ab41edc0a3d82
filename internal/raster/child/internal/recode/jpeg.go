package recode

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// jpeg is deflated as well when it is to be small: paper leaves runs that JPEG's usual tables code poorly.
func (r *recoder) jpeg(level document.Optimize) Coded {
	entries := "/ColorSpace " + r.space() + "/BitsPerComponent 8/Filter"
	write := func(w io.Writer) error { return r.writeJPEG(w, jpegQuality[level]) }
	if level == document.OptimizeNone {
		return Coded{entries + "/DCTDecode", write}
	}
	return Coded{entries + "[/FlateDecode/DCTDecode]", func(w io.Writer) error { return deflate(w, write) }}
}

func (r *recoder) writeJPEG(w io.Writer, quality int) error {
	const bandRows = 32 // which the blocks of grey and of colour both divide
	j := &jpegWriter{w: w, quality: quality, height: r.Height}
	j.band.Shape = pixels.Shape{Width: r.Width, Channels: r.channels()}
	err := r.Rows(func(row []byte) {
		j.band.Pix = append(j.band.Pix, r.samples(row)...)
		if j.band.Height++; j.band.Height == bandRows || j.done+j.band.Height == j.height {
			j.flush()
		}
	})
	j.write([]byte{marker, markEnd})
	return cmp.Or(err, j.err)
}

// Markers, from table B.1 of ITU-T T.81.
const marker, markFrame, markRestart, markEnd, markScan, markInterval = 0xff, 0xc0, 0xd0, 0xd9, 0xda, 0xdd

// jpegWriter gets round image/jpeg's need for the whole picture. It has each band coded as a
// JPEG by itself, and joins their scans with restart markers.
type jpegWriter struct {
	w                            io.Writer
	quality, height, done, bands int
	band                         pixels.Image
	coded                        bytes.Buffer
	err                          error
}

func (j *jpegWriter) write(data []byte) {
	if j.err == nil {
		_, j.err = j.w.Write(data)
	}
}

func (j *jpegWriter) flush() {
	if j.coded.Reset(); j.err == nil {
		if j.err = pixels.EncodeJPEG(&j.coded, &j.band, j.quality); j.err == nil {
			j.join(j.coded.Bytes())
		}
	}
	j.done, j.bands = j.done+j.band.Height, j.bands+1
	j.band.Pix, j.band.Height = j.band.Pix[:0], 0
}

func (j *jpegWriter) join(file []byte) {
	const markerBytes, heightAt, restarts = 2, 5, 8
	end := func(segment int) int {
		return segment + markerBytes + int(binary.BigEndian.Uint16(file[segment+markerBytes:]))
	}
	at := markerBytes
	for ; file[at+1] != markScan; at = end(at) {
		if file[at+1] == markFrame {
			binary.BigEndian.PutUint16(file[at+heightAt:], uint16(j.height))
		}
	}
	if j.bands > 0 {
		j.write([]byte{marker, markRestart + byte((j.bands-1)%restarts)})
		at = end(at)
	} else {
		unit := 8
		if j.band.Channels == pixels.RGB {
			unit = 16
		}
		units := (j.band.Width + unit - 1) / unit * ((j.band.Height + unit - 1) / unit)
		j.write(file[:at])
		j.write(binary.BigEndian.AppendUint16([]byte{marker, markInterval, 0, 4}, uint16(units)))
	}
	j.write(file[at : len(file)-markerBytes])
}
