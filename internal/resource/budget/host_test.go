package budget_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/resource/budget"
)

const (
	mib       = budget.MiB
	v1NoLimit = 9223372036854771712
	v2Mount   = "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
)

type files map[string]string

func v1Mounts(root string) string {
	return "31 20 0:27 " + root + " /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n" +
		"32 20 0:28 " + root + " /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
}

// Each level has 30 MiB of page cache, of which 5 are dirty or being written.
func v1Level(dir string, hierarchicalLimit, usageMiB int64) files {
	dir = "sys/fs/cgroup/memory/" + dir + "/memory."
	return files{
		dir +
			"stat": fmt.Sprintf("hierarchical_memory_limit %d\ntotal_inactive_file %d\ntotal_active_file %d\ntotal_dirty %d\ntotal_writeback %d\n",
			hierarchicalLimit, 20*mib, 10*mib, 3*mib, 2*mib),
		dir + "oom_control":    "oom_kill 0\n",
		dir + "usage_in_bytes": fmt.Sprintln(usageMiB * mib),
	}
}

func v2Level(dir string, limit any, usageMiB int64) files {
	dir = "sys/fs/cgroup/" + dir + "/memory."
	return files{
		dir + "stat":    fmt.Sprintf("inactive_file %d\nactive_file %d\nfile_dirty %d\nfile_writeback %d\n", 20*mib, 10*mib, 3*mib, 2*mib),
		dir + "max":     fmt.Sprintln(limit),
		dir + "current": fmt.Sprintln(usageMiB * mib),
	}
}

func hostFrom(t *testing.T, trees ...files) budget.Host {
	t.Helper()
	all := files{"proc/meminfo": "MemTotal: 8388608 kB\nMemAvailable: 6291456 kB\n"}
	for _, tree := range trees {
		maps.Copy(all, tree)
	}
	root := t.TempDir()
	for name, content := range all {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	host, err := budget.ReadHost(root)
	require.NoError(t, err)
	return host
}

func self(cgroup, mountinfo string) files {
	return files{"proc/self/cgroup": cgroup, "proc/self/mountinfo": mountinfo}
}

func TestReadHost(t *testing.T) {
	for name, test := range map[string]struct {
		trees            []files
		limitMiB, useMiB int64
		oneCore          bool
	}{
		"no cgroups": {},
		"v2 container": {
			trees:    []files{self("0::/\n", v2Mount), v2Level("", 512*mib, 125), {"sys/fs/cgroup/cpu.max": "50000 100000\n"}},
			limitMiB: 512, useMiB: 100, oneCore: true,
		},
		"v2 without limits": {
			trees: []files{self("0::/a\n", v2Mount), v2Level("a", "max", 125), {"sys/fs/cgroup/a/cpu.max": "max 100000\n"}},
		},
		"v2 nested, a parent is tighter": {
			trees: []files{
				self("0::/pods/pod/app\n", v2Mount),
				v2Level("pods", 4096*mib, 2000), v2Level("pods/pod", 700*mib, 325), v2Level("pods/pod/app", 900*mib, 125),
				{"sys/fs/cgroup/pods/cpu.max": "100000 100000\n", "sys/fs/cgroup/pods/pod/app/cpu.max": "max 100000\n"},
			},
			limitMiB: 700, useMiB: 300, oneCore: true,
		},
		"v2 nested, the leaf has no memory controller": {
			trees:    []files{self("0::/a/b\n", v2Mount), v2Level("a", 600*mib, 125), {"sys/fs/cgroup/a/b/cgroup.procs": ""}},
			limitMiB: 600, useMiB: 100,
		},
		"v1 container that sees only its own group": {
			trees: []files{
				self("4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n", v1Mounts("/docker/abc")), v1Level("", 512*mib, 125),
				{"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "100000\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n"},
			},
			limitMiB: 512, useMiB: 100, oneCore: true,
		},
		"v1 without limits": {
			trees: []files{
				self("4:memory:/\n3:cpu,cpuacct:/\n", v1Mounts("/")), v1Level("", v1NoLimit, 125),
				{"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n"},
			},
		},
		"hybrid and nested": {
			trees: []files{
				self("4:memory:/a/b\n0::/\n", v1Mounts("/")+"33 20 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"),
				v1Level("", v1NoLimit, 5000), v1Level("a", 800*mib, 425), v1Level("a/b", 800*mib, 125),
			},
			limitMiB: 800, useMiB: 400,
		},
	} {
		t.Run(name, func(t *testing.T) {
			host := hostFrom(t, test.trees...)
			assert.Equal(t, test.limitMiB*mib, host.CgroupLimit)
			assert.Equal(t, test.useMiB*mib, host.CgroupUse())
			cores := runtime.NumCPU()
			if test.oneCore {
				cores = 1
			}
			assert.Equal(t, cores, host.Cores)
		})
	}
}

func FuzzCgroupMemory(f *testing.F) {
	f.Add("active_file 10\nfile_dirty 3\n", "536870912\n", "4096\n")
	f.Add("active_file\n\nfile_dirty -1 2", "18446744073709551615", "x")
	f.Add("", "-5", "-5")
	f.Fuzz(func(t *testing.T, stat, limit, usage string) {
		const dir = "sys/fs/cgroup/memory."
		host := hostFrom(t, self("0::/\n", v2Mount), files{dir + "stat": stat, dir + "max": limit, dir + "current": usage})
		assert.GreaterOrEqual(t, host.CgroupLimit, int64(0))
		assert.Less(t, host.CgroupLimit, int64(1<<62))
		assert.GreaterOrEqual(t, host.CgroupUse(), int64(0))
	})
}

func TestLimit(t *testing.T) {
	for _, test := range []struct {
		cgroup, configured, want int64
		source                   string
	}{
		{0, 0, 3072, "half of the available RAM"},
		{100_000, 0, 3072, "half of the available RAM"}, // a limit above the RAM limits nothing
		{512, 0, 512, "the cgroup"},
		{512, 2048, 512, "the cgroup"},
		{2048, 600, 600, "memory.limit_mb"},
		{0, 600, 600, "memory.limit_mb"},
	} {
		host := hostFrom(t, self("0::/\n", v2Mount), v2Level("", test.cgroup*mib, 100))
		limit, source := host.Limit(test.configured * mib)
		assert.Equal(t, test.want*mib, limit, "%+v", test)
		assert.Equal(t, test.source, source)
	}
}
