package spool_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

func newDir(t *testing.T, s *spool.Spool) *spool.Dir {
	t.Helper()
	dir, err := s.NewDir()
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return dir
}

func TestSaveCountsWhatItKeepsAndKeepsNothingRefused(t *testing.T) {
	s := spool.New(t.TempDir(), 10)
	dir := newDir(t, s)
	path, size, err := dir.Save(strings.NewReader("123456"), 6)
	require.NoError(t, err)
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "123456", string(saved))
	assert.EqualValues(t, 6, size)

	_, _, err = dir.Save(strings.NewReader("1234"), 3)
	require.ErrorIs(t, err, spool.ErrTooLarge)
	_, _, err = dir.Save(strings.NewReader("12345"), 0)
	assert.Equal(t, document.CodeStorageFull, document.CodeOf(err))
	require.ErrorContains(t, err, "spool.max_mb")

	entries, err := os.ReadDir(dir.Path())
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	assert.EqualValues(t, 6, s.Used())
	dir.Remove()
	dir.Remove()
	assert.Zero(t, s.Used())
	assert.NoDirExists(t, dir.Path())
}

func TestAStartClearsOnlyWhatDeadProcessesLeft(t *testing.T) {
	root := t.TempDir()
	live := newDir(t, spool.New(root, 0))
	dead, foreign := filepath.Join(root, "quire-spool-1", "upload"), filepath.Join(root, "someone-elses")
	require.NoError(t, os.MkdirAll(dead, 0o700))
	require.NoError(t, os.Mkdir(foreign, 0o700))

	spool.New(root, 0)
	assert.NoDirExists(t, filepath.Dir(dead))
	assert.DirExists(t, live.Path())
	assert.DirExists(t, foreign)
}

func TestARootThatCannotBeWrittenIsNamedAndRecovers(t *testing.T) {
	root := filepath.Join(t.TempDir(), "spool")
	require.NoError(t, os.WriteFile(root, nil, 0o600))
	s := spool.New(root, 0)
	_, err := s.NewDir()
	assert.Equal(t, document.CodeUnavailable, document.CodeOf(err))
	require.ErrorContains(t, err, "spool.dir")

	require.NoError(t, os.Remove(root))
	newDir(t, s)
	require.NoError(t, os.RemoveAll(root)) // as a sweeper of temporary files would
	assert.DirExists(t, newDir(t, s).Path())
}

func TestAFullDiskIsNamed(t *testing.T) {
	assert.Equal(t, document.CodeStorageFull, document.CodeOf(spool.Explain(fmt.Errorf("write: %w", syscall.ENOSPC))))
}

func newHeap() *budget.Heap { return budget.NewHeap(budget.MiB, budget.NewLedger(budget.MiB)) }

func collect(pages spool.StoredPages) (texts []string, err error) {
	for page, err := range spool.Load(context.Background(), newHeap(), pages) {
		if err != nil {
			return texts, err
		}
		texts = append(texts, page.Text)
	}
	return texts, nil
}

func TestPagesLeaveInOrder(t *testing.T) {
	pages, err := newDir(t, spool.New(t.TempDir(), 0)).NewPages([]int{2, 5, 9})
	require.NoError(t, err)
	defer pages.Close()
	put := func(index int, text string) { assert.NoError(t, pages.Put(&document.Page{Index: index, Text: text})) }
	put(9, "c")
	put(2, "first try")
	put(2, "a")

	texts, err := collect(pages.All())
	require.EqualError(t, err, "page 5 was never read")
	assert.Equal(t, []string{"a"}, texts)

	stopped, stop := context.WithCancelCause(t.Context())
	stop(assert.AnError)
	texts, err = collect(pages.Follow(stopped))
	require.ErrorIs(t, err, assert.AnError)
	assert.Equal(t, []string{"a"}, texts)

	go put(5, "b")
	texts, err = collect(pages.Follow(t.Context()))
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, texts)
}

func TestADraftLeavesOnlyOnceItIsFinal(t *testing.T) {
	pages, err := newDir(t, spool.New(t.TempDir(), 0)).NewPages([]int{0, 1})
	require.NoError(t, err)
	defer pages.Close()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	ready := func() []string {
		texts, _ := collect(pages.Follow(stopped))
		return texts
	}
	require.NoError(t, pages.PutDraft(&document.Page{Index: 0, Text: "short"}))
	require.NoError(t, pages.PutDraft(&document.Page{Index: 1, Text: "b"}))
	assert.Empty(t, ready())
	require.NoError(t, pages.Put(&document.Page{Index: 0, Text: "a"}))
	assert.Equal(t, []string{"a"}, ready())
	pages.Settle()
	assert.Equal(t, []string{"a", "b"}, ready())
}

func TestAPageIsPaidForWhileItIsLoadedAndItsTextIsNot(t *testing.T) {
	pages, err := newDir(t, spool.New(t.TempDir(), 0)).NewPages([]int{0})
	require.NoError(t, err)
	defer pages.Close()
	require.NoError(t, pages.Put(&document.Page{Text: "a", Lines: make([]document.Line, 100)}))
	heap := newHeap()
	var reserved []bool
	for _, loaded := range []document.Pages{spool.Load(t.Context(), heap, pages.All()), spool.LoadText(t.Context(), heap, pages.All())} {
		for page, err := range loaded {
			require.NoError(t, err)
			assert.Equal(t, "a", page.Text)
			assert.Equal(t, heap.Reserved() > 0, page.Lines != nil)
			reserved = append(reserved, heap.Reserved() > 0)
		}
	}
	assert.Equal(t, []bool{true, false}, reserved)
}

func TestABufferGoesToDiskWhenMemoryIsRefusedAndLeavesHalfOfTheSpool(t *testing.T) {
	s, heap := spool.New(t.TempDir(), 2*budget.MiB), newHeap()
	t.Cleanup(s.Close)
	buffer := s.NewBuffer(heap.HoldUnsent())
	var want, got strings.Builder
	for i := range 40000 {
		_, err := fmt.Fprintln(io.MultiWriter(&want, buffer), i)
		require.NoError(t, err)
	}
	assert.Positive(t, heap.Reserved())
	assert.Greater(t, s.Used(), int64(want.Len()/4))
	_, err := buffer.WriteTo(&got)
	require.NoError(t, err)
	assert.Equal(t, want.String(), got.String())
	assert.Zero(t, s.Used()+heap.Reserved())

	for err == nil {
		_, err = buffer.Write(make([]byte, 32<<10))
	}
	assert.Equal(t, document.CodeStorageFull, document.CodeOf(err))
	assert.EqualValues(t, budget.MiB, s.Used())
	_, err = buffer.WriteTo(&got)
	assert.Error(t, err, "a part must not pass for the whole")
}

func TestAWorkerWritesOnlyWhatItHasRoomFor(t *testing.T) {
	s := spool.New(t.TempDir(), 10)
	file, err := os.CreateTemp(newDir(t, s).Path(), "")
	require.NoError(t, err)
	defer file.Close()
	claim := s.NewClaim()
	err = claim.Lend(func(socket *os.File) error {
		w, err := spool.Meter{Socket: socket}.Overwrite(file)
		require.NoError(t, err)
		_, err = io.WriteString(w, "123456")
		require.NoError(t, err)
		assert.EqualValues(t, 6, s.Used())
		_, err = io.WriteString(w, "78901")
		require.Error(t, err)
		return nil // as a worker that makes light of it
	})
	assert.Equal(t, document.CodeStorageFull, document.CodeOf(err))
	written, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	assert.Equal(t, "123456", string(written))
	require.NoError(t, claim.Close())
	assert.Zero(t, s.Used())
}
