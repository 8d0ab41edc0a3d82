package fax_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/ccitt"

	"quire/internal/raster/child/internal/decode/fax"
)

const width = 2720

// everyRun has white and black runs of every length that has a code, and rows of noise. A pixel is a byte.
func everyRun() (rows [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := 0; length < width; length += max(1, min(length/64, 1)*64-1) {
		run := append(bytes.Repeat([]byte{1}, length), make([]byte, width-length)...)
		noise := make([]byte, width)
		for x := range noise {
			noise[x] = byte(random.IntN(2))
		}
		inverse := bytes.Map(func(r rune) rune { return 1 - r }, run)
		rows = append(rows, run, make([]byte, width), inverse, noise)
	}
	return rows
}

func pack(rows [][]byte) []byte {
	packed := make([]byte, len(rows)*width/8)
	for i, pixel := range bytes.Join(rows, nil) {
		packed[i/8] |= pixel << (7 - i%8)
	}
	return packed
}

func decode(coding fax.Coding, data []byte, height int) ([]byte, error) {
	decoder := fax.NewDecoder(coding, width, height)
	decoder.Reset(bytes.NewReader(data))
	packed := make([]byte, height*width/8)
	for y := range height {
		if _, err := decoder.Read(packed[y*width/8:][:width/8]); err != nil {
			return nil, err
		}
	}
	return packed, nil
}

func encode(t testing.TB, rows [][]byte) []byte {
	var coded bytes.Buffer
	encoder := fax.NewEncoder(&coded)
	for _, row := range rows {
		encoder.Add(row)
	}
	require.NoError(t, encoder.Close())
	return coded.Bytes()
}

func TestGroup4AgreesWithAnotherDecoderOnEveryCode(t *testing.T) {
	rows := everyRun()
	coded := encode(t, rows)
	theirs, err := io.ReadAll(ccitt.NewReader(bytes.NewReader(coded), ccitt.MSB, ccitt.Group4, width, len(rows), &ccitt.Options{Invert: true}))
	require.NoError(t, err)
	assert.True(t, bytes.Equal(pack(rows), theirs))
	ours, err := decode(fax.Group4, coded, len(rows))
	require.NoError(t, err)
	assert.True(t, bytes.Equal(pack(rows), ours))
}

// libtiff codes rows as one strip, which it puts between a TIFF file's header and its directory.
func libtiff(t *testing.T, compression string, rows [][]byte) []byte {
	dir := t.TempDir()
	pbm := append([]byte("P4 "+strconv.Itoa(width)+" "+strconv.Itoa(len(rows))+"\n"), pack(rows)...)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.pbm"), pbm, 0o600))
	for _, line := range []string{"ppm2tiff in.pbm in.tif", "tiffcp -L -f msb2lsb -r 9999 -c " + compression + " in.tif out.tif"} {
		words := strings.Fields(line)
		command := exec.CommandContext(t.Context(), words[0], words[1:]...)
		command.Dir = dir
		require.NoError(t, command.Run())
	}
	file, err := os.ReadFile(filepath.Join(dir, "out.tif"))
	require.NoError(t, err)
	return file[8:binary.LittleEndian.Uint32(file[4:])]
}

func TestGroup3SurvivesLineNoise(t *testing.T) {
	rows := everyRun()
	for compression, coding := range map[string]fax.Coding{"g3:1d": fax.Group3, "g3:2d:fill": fax.Group3TwoD} {
		coded, want := libtiff(t, compression, rows), pack(rows)
		got, err := decode(coding, coded, len(rows))
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got), compression)

		copy(coded[len(coded)/2:], "\xff\xff\xff\xff")
		got, err = decode(coding, coded, len(rows))
		require.NoError(t, err, compression)
		assert.NotEqual(t, want, got)
		assert.True(t, bytes.Equal(want[len(want)*3/4:], got[len(got)*3/4:]), compression)
	}
}

func TestRunLengthRowsStartOnAByte(t *testing.T) {
	// 3 white, 2 black, then 2560 + 128 + 27 white.
	const row = "1000" + "11" + "000000011111" + "10010" + "0100100" + "00"
	word, err := strconv.ParseUint(row, 2, 32)
	require.NoError(t, err)
	got, err := decode(fax.RunLength, bytes.Repeat(binary.BigEndian.AppendUint32(nil, uint32(word)), 2), 2)
	require.NoError(t, err)
	assert.Equal(t, bytes.Repeat(append([]byte{0b00011000}, make([]byte, width/8-1)...), 2), got)
}

func FuzzDecoder(f *testing.F) {
	f.Add(encode(f, everyRun()[20:23]), byte(fax.Group4))
	f.Add([]byte("\x00\x18\xc0\x7e\x49\x00\x00\x14"), byte(fax.Group3TwoD))
	f.Fuzz(func(_ *testing.T, data []byte, coding byte) {
		_, _ = decode(fax.Coding(coding%4), data, 40) // it must end, and not panic
	})
}
