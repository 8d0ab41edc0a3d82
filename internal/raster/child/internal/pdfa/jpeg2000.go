package pdfa

import (
	"bytes"
	"io"

	"quire/internal/document/pdffile"
)

// jpeg2000 checks an image's header (6.2.8.3), and names its colours in the PDF if the header does not do so as it must.
func (m *Mender) jpeg2000(stream *pdffile.Stream, image pdffile.Dict) error {
	const headerBytes, channelsAt, depthAt, variedDepth, enumerated, spaceAt, srgb, grey, sycc = 4096, 9, 10, 255, 1, 6, 16, 17, 18
	data, err := m.in.Coded(stream)
	if err != nil {
		return err
	}
	head, _ := io.ReadAll(io.LimitReader(data, headerBytes)) // what cannot be read is not there
	_, header, _ := bytes.Cut(head, []byte("ihdr"))
	_, colour, _ := bytes.Cut(header, []byte("colr"))
	if len(header) <= depthAt || len(colour) <= spaceAt || header[depthAt] == variedDepth || bytes.Contains(header, []byte("bpcc")) {
		return fault("a JPEG 2000 image is not a plain JP2 file")
	}
	device, allowed := map[byte]pdffile.Name{1: "/DeviceGray", 3: "/DeviceRGB", 4: "/DeviceCMYK"}[header[channelsAt]]
	if !allowed {
		return fault("a JPEG 2000 image has a forbidden number of channels")
	}
	space := colour[spaceAt]
	plain := colour[0] == enumerated && (space == srgb || space == grey || space == sycc) && !bytes.Contains(colour, []byte("colr"))
	if !plain && image["/ColorSpace"] == nil {
		image["/ColorSpace"] = device
	}
	return nil
}
