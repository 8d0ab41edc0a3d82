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

// onCore gives a replica the nth of this process's cores, as if it had a machine to itself.
func onCore(b *testing.B, n int) func(*exec.Cmd) {
	var allowed unix.CPUSet
	require.NoError(b, unix.SchedGetaffinity(0, &allowed))
	require.Greater(b, allowed.Count(), n, "each replica needs a core")
	var cores []int
	for core := 0; len(cores) <= n; core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return func(cmd *exec.Cmd) {
		cmd.Path = testenv.Program(b, "taskset")
		cmd.Args = append([]string{cmd.Path, "-c", strconv.Itoa(cores[n])}, cmd.Args...)
	}
}

func BenchmarkTwoReplicas(b *testing.B) {
	u, pdf := cluster(b), book(200)
	var took []time.Duration
	for n := range 2 {
		srv := u.start(b, nil, onCore(b, n))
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
			INSERT INTO quire_jobs (id, `+columns+`) SELECT 'job_00' || n, `+columns+` FROM quire_jobs, copies`,
			// Each has a member, which no list shows.
			"INSERT INTO quire_jobs (id, parent, place, "+columns+") SELECT 'job_z' || id, id, 0, "+columns+" FROM quire_jobs")

		srv = u.start(b, nil)
		figures := map[string]float64{}
		for name, path := range map[string]string{
			"status": j.path(""), "list": "/v1/jobs?limit=100",
			"deep-list": "/v1/jobs?limit=100&after=job_001000500", "rare-list": "/v1/jobs?status=failed",
			"done-list": "/v1/jobs?limit=100&status=done",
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

// BenchmarkBehindAnotherTeam times one team's page, as a job and as a direct call, alone and behind another's 125 jobs.
func BenchmarkBehindAnotherTeam(b *testing.B) {
	benchBoth(b, func(b *testing.B, u *setUp) {
		settings := harness.Settings{"server.teams_file": harness.Mount(b, teams("a: {tokens: ann}\nb: {tokens: bob}")).Path("teams.yaml")}
		var replicas []*harness.Server
		if u.db == nil {
			replicas = []*harness.Server{u.start(b, settings)}
		} else {
			replicas = []*harness.Server{u.start(b, settings, onCore(b, 0)), u.start(b, settings, onCore(b, 1))}
		}
		page := book(1)
		measure := func() (job, direct []time.Duration) {
			for i := range 10 {
				bob := replicas[i%len(replicas)].As("bob")
				job = append(job, timed(func() { result(b, bob, submit(b, bob, page)) }))
				direct = append(direct, timed(func() { bob.OCR(b, page).Document(b) }))
			}
			slices.Sort(job)
			slices.Sort(direct)
			return job, direct
		}
		measure() // starts the workers
		jobAlone, directAlone := measure()
		backlog := book(8)
		for i := range 125 {
			submit(b, replicas[i%len(replicas)].Client, backlog)
		}
		job, direct := measure()
		require.NotEmpty(b, listed(b, replicas[0].Client, "status=queued").Data, "the other team's jobs are still there")

		figures := map[string]float64{}
		for name, times := range map[string][2][]time.Duration{"job": {jobAlone, job}, "direct": {directAlone, direct}} {
			alone, behind := times[0][5].Seconds(), times[1]
			figures[name+"-alone-s"], figures[name+"-behind-s"], figures[name+"-worst-s"] = alone, behind[5].Seconds(), behind[9].Seconds()
			assert.LessOrEqual(b, behind[9].Seconds()/alone, 5.0, name)
		}
		report(b, figures)
	})
}
