package decode_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/raster/child/internal/decode"
)

// measuredFile names the file that a child process is to decode.
const measuredFile = "DECODE_TEST_FILE"

func TestPeakMemoryStaysUnderThePrice(t *testing.T) {
	const large = "convert in.png -sample 2400x1800! "
	for _, commands := range []string{
		large + "-interlace plane o.jpg",
		large + "-interlace png -quality 10 png32:o.png",
		large + "a.tif; tiffcp -c lzw -r 1 a.tif o.tif",
		large + "a.tif; tiffcp -c jpeg -t a.tif o.tif",
		large + "-interlace gif o.gif",
		large + "-define webp:lossless=true -define webp:method=0 -quality 1 o.webp",
		"convert in.png -sample 1000x800! o.heic",
	} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "TestPeakMemoryStaysUnderThePrice")
		child.Env = append(os.Environ(), measuredFile+"="+made(t, strings.Split(commands, "; ")...))
		out, err := child.CombinedOutput()
		require.NoError(t, err, "%s", out)
		var peak, price int64
		_, err = fmt.Sscan(string(out), &peak, &price)
		require.NoError(t, err, "%s", out)
		t.Logf("%s: %d of %d MiB", commands, peak>>20, price>>20)
		assert.Positive(t, peak)
		if !raceDetector() { // whose shadow memory is several times the heap
			assert.Less(t, peak, price, commands)
		}
	}
}

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return strings.Contains(info.String(), "-race=true")
}

func TestMain(m *testing.M) {
	if path := os.Getenv(measuredFile); path != "" {
		fmt.Println(measure(path))
		return
	}
	m.Run()
}

// measure is how far decoding a file raises the process's peak memory, and its price.
func measure(path string) (peak, price int64) {
	// A worker has a heap of its own, which tempts the collector to let garbage pile up.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	runtime.GC()

	file := must(os.Open(path))
	src := io.NewSectionReader(file, 0, must(file.Stat()).Size())
	frame := must(decode.Frames(src, must(decode.Sniff(src)), 1))[0]
	width, height := frame.Width*2/3, frame.Height*2/3
	// The program's own pages are the system's to evict, so they do not count.
	before := statusBytes("VmRSS") - statusBytes("RssFile")
	must(decode.Decode(src, frame, decode.Options{Width: width, Height: height}))
	return statusBytes("VmHWM") - statusBytes("RssFile") - before, frame.Bytes(width, height)
}

func statusBytes(field string) (size int64) {
	_, after, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), field+":")
	must(fmt.Sscan(after, &size))
	return size << 10
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
