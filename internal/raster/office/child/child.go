// Package child is the worker that confines itself, and then turns into LibreOffice.
package child

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"

	"quire/internal/document"
	"quire/internal/raster/office"
	"quire/internal/resource/worker"
)

// maxFileBytes bounds each file that LibreOffice writes, since the spool cannot count them as they grow.
const maxFileBytes = 2 << 30

// New is the constructor for worker.Kinds.
func New(json.RawMessage) (worker.Handler, error) {
	return func(call *worker.Request) (worker.Reply, error) {
		var command office.Command
		if err := call.Decode(&command); err != nil {
			return worker.Reply{}, err
		}
		runtime.LockOSThread()
		if err := confine(command); err != nil {
			return worker.Reply{}, document.Errorf(document.CodeUnsupportedFormat, "the file is an Office document, and LibreOffice cannot be "+
				"confined here: that takes Linux 5.13 or later, with Landlock and seccomp allowed").Because(err)
		}
		env := []string{"HOME=" + command.Dir, "TMPDIR=" + command.Dir, "LANG=C.UTF-8", "MALLOC_ARENA_MAX=1", "MAX_CONCURRENCY=1"}
		return worker.Reply{}, fmt.Errorf("start LibreOffice: %w",
			syscall.Exec(command.Program, append([]string{command.Program}, command.Args...), env))
	}, nil
}

// confine leaves this process its own folder, the program's files and the fonts, and no network.
func confine(command office.Command) error {
	if err := os.Chdir(command.Dir); err != nil {
		return err
	}
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: maxFileBytes, Max: maxFileBytes}); err != nil {
		return err
	}
	if err := restrictCalls(); err != nil {
		return err
	}
	return restrictFiles(map[string]uint64{
		command.Dir: write, filepath.Dir(filepath.Dir(command.Program)): run,
		"/usr/lib": run, "/usr/lib64": run, "/lib": run, "/lib64": run, "/etc/ld.so.cache": readFile,
		"/etc/libreoffice": read, "/var/lib/libreoffice": read, "/var/spool/libreoffice": read,
		"/usr/share": read, "/usr/local/share/fonts": read, "/etc/fonts": read, "/var/cache/fontconfig": read,
		"/etc/localtime": readFile, "/dev/urandom": readFile, "/dev/null": readFile | unix.LANDLOCK_ACCESS_FS_WRITE_FILE,
		"/tmp": listen, "/var/tmp": listen, // it will not start without a socket of its own there
	})
}

// restrictCalls forbids connecting to anything, sockets that could send without that, signals,
// and further processes, whose memory nobody would watch.
func restrictCalls() error {
	notLocal := seccomp.ArgumentConditions{{Argument: 0, Operation: seccomp.NotEqual, Value: unix.AF_UNIX}}
	noThread := seccomp.ArgumentConditions{{Argument: 0, Operation: seccomp.BitsNotSet, Value: unix.CLONE_THREAD}}
	forbidden := []string{"connect", "io_uring_setup", "kill", "ptrace"}
	if runtime.GOARCH == "amd64" {
		forbidden = append(forbidden, "fork", "vfork")
	}
	return seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Policy: seccomp.Policy{
		DefaultAction: seccomp.ActionAllow,
		Syscalls: []seccomp.SyscallGroup{
			// A filter cannot see this call's flags. Told that there is none, the C library uses clone.
			{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"clone3"}},
			{Action: seccomp.ActionErrno, Names: forbidden, NamesWithCondtions: []seccomp.NameWithConditions{
				{Name: "socket", Conditions: notLocal}, {Name: "clone", Conditions: noThread},
			}},
		},
	}})
}
