package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// system is an OCR program that reads one page in each of its lanes at a time.
type system struct {
	name string
	// latinOnly systems are not given the other pages.
	latinOnly bool
	read      func(lane int, p page) (reading, error)
	// memory is the private memory of all its processes.
	memory func() int64
	server *harness.Server // nil for a peer
}

// reading is what a system made of a page. A peer gives only the text.
type reading struct {
	Text   string
	Lines  []line
	Doubts []struct{}
}

type result struct {
	Pages       []reading
	UnreadPages []struct{} `json:"unread_pages"`
}

type line struct{ Words []word }

type word struct {
	Text string
	Conf float64
}

// quire has PP-OCRv6 installed.
func quire(b *testing.B, quality string) system {
	return startQuire(b, "quire "+quality, harness.Settings{"ocr.quality": quality})
}

// builtin has only the models that are in the binary.
func builtin(b *testing.B, quality string) system {
	s := startQuire(b, "built-in "+quality, harness.Settings{"ocr.quality": quality, "models.dir": b.TempDir()})
	s.latinOnly = true
	return s
}

func startQuire(b *testing.B, name string, settings harness.Settings) system {
	settings["workers.idle_exit_s"] = 0
	server := harness.Start(b, settings)
	// Any quality may call on the small recogniser. Like the peers' models, it is loaded before the clock starts.
	warming := fileOf(b, testdoc.ProsePages(1, 1, testdoc.FullPage)[0].JPEG())
	inLanes(b, cores, cores, func(int, int) error {
		_, err := post(server, warming, "quality", "best")
		return err
	})
	return system{
		name:   name,
		server: server,
		memory: func() int64 { return harness.TreeUsage(server.PID()).Bytes },
		read: func(_ int, p page) (reading, error) {
			doc, err := post(server, p.path, "lang", p.lang)
			if err != nil {
				return reading{}, err
			}
			return doc.Pages[0], nil
		},
	}
}

func post(server *harness.Server, path string, fields ...string) (doc result, err error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return doc, err
	}
	reply, err := server.Try(harness.Upload("/v1/ocr", file, fields...))
	if err != nil {
		return doc, err
	}
	if reply.Status != http.StatusOK {
		return doc, fmt.Errorf("%s: status %d: %.200s", path, reply.Status, reply.Body)
	}
	return doc, json.Unmarshal(reply.Body, &doc)
}

// tesseract runs one single-threaded process a core, which is its fastest way.
func tesseract(b *testing.B) system {
	program := testenv.Program(b, "tesseract")
	return system{
		name: "tesseract",
		read: func(_ int, p page) (reading, error) {
			cmd := exec.Command(program, p.path, "-", "-l", p.lang)
			cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1")
			text, err := cmd.Output()
			return reading{Text: string(text)}, err
		},
		memory: func() (bytes int64) {
			for _, pid := range harness.Children(os.Getpid()) {
				if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(name) == "tesseract\n" {
					bytes += harness.TreeUsage(pid).Bytes
				}
			}
			return bytes
		},
	}
}

func peerProgram(name string) string {
	return filepath.Join(testenv.Root(), ".cache", "bench-venv", "bin", name)
}

// fasterPaddle also runs one single-threaded process a core, with its models loaded once.
func fasterPaddle(b *testing.B, size string) system {
	type process struct {
		pid     int
		paths   io.Writer
		replies *json.Decoder
	}
	lanes := make([]process, cores)
	for i := range lanes {
		cmd := exec.Command(peerProgram("python"), "faster_paddle_peer.py", size)
		cmd.Env, cmd.Stderr = append(os.Environ(), "ORT_DISABLE_TELEMETRY=1"), os.Stderr
		stdin, err := cmd.StdinPipe()
		require.NoError(b, err)
		stdout, err := cmd.StdoutPipe()
		require.NoError(b, err)
		require.NoError(b, cmd.Start())
		b.Cleanup(func() {
			require.NoError(b, stdin.Close())
			require.NoError(b, cmd.Wait())
		})
		lanes[i] = process{cmd.Process.Pid, stdin, json.NewDecoder(stdout)}
	}
	return system{
		name: "faster-paddle " + size,
		read: func(lane int, p page) (read reading, err error) {
			if _, err := fmt.Fprintln(lanes[lane].paths, p.path); err != nil {
				return read, err
			}
			err = lanes[lane].replies.Decode(&read.Text)
			return read, err
		},
		memory: func() (bytes int64) {
			for _, lane := range lanes {
				bytes += harness.TreeUsage(lane.pid).Bytes
			}
			return bytes
		},
	}
}
