//go:build soak

// Package soak puts the real binary under load and faults, inside a real cgroup.
// All its traffic is on loopback, and every loop is bounded.
//
// The short form checks what must always hold. The full form adds the ratios,
// which are benchmarks and need the machine to themselves.
package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/containerd/cgroups/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/test/harness"
)

const mib = 1 << 20

// size picks an amount of load.
func size(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

// confined is a server that started under a memory limit.
type confined struct {
	*harness.Server
	limitMiB int64
	group    string // its cgroup's folder, or "" if none could be made
}

// confine starts a server under a limit, and checks at the end of the test that it kept to it.
func confine(t *testing.T, limitMiB int64, extra harness.Settings) *confined {
	t.Helper()
	settings := harness.Settings{"ocr.quality": "fast"}
	if !testing.Short() {
		settings["data.dir"] = t.TempDir() // so that it has to compile pdfium, which takes longer than most short cases
	}
	maps.Copy(settings, extra)
	c := &confined{limitMiB: limitMiB}

	var err error
	if c.group, err = makeCgroup(t, limitMiB*mib); err != nil {
		t.Logf("no cgroup can be made here (%v), so memory.limit_mb is set and the process tree is measured", err)
		settings["memory.limit_mb"] = limitMiB
		c.Server = harness.Start(t, settings)
	} else {
		c.Server = harness.Start(t, settings, func(cmd *exec.Cmd) {
			join := `echo $$ > "$0/cgroup.procs" && exec "$@"`
			cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", join, c.group}, cmd.Args...)
		})
	}
	require.EqualValues(t, limitMiB*mib, c.Metric(t, "quire_memory_limit_bytes"))

	stop := harness.WatchPeak(c.memory)
	t.Cleanup(func() {
		peak := stop()
		t.Logf("peak %d of %d MiB", peak/mib, limitMiB)
		assert.Less(t, peak, limitMiB*mib)
		if c.group != "" {
			assert.Zero(t, c.oomKills(t), "processes were OOM-killed")
		}
	})
	return c
}

func (c *confined) memory() int64 { return harness.TreeUsage(c.PID()).Bytes }

func (c *confined) oomKills(t *testing.T) int {
	name := "memory.oom_control"
	if cgroups.Mode() == cgroups.Unified {
		name = "memory.events"
	}
	text, err := os.ReadFile(filepath.Join(c.group, name))
	require.NoError(t, err)
	match := regexp.MustCompile(`(?m)^oom_kill (\d+)`).FindSubmatch(text)
	require.NotNil(t, match)
	kills, err := strconv.Atoi(string(match[1]))
	require.NoError(t, err)
	t.Logf("oom_kill %d", kills)
	return kills
}

// makeCgroup makes a child of this process's memory cgroup, with a limit and no swap.
func makeCgroup(t *testing.T, limit int64) (string, error) {
	legacy, unified, err := cgroups.ParseCgroupFileUnified("/proc/self/cgroup")
	if err != nil {
		return "", err
	}
	bytes := strconv.FormatInt(limit, 10)
	parent, limitFile := filepath.Join("/sys/fs/cgroup/memory", legacy["memory"]), "memory.limit_in_bytes"
	noSwap := map[string]string{"memory.memsw.limit_in_bytes": bytes, "memory.swappiness": "0"}
	if cgroups.Mode() == cgroups.Unified {
		parent, limitFile = filepath.Join("/sys/fs/cgroup", unified), "memory.max"
		noSwap = map[string]string{"memory.swap.max": "0"}
	}
	dir, err := os.MkdirTemp(parent, "quire-soak-")
	if err != nil {
		return "", err
	}
	t.Cleanup(func() {
		assert.Eventually(t, func() bool { return os.Remove(dir) == nil }, time.Minute, 50*time.Millisecond, "a process outlived the server")
	})
	set := func(name, value string) error {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = file.WriteString(value)
		return errors.Join(err, file.Close())
	}
	if err := set(limitFile, bytes); err != nil {
		return "", err
	}
	for name, value := range noSwap {
		if err := set(name, value); err != nil && !errors.Is(err, os.ErrNotExist) { // a kernel without swap lacks them
			return "", err
		}
	}
	return dir, nil
}

// insist makes a call as a good client does: it waits out retryable refusals.
func insist(c harness.Client, request harness.Request) (*harness.Reply, error) {
	for range 200 {
		reply, err := c.Try(request)
		if err != nil {
			return nil, err
		}
		if reply.Status != http.StatusTooManyRequests && reply.Status != http.StatusServiceUnavailable {
			return reply, nil
		}
		seconds, err := strconv.Atoi(reply.Header.Get("Retry-After"))
		if err != nil {
			return nil, fmt.Errorf("a %d without Retry-After: %s", reply.Status, reply.Body)
		}
		time.Sleep(time.Duration(seconds) * time.Second)
	}
	return nil, errors.New("refused too often")
}

// read posts a file, and fails unless every page comes back read.
func read(c harness.Client, file []byte, fields ...string) (doc harness.Document, err error) {
	reply, err := insist(c, harness.Upload("/v1/ocr", file, fields...))
	if err != nil {
		return doc, err
	}
	if reply.Status != http.StatusOK {
		return doc, fmt.Errorf("status %d: %.300s", reply.Status, reply.Body)
	}
	if err := json.Unmarshal(reply.Body, &doc); err != nil {
		return doc, err
	}
	return doc, whole(doc)
}

func whole(doc harness.Document) error {
	for i, page := range doc.Pages {
		if page.Index != i || strings.TrimSpace(page.Text) == "" {
			return fmt.Errorf("page %d is missing or empty; unread: %v", i, doc.UnreadPages)
		}
	}
	if doc.NumPages != len(doc.Pages) || doc.NumPages == 0 {
		return fmt.Errorf("%d of %d pages came back", len(doc.Pages), doc.NumPages)
	}
	return nil
}

func mustRead(t *testing.T, c harness.Client, file []byte, fields ...string) harness.Document {
	t.Helper()
	doc, err := read(c, file, fields...)
	require.NoError(t, err)
	return doc
}

func timed(run func()) time.Duration {
	start := time.Now()
	run()
	return time.Since(start)
}

// benchmark marks a case that only measures a ratio.
func benchmark(t *testing.T) {
	if testing.Short() {
		t.Skip("a timed ratio: make soak runs it")
	}
}
