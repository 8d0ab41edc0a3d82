// Package scratch keeps a command's temporary files from outliving it, however it ends.
//
// Whatever is in use is locked, and the kernel gives a lock back when its holder dies. So
// any later command can tell what was left behind from what belongs to one that is running.
package scratch

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

// dirPrefix is one that a server also clears from its spool.dir, under the same lock.
const dirPrefix = "quire-spool-command-"

var dirName = regexp.MustCompile("^" + dirPrefix)

// Dir is a private folder for one command.
type Dir struct {
	held        *os.File
	stopCleaner func()
}

// NewDir makes a folder under root, and clears those that dead commands have left there.
func NewDir(root string) (*Dir, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	Sweep(root, dirName)
	held, err := Hold(func() (*os.File, error) {
		for {
			path, err := os.MkdirTemp(root, dirPrefix)
			if err != nil {
				return nil, err
			}
			if dir, err := os.Open(path); !errors.Is(err, os.ErrNotExist) { // else it has been swept already
				return dir, err
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return &Dir{held: held, stopCleaner: startCleaner(held.Name())}, nil
}

// Path is where the folder is.
func (d *Dir) Path() string { return d.held.Name() }

// Remove deletes the folder.
func (d *Dir) Remove() {
	_ = os.RemoveAll(d.Path()) // what is left, the next command clears
	d.stopCleaner()
	_ = d.held.Close()
}

// startCleaner starts a shell that waits on a pipe, and removes the folder if this process
// dies and so closes it. Where there is no shell, the folder stays until the next command.
func startCleaner(path string) (stopCleaner func()) {
	shell := exec.Command("/bin/sh", "-c", `read -r line || rm -rf -- "$0"`, path)
	shell.Env = []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin"}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of a signal to the whole group
	pipe, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return func() {}
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n")
		_ = shell.Wait() // it has nothing to tell
	}
}

// Hold makes a file or a folder that Sweep leaves alone for as long as it is open.
func Hold(create func() (*os.File, error)) (*os.File, error) {
	for {
		file, err := create()
		if err != nil {
			return nil, err
		}
		// Where a file system has no locks, Sweep gets none either.
		swept := errors.Is(Lock(file), syscall.EWOULDBLOCK)
		if _, err := os.Lstat(file.Name()); !swept && !errors.Is(err, os.ErrNotExist) {
			return file, nil
		}
		_ = file.Close() // another command took it for abandoned before it was locked
	}
}

// Sweep removes this user's entries of dir that have such a name, and that nobody holds.
func Sweep(dir string, name *regexp.Regexp) {
	folder, err := os.Open(dir)
	if err != nil { // what cannot be listed cannot be cleared
		return
	}
	defer folder.Close()
	var entries []os.DirEntry
	for err == nil { // a folder of results may have millions
		var some []os.DirEntry
		some, err = folder.ReadDir(256)
		entries = append(entries, slices.DeleteFunc(some, func(entry os.DirEntry) bool { return !name.MatchString(entry.Name()) })...)
	}
	for _, entry := range entries {
		mode := os.O_WRONLY // which NFS wants for the lock
		if entry.IsDir() {
			mode = os.O_RDONLY
		}
		file, err := os.OpenFile(filepath.Join(dir, entry.Name()), mode|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		var stat syscall.Stat_t
		if syscall.Fstat(int(file.Fd()), &stat) == nil && int(stat.Uid) == os.Geteuid() && Lock(file) == nil {
			_ = os.RemoveAll(file.Name()) // what is left, the next command tries again
		}
		_ = file.Close()
	}
}

// Lock keeps Sweep from a file for as long as that is open.
func Lock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }
