package child

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The library for this restricts every thread, through C code and a signal of its own that the
// whole binary would get. One thread is enough here, since it replaces the process.

// What may be done under a path.
const (
	readFile = unix.LANDLOCK_ACCESS_FS_READ_FILE
	read     = readFile | unix.LANDLOCK_ACCESS_FS_READ_DIR
	run      = read | unix.LANDLOCK_ACCESS_FS_EXECUTE
	write    = read | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | listen
	listen = unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE
)

// restrictFiles has Landlock forbid this thread all but these uses of these paths. A path need not exist.
func restrictFiles(allowed map[string]uint64) error {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return os.NewSyscallError("landlock", errno)
	}
	// The first version knows 13 uses, and the next two one more each.
	known := unix.LandlockRulesetAttr{Handled_access_fs: 1<<(12+min(version, 3)) - 1}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&known)),
		unsafe.Sizeof(known.Handled_access_fs), 0)
	for path, uses := range allowed {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if errno != 0 || errors.Is(err, os.ErrNotExist) {
			continue
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: uses & known.Handled_access_fs, Parent_fd: int32(fd)}
		_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	}
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0)
	}
	if errno != 0 {
		return os.NewSyscallError("landlock", errno)
	}
	return nil
}
