package jobs_test

import (
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// These measure once, whatever b.N is, and fail if a figure of docs/benchmarks.md is missed.

func benchBoth(b *testing.B, bench func(*testing.B, *setUp)) {
	b.Run("sqlite", func(b *testing.B) { bench(b, oneMachine(b)) })
	b.Run("postgres", func(b *testing.B) { bench(b, cluster(b)) })
}

func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op") // hides it
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
	b.Log(figures) // a benchmark that fails prints no metrics
}

func book(pages int) []byte { return testdoc.PDF(testdoc.ProsePages(1, pages, 12)...) }

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// readAsJob is all that a client waits for: the upload, the work and the result.
func readAsJob(b *testing.B, srv *harness.Server, pdf []byte) time.Duration {
	return timed(func() {
		j := submit(b, srv.Client, pdf)
		for status(b, srv.Client, j).Finished.IsZero() {
			time.Sleep(100 * time.Millisecond)
		}
		result(b, srv.Client, j)
	})
}

func BenchmarkJobAgainstDirectCall(b *testing.B) {
	benchBoth(b, func(b *testing.B, u *setUp) {
		srv, pdf := u.start(b, nil), book(60)
		srv.OCR(b, book(6)).Document(b)
		var direct, asJob time.Duration
		for range 2 {
			direct += timed(func() { srv.OCR(b, pdf).Document(b) })
			asJob += readAsJob(b, srv, pdf)
		}
		ratio := asJob.Seconds() / direct.Seconds()
		report(b, map[string]float64{"direct-s": direct.Seconds(), "job-s": asJob.Seconds(), "job/direct": ratio})
		assert.LessOrEqual(b, ratio, 1.10)
	})
}

func BenchmarkTwoReplicas(b *testing.B) {
	var allowed unix.CPUSet
	require.NoError(b, unix.SchedGetaffinity(0, &allowed))
	require.GreaterOrEqual(b, allowed.Count(), 2, "each replica needs a core")

	u, pdf := cluster(b), book(200)
	var took []time.Duration
	for core := 0; len(took) < 2; core++ {
		if !allowed.IsSet(core) {
			continue
		}
		srv := u.start(b, nil, func(cmd *exec.Cmd) {
			cmd.Path = testenv.Program(b, "taskset")
			cmd.Args = append([]string{cmd.Path, "-c", strconv.Itoa(core)}, cmd.Args...)
		})
		srv.OCR(b, book(2)).Document(b)
		took = append(took, readAsJob(b, srv, pdf))
	}
	gain := took[0].Seconds() / took[1].Seconds()
	report(b, map[string]float64{"one-s": took[0].Seconds(), "two-s": took[1].Seconds(), "gain": gain})
	assert.GreaterOrEqual(b, gain, 1.8)
}

func BenchmarkManyFinishedJobs(b *testing.B) {
	benchBoth(b, func(b *testing.B, u *setUp) {
		srv := u.start(b, nil)
		j := await(b, srv.Client, submit(b, srv.Client, scan("a letter", 1)), "done")
		srv.Kill()
		const columns = "owner, fingerprint, version, spec, source, outcome, status, num_pages, pages_done, created_at, finished_at"
		u.sql(b, `WITH RECURSIVE copies (n) AS (SELECT 1000000 UNION ALL SELECT n + 1 FROM copies WHERE n < 1099999)
			INSERT INTO quire_jobs (id, `+columns+`) SELECT 'job_00' || n, `+columns+` FROM quire_jobs, copies`)

		srv = u.start(b, nil)
		figures := map[string]float64{}
		for name, path := range map[string]string{
			"status": j.path(""), "list": "/v1/jobs?limit=100",
			"deep-list": "/v1/jobs?limit=100&after=job_001000500", "rare-list": "/v1/jobs?status=failed",
		} {
			times := make([]time.Duration, 100)
			for i := range times {
				times[i] = timed(func() { srv.Get(b, path).Expect(b, http.StatusOK) })
			}
			slices.Sort(times)
			figures[name+"-p99-ms"] = times[98].Seconds() * 1000
			assert.Less(b, times[98], 50*time.Millisecond, name)
		}
		report(b, figures)
	})
}

func BenchmarkTwentyKills(b *testing.B) {
	benchBoth(b, func(b *testing.B, u *setUp) {
		timeout, bound := noRescue, 10*time.Second
		if u.db != nil {
			timeout, bound = 30*time.Second, 90*time.Second
		}
		took := killRepeatedly(b, u, 20, 3, timeout)
		report(b, map[string]float64{"resumed-s": took.resumed.Seconds(), "finished-s": took.finished.Seconds()})
		assert.Less(b, took.resumed, bound)
		if u.db != nil {
			assert.Less(b, took.finished, bound, "the lost slices are taken over")
		}
	})
}
