package pdfa

import (
	"encoding/binary"
	"math"
	"slices"
)

// srgbProfile is a version 2 ICC profile of a display, made from the figures of IEC 61966-2-1.
func srgbProfile() []byte {
	const headerBytes, entryBytes, curvePoints, name = 128, 12, 64, "sRGB IEC61966-2.1"
	long := binary.BigEndian.AppendUint32
	xyz := func(values ...float64) (data []byte) {
		for _, v := range values {
			data = long(data, uint32(math.Round(v*(1<<16))))
		}
		return data
	}
	tag := func(kind string, data ...[]byte) []byte {
		body := slices.Concat(append([][]byte{[]byte(kind), {0, 0, 0, 0}}, data...)...)
		return append(body, make([]byte, -len(body)&3)...)
	}
	curve := long(nil, curvePoints)
	for i := range curvePoints {
		level := float64(i) / (curvePoints - 1)
		light := math.Pow((level+0.055)/1.055, 2.4)
		if level <= 0.04045 {
			light = level / 12.92
		}
		curve = binary.BigEndian.AppendUint16(curve, uint16(math.Round(light*math.MaxUint16)))
	}
	const otherScriptsBytes = 78
	d50 := xyz(0.9642, 1, 0.8249)
	tags := []struct {
		names []string
		data  []byte
	}{
		{[]string{"desc"}, tag("desc", long(nil, uint32(len(name)+1)), []byte(name+"\x00"), make([]byte, otherScriptsBytes))},
		{[]string{"cprt"}, tag("text", []byte("No copyright\x00"))},
		{[]string{"wtpt"}, tag("XYZ ", d50)},
		// The primaries, adapted to D50.
		{[]string{"rXYZ"}, tag("XYZ ", xyz(0.43607, 0.22249, 0.01392))},
		{[]string{"gXYZ"}, tag("XYZ ", xyz(0.38515, 0.71687, 0.09708))},
		{[]string{"bXYZ"}, tag("XYZ ", xyz(0.14307, 0.06061, 0.71410))},
		{[]string{"rTRC", "gTRC", "bTRC"}, tag("curv", curve)},
	}
	count := len(tags) + 2
	list, start := long(nil, uint32(count)), headerBytes+4+count*entryBytes
	var data []byte
	for _, t := range tags {
		for _, name := range t.names {
			list = long(long(append(list, name...), uint32(start+len(data))), uint32(len(t.data)))
		}
		data = append(data, t.data...)
	}
	header := make([]byte, headerBytes)
	binary.BigEndian.PutUint32(header, uint32(start+len(data)))
	copy(header[8:], "\x02\x10\x00\x00mntrRGB XYZ \x07\xcf\x00\x0a\x00\x01") // its version, kinds and date
	copy(header[36:], "acsp")
	copy(header[68:], d50)
	return slices.Concat(header, list, data)
}
