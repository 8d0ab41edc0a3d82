package budget

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime"

	"github.com/prometheus/procfs"
)

// Host is what the machine and the cgroups allow this process.
type Host struct {
	// Cores follows the affinity mask and the tightest CPU quota, rounded up.
	Cores int
	// CgroupLimit is the tightest memory limit on the path to the root, or 0.
	CgroupLimit int64
	// Total and Available are the machine's RAM, and what of it was free at start.
	Total, Available int64

	limiting group
}

// ReadHost reads the limits from the /proc and /sys under root, which is "/" outside tests.
func ReadHost(root string) (Host, error) {
	proc, err := procfs.NewFS(filepath.Join(root, "proc"))
	if err != nil {
		return Host{}, fmt.Errorf("read the host's limits: %w", err)
	}
	ram, err := proc.Meminfo()
	if err != nil {
		return Host{}, fmt.Errorf("read the host's memory: %w", err)
	}
	if ram.MemTotalBytes == nil || ram.MemAvailableBytes == nil {
		return Host{}, errors.New("read the host's memory: /proc/meminfo lacks MemTotal or MemAvailable")
	}
	host := Host{Cores: runtime.NumCPU(), Total: int64(*ram.MemTotalBytes), Available: int64(*ram.MemAvailableBytes)}

	// Of equal limits the outermost wins, since its use includes our siblings'.
	for _, g := range ancestry(root, proc, "memory") {
		if limit, _ := g.memory(); limit > 0 && (host.CgroupLimit == 0 || limit <= host.CgroupLimit) {
			host.CgroupLimit, host.limiting = limit, g
		}
	}
	for _, g := range ancestry(root, proc, "cpu") {
		if quota := g.cpuQuota(); quota > 0 {
			host.Cores = min(host.Cores, int(math.Ceil(quota)))
		}
	}
	return host, nil
}

// CgroupUse is what the cgroup that sets CgroupLimit really uses now, or 0 if there is none.
func (h Host) CgroupUse() int64 {
	if h.CgroupLimit == 0 {
		return 0
	}
	_, used := h.limiting.memory()
	return used
}

// Limit is the memory that the whole process tree may use, and where that figure
// comes from. A configured limit of 0 leaves it to the host; none can exceed the cgroup's.
func (h Host) Limit(configured int64) (limit int64, source string) {
	confined := h.CgroupLimit > 0 && h.CgroupLimit < h.Total
	switch {
	case configured > 0 && (!confined || configured <= h.CgroupLimit):
		return configured, "memory.limit_mb"
	case confined:
		return h.CgroupLimit, "the cgroup"
	default:
		return h.Available / 2, "half of the available RAM"
	}
}
