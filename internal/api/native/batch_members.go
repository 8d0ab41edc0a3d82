package native

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/raster"
	"quire/internal/resource/spool"
)

// memberList writes the results of the documents inside a file, as the items of an array.
type memberList struct {
	w             io.Writer
	added, failed int
}

// memberFields are the keys of a result whose file holds others. fill adds their results.
func memberFields(fill func(*memberList) error) []format.Field {
	list := &memberList{}
	members := format.Written(func(w io.Writer) error {
		list.w = w
		_, _ = io.WriteString(w, "[") // the next write repeats the error
		err := fill(list)
		_, _ = io.WriteString(w, "]")
		return err
	})
	return []format.Field{{Key: "members", Value: members}, {Key: "num_members_failed", Value: &list.failed}}
}

// next is where the next result goes.
func (l *memberList) next() io.Writer {
	if l.added++; l.added > 1 {
		_, _ = io.WriteString(l.w, ",") // the next write repeats the error
	}
	return l.w
}

func (l *memberList) addFailure(name string, failure *document.Error) error {
	l.failed++
	return json.NewEncoder(l.next()).Encode(newBatchFailure(server.Upload{Name: name}, failure))
}

// memberRead is a member that is being read, into a folder of its own.
type memberRead struct {
	entry
	file server.Upload
	dir  *spool.Dir
	done sync.WaitGroup
}

// readMembers reads several members at once, and lists them in order. One file's members are read at a time.
func (b *batchRun) readMembers(ctx context.Context, name string, unpacked *raster.Unpacked, list *memberList) error {
	b.members.Lock()
	defer b.members.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	var window []*memberRead
	defer func() {
		cancel()
		for _, m := range window {
			m.done.Wait()
			m.dir.Remove()
		}
	}()
	listDownTo := func(left int) (err error) {
		for ; len(window) > left && err == nil; window = window[1:] {
			err = b.listMember(ctx, window[0], list)
		}
		return err
	}
	for member, err := range unpacked.Members() {
		m := &memberRead{file: server.Upload{Name: name + "/" + member.Name, Path: member.Path, Err: member.Err}}
		if err == nil {
			m.dir, err = b.Spool.NewDir()
		}
		if err != nil {
			return err
		}
		window = append(window, m)
		m.done.Go(func() { m.path, m.err = b.readDocument(ctx, m.file, m.dir) })
		if err := listDownTo(maxOpenInBatch - 1); err != nil {
			return err
		}
	}
	return listDownTo(0)
}

func (b *batchRun) listMember(ctx context.Context, m *memberRead, list *memberList) error {
	defer m.dir.Remove()
	// Long documents that did not fit in memory together may fit one by one.
	if m.done.Wait(); document.CodeOf(m.err) == document.CodeOverloaded {
		m.path, m.err = b.readDocument(ctx, m.file, m.dir)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case m.err == nil:
		return copyFile(list.next(), m.path)
	case !document.CodeOf(m.err).CallerFault():
		b.Logger.WarnContext(ctx, "a member of a batch's file was not read", "error", m.err)
	}
	return list.addFailure(m.file.Name, document.AsError(m.err))
}
