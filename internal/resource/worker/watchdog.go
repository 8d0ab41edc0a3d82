package worker

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
)

const (
	// A core touches new memory at about this many bytes a millisecond. Waking up is
	// costly in a virtual machine, so the watchdog sleeps until the cap could be reached.
	fastestGrowth            = 3 << 19
	minInterval, maxInterval = 10 * time.Millisecond, 250 * time.Millisecond

	// Progress is timed in checks and not by the clock, so that pausing the whole container
	// does not look like a frozen worker.
	sampleEvery    = 500 * time.Millisecond
	stoppedSamples = 2  // 1 s under SIGSTOP
	stalledSamples = 40 // 20 s without any CPU time
)

// watchdog follows one call from outside the worker, which cannot be trusted to watch itself.
type watchdog struct {
	pid         int
	memoryCap   int64
	minInterval time.Duration

	sinceSample time.Duration
	cpuTicks    int64
	idleSamples int
}

// check returns a reason to kill the worker, or else how long to wait before the next check.
func (w *watchdog) check() (Reason, time.Duration) {
	interval := maxInterval
	if w.memoryCap > 0 {
		room := w.memoryCap - PrivateBytes(w.pid)
		if room < 0 {
			return OverCap, 0
		}
		interval = min(w.minInterval+time.Duration(room/fastestGrowth)*time.Millisecond, maxInterval)
	}
	if w.sinceSample += interval; w.sinceSample >= sampleEvery && w.frozen() {
		return Frozen, 0
	}
	return "", interval
}

func (w *watchdog) frozen() bool {
	w.sinceSample = 0
	stopped, ticks := progress(w.pid)
	if ticks != w.cpuTicks {
		w.cpuTicks, w.idleSamples = ticks, 0
		return false
	}
	w.idleSamples++
	return w.idleSamples >= stalledSamples || stopped && w.idleSamples >= stoppedSamples
}

// PrivateBytes is the resident memory that a process shares with no file and no
// other process. It is 0 once the process is gone.
func PrivateBytes(pid int) int64 {
	var size, resident, shared int64
	if _, err := fmt.Sscan(string(readProc(pid, "statm")), &size, &resident, &shared); err != nil {
		return 0
	}
	return (resident - shared) * int64(os.Getpagesize())
}

// progress reports whether a signal has stopped a process, and its CPU time in ticks.
func progress(pid int) (stopped bool, ticks int64) {
	stat := readProc(pid, "stat")
	// The fields that follow the name, which may hold spaces: see proc_pid_stat(5).
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	const state, userTime, systemTime = 0, 11, 12
	if len(fields) <= systemTime {
		return false, 0
	}
	user, _ := strconv.ParseInt(string(fields[userTime]), 10, 64) // the kernel writes numbers
	system, _ := strconv.ParseInt(string(fields[systemTime]), 10, 64)
	return string(fields[state]) == "T", user + system
}

// readProc is one of a process's files, or nil once the process is gone.
func readProc(pid int, name string) []byte {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return text
}

// idleFailure is what has happened to an idle worker, or "". No page should pay for it.
func (p *process) idleFailure() Reason {
	// It has ended before p.exited closes, which also waits for the last of its output.
	if p.cmd.Process.Signal(syscall.Signal(0)) != nil {
		return Crashed
	}
	if stopped, _ := progress(p.PID()); stopped {
		return Frozen
	}
	return ""
}
