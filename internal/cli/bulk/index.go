package bulk

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"net/url"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // the driver

	"quire/internal/raster/protocol"
)

// index is what a command knows of its files. It is on disk, so that memory does not follow their number, and goes with the command.
type index struct{ db *sql.DB }

const tables = `
CREATE TABLE files (
	place blob PRIMARY KEY, member boolean, name text UNIQUE, source text, bucket integer, relative text, stem text, plain boolean,
	kind text, stamp text, real text, found boolean, omitted text, failure text, target text DEFAULT '', row text DEFAULT ''
);
CREATE INDEX stems ON files (stem, plain) WHERE omitted = '';
CREATE INDEX sources ON files (real) WHERE omitted = '';
CREATE INDEX targets ON files (target);
CREATE TABLE visited (key text PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE journal (result text PRIMARY KEY, content text, path text, facts text) WITHOUT ROWID;
CREATE TABLE results (content text PRIMARY KEY, name text, result text, flaw text, facts text) WITHOUT ROWID;`

func openIndex(ctx context.Context, dir string) (*index, error) {
	const settings = "_journal_mode=OFF&_synchronous=OFF&_locking_mode=EXCLUSIVE"
	path, err := filepath.Abs(filepath.Join(dir, "index.db"))
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite3", (&url.URL{Scheme: "file", Path: path, RawQuery: settings}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	x := &index{db}
	if _, err := x.exec(ctx, tables); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return x, nil
}

// exec reports whether it changed a row. It is not interrupted: what has been done is still to be listed after Ctrl-C.
func (x *index) exec(ctx context.Context, statement string, args ...any) (bool, error) {
	result, err := x.db.ExecContext(context.WithoutCancel(ctx), statement, args...)
	if err != nil {
		return false, stopError{err}
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// get reads one row, or leaves into as it is.
func (x *index) get(ctx context.Context, query string, args []any, into ...any) error {
	if err := x.db.QueryRowContext(context.WithoutCancel(ctx), query, args...).Scan(into...); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return stopError{err}
	}
	return nil
}

// firstVisit is true once for each key.
func (x *index) firstVisit(ctx context.Context, key string) (bool, error) {
	return x.exec(ctx, "INSERT OR IGNORE INTO visited VALUES (?)", key)
}

// task is one file that a command has met.
type task struct {
	// place puts files in order, each before its members.
	place  string
	member bool
	// name is what to call it. source is its path, or with a bucket, which counts from 1, its name there.
	name, source string
	bucket       int
	// relative is its path under the output folder, and target its result's, or empty for standard output.
	relative, target string
	// kind is empty until its content has been looked at.
	kind protocol.FileKind
	// stamp changes when an object does.
	stamp string
	// found means that the user did not name it.
	found bool
	// omitted is why it is not read, which is no fault, and failure is why it could not be.
	omitted, failure string
	// row is its line of the manifest, once it has one.
	row string
}

// add reports false for a file that it has already.
func (x *index) add(ctx context.Context, t *task, realPath string) (bool, error) {
	return x.exec(ctx, `INSERT OR IGNORE INTO files
		(place, member, name, source, bucket, relative, stem, plain, kind, stamp, real, found, omitted, failure)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		[]byte(t.place), t.member, t.name, t.source, t.bucket, t.relative, stem(t.relative), t.isPlain(), t.kind, t.stamp, realPath, t.found,
		t.omitted, t.failure)
}

func (x *index) update(ctx context.Context, t *task) error {
	_, err := x.exec(ctx, "UPDATE files SET target = ?, omitted = ?, failure = ?, row = ? WHERE place = ?",
		t.target, t.omitted, t.failure, t.row, []byte(t.place))
	return err
}

// tasks yields in order the files that meet a condition, and whose place starts with under. The index may be used in between.
func (x *index) tasks(ctx context.Context, under, where string) iter.Seq2[*task, error] {
	return func(yield func(*task, error) bool) {
		for after := under; ; {
			some, err := x.someTasks(ctx, after, under+"\xff", where)
			if err != nil {
				yield(nil, stopError{err})
			}
			if err != nil || len(some) == 0 {
				return
			}
			for _, t := range some {
				if after = t.place; !yield(t, nil) {
					return
				}
			}
		}
	}
}

func (x *index) someTasks(ctx context.Context, after, before, where string) (some []*task, err error) {
	rows, err := x.db.QueryContext(context.WithoutCancel(ctx), `SELECT
		place, member, name, source, bucket, relative, target, kind, stamp, found, omitted, failure, row
		FROM files INDEXED BY sqlite_autoindex_files_1 WHERE place > ? AND place < ? AND `+where+" ORDER BY place LIMIT 256",
		append([]byte{}, after...), []byte(before))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		t := &task{}
		some = append(some, t)
		err = rows.Scan(&t.place, &t.member, &t.name, &t.source, &t.bucket, &t.relative, &t.target, &t.kind, &t.stamp, &t.found,
			&t.omitted, &t.failure, &t.row)
	}
	return some, errors.Join(err, rows.Err())
}
