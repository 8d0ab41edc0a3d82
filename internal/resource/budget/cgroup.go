package budget

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/containerd/cgroups/v3"
	"github.com/prometheus/procfs"
)

// noLimit is where limits stop being real: v1 writes "none" as a number near 2^63.
const noLimit = 1 << 62

// group is one level of a cgroup hierarchy.
type group struct {
	dir     string
	unified bool // cgroup v2
}

// ancestry lists this process's group for a controller, and every group above it
// that is visible. On a hybrid host the controller lives in v1 if it is mounted there.
func ancestry(root string, proc procfs.FS, controller string) []group {
	memberships, _ := os.ReadFile(filepath.Join(root, "proc/self/cgroup")) // none, without cgroups
	legacy, path, err := cgroups.ParseCgroupFromReaderUnified(bytes.NewReader(memberships))
	if err != nil {
		return nil
	}
	legacyPath, isLegacy := legacy[controller]
	if isLegacy {
		path = legacyPath
	}
	mounts, _ := proc.GetMounts()
	// Of two mounts in one place the later hides the earlier.
	for _, mount := range slices.Backward(mounts) {
		_, controls := mount.SuperOptions[controller]
		if isLegacy && (mount.FSType != "cgroup" || !controls) || !isLegacy && mount.FSType != "cgroup2" {
			continue
		}
		// A container is often given only its own part of the hierarchy.
		below, err := filepath.Rel(mount.Root, path)
		if err != nil || !filepath.IsLocal(below) {
			below = "."
		}
		var groups []group
		for ; ; below = filepath.Dir(below) {
			groups = append(groups, group{dir: filepath.Join(root, mount.MountPoint, below), unified: !isLegacy})
			if below == "." {
				return groups
			}
		}
	}
	return nil
}

// memory is the group's limit, or 0, and what it uses that the kernel cannot simply
// drop. Clean page cache is left out, active or not: a spool that has been read
// back would otherwise make a healthy server look full.
func (g group) memory() (limit, used int64) {
	stat := map[string]int64{}
	for line := range strings.Lines(g.read("memory.stat")) {
		name, value, _ := strings.Cut(line, " ")
		stat[name] = byteCount(value)
	}
	if len(stat) == 0 {
		return 0, 0
	}
	var usage, cache, dirty int64
	if g.unified {
		limit, usage = byteCount(g.read("memory.max")), byteCount(g.read("memory.current"))
		cache, dirty = stat["active_file"]+stat["inactive_file"], stat["file_dirty"]+stat["file_writeback"]
	} else {
		limit, usage = stat["hierarchical_memory_limit"], byteCount(g.read("memory.usage_in_bytes"))
		cache, dirty = stat["total_active_file"]+stat["total_inactive_file"], stat["total_dirty"]+stat["total_writeback"]
	}
	return limit, max(0, usage-cache+dirty)
}

// read gives the text of one of the group's files, which is empty if the group lacks that controller.
// The cgroups library's readers would bring eBPF, D-Bus and systemd clients into the build.
func (g group) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(g.dir, name))
	return string(text)
}

// byteCount is 0 for what is no real amount, such as v2's "max".
func byteCount(text string) int64 {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil || n >= noLimit {
		return 0
	}
	return int64(n)
}

// cpuQuota is the number of cores that the group may keep busy, or 0 for no limit.
func (g group) cpuQuota() float64 {
	fields := strings.Fields(g.read("cpu.max"))
	if !g.unified {
		fields = strings.Fields(g.read("cpu.cfs_quota_us") + " " + g.read("cpu.cfs_period_us"))
	}
	if len(fields) != 2 {
		return 0
	}
	quota, _ := strconv.ParseFloat(fields[0], 64) // "max" is 0, and v1 writes -1
	period, _ := strconv.ParseFloat(fields[1], 64)
	if quota <= 0 || period <= 0 {
		return 0
	}
	return quota / period
}
