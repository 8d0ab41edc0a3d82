package worker

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"quire/internal/document"
)

const (
	// maxMessage keeps a runaway worker from filling the server's heap. The densest
	// real pages take about 2 MiB.
	maxMessage = 16 << 20
	maxFiles   = 8
)

// header precedes a message's body, which is the arguments or the reply.
type header struct {
	Method string `json:"method,omitempty"`

	Refusal *document.Error `json:"refusal,omitempty"`
	Failure string          `json:"failure,omitempty"`
	CPU     time.Duration   `json:"cpu,omitempty"`
}

// message is a call or its reply. On the socket it is the lengths of its header and
// its body, with its files attached, then the two themselves.
type message struct {
	header
	body  []byte
	files []*os.File
}

// bulky marks arguments or a reply that are mostly numbers. They travel as gob, which reads
// those several times as fast. All else is JSON, which is safer from a worker that parses uploads.
type bulky interface{ Bulky() }

func marshal(value any) ([]byte, error) {
	if _, ok := value.(bulky); !ok {
		return json.Marshal(value)
	}
	var body bytes.Buffer
	err := gob.NewEncoder(&body).Encode(value)
	return body.Bytes(), err
}

func unmarshal(body []byte, into any) error {
	if _, ok := into.(bulky); !ok {
		return json.Unmarshal(body, into)
	}
	return gob.NewDecoder(bytes.NewReader(body)).Decode(into)
}

func send(conn *net.UnixConn, m message) error {
	head, err := json.Marshal(m.header)
	if err != nil {
		return fmt.Errorf("encode header: %w", err)
	}
	// One write, so that the other side is woken once.
	data := binary.LittleEndian.AppendUint32(make([]byte, 0, 8+len(head)+len(m.body)), uint32(len(head)))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(m.body)))
	data = append(append(data, head...), m.body...)

	var rights []byte
	if len(m.files) > 0 {
		fds := make([]int, len(m.files))
		for i, file := range m.files {
			fds[i] = int(file.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	sent, _, err := conn.WriteMsgUnix(data, rights, nil)
	runtime.KeepAlive(m.files)
	if err == nil && sent < len(data) {
		_, err = conn.Write(data[sent:])
	}
	return err
}

func receive(conn *net.UnixConn) (m message, err error) {
	defer func() {
		if err != nil {
			closeFiles(m.files)
		}
	}()
	lengths, rights := make([]byte, 8), make([]byte, unix.CmsgSpace(4*maxFiles))
	n, rightsLen, _, _, err := conn.ReadMsgUnix(lengths, rights)
	if err != nil {
		return m, err
	}
	if m.files, err = parseRights(rights[:rightsLen]); err != nil {
		return m, err
	}
	if _, err := io.ReadFull(conn, lengths[n:]); err != nil {
		return m, err
	}
	headLen := int64(binary.LittleEndian.Uint32(lengths))
	total := headLen + int64(binary.LittleEndian.Uint32(lengths[4:]))
	if total > maxMessage {
		return m, fmt.Errorf("message of %d bytes is over the limit of %d", total, maxMessage)
	}
	data := make([]byte, total)
	if _, err := io.ReadFull(conn, data); err != nil {
		return m, err
	}
	m.body = data[headLen:]
	return m, json.Unmarshal(data[:headLen], &m.header)
}

func parseRights(rights []byte) ([]*os.File, error) {
	controls, err := unix.ParseSocketControlMessage(rights)
	if err != nil {
		return nil, err
	}
	var files []*os.File
	for _, control := range controls {
		fds, err := unix.ParseUnixRights(&control)
		if err != nil {
			return files, err
		}
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "passed"))
		}
	}
	return files, nil
}

func closeFiles(files []*os.File) {
	for _, file := range files {
		if file != nil {
			_ = file.Close() // only this process's handle goes; whoever wrote to it has checked that
		}
	}
}

// unixConn takes over one end of a socket pair.
func unixConn(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	if unixConn, ok := conn.(*net.UnixConn); ok {
		return unixConn, nil
	}
	return nil, errors.Join(errors.New("not a Unix socket"), conn.Close())
}
