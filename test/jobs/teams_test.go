package jobs_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/resource/team"
	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func teams(text string) map[string]string { return map[string]string{"teams.yaml": text} }

func accepts(t *testing.T, c harness.Client, want bool) {
	t.Helper()
	until(t, fmt.Sprintf("%s being accepted is %t", c.Token, want),
		func() bool { return (c.Get(t, "/v1/jobs").Status == http.StatusOK) == want })
}

// A lone token is moved into a team, gets a successor and is revoked, while callers go on sending.
func testTokenReplacedUnderLoad(t *testing.T, u *setUp) {
	secret := harness.Mount(t, teams("others: {tokens: bob}"))
	srv := u.start(t, harness.Settings{"server.teams_file": secret.Path("teams.yaml")})
	letter := testdoc.TextPDF(testdoc.Text("A letter with a text of its own"))
	var (
		inUse    sync.RWMutex // of the token, by a caller
		client   = srv.Client
		callers  sync.WaitGroup
		stop     atomic.Bool
		accepted atomic.Int64
	)
	round := func() {
		inUse.RLock()
		defer inUse.RUnlock()
		sent, err := client.Try(harness.Upload("/v1/jobs", letter))
		if !assert.NoError(t, err) || !assert.Equal(t, http.StatusAccepted, sent.Status, "%s", sent.Body) {
			stop.Store(true)
			return
		}
		accepted.Add(1)
		for _, request := range []harness.Request{harness.Upload("/v1/ocr", letter), {Path: sent.Header.Get("Location")}} {
			if reply, err := client.Try(request); assert.NoError(t, err) {
				assert.Equal(t, http.StatusOK, reply.Status, "%s", reply.Body)
			}
		}
	}
	for range 2 {
		callers.Go(func() {
			for !stop.Load() {
				round()
			}
		})
	}
	defer callers.Wait()
	defer stop.Store(true)
	until(t, "the old token has jobs", func() bool { return accepted.Load() > 2 || stop.Load() })

	successor := srv.As("successor")
	secret.Update(t, teams("claims: {tokens: [ann, 'sha256:"+string(team.DigestOf(successor.Token))+"']}"))
	accepts(t, successor, true)
	inUse.Lock()
	client = successor
	inUse.Unlock()
	secret.Update(t, teams("claims: {tokens: successor, former_tokens: ann}"))
	accepts(t, srv.Client, false)
	stop.Store(true)
	callers.Wait()

	done := func() (count int64) {
		for page := (list{HasMore: true}); page.HasMore; count += int64(len(page.Data)) {
			page = listed(t, successor, "status=done&limit=100&after="+page.Next)
		}
		return count
	}
	until(t, "every job is done, and the team's", func() bool { return done() == accepted.Load() })
	assert.NotContains(t, srv.Log(), "successor")
}

// An upload that began as a lone token's ends when that is a team's.
func testUploadAcrossAMove(t *testing.T, u *setUp) {
	secret := harness.Mount(t, teams("others: {tokens: bob}"))
	srv := u.start(t, harness.Settings{"server.teams_file": secret.Path("teams.yaml")})
	upload := harness.Upload("/v1/jobs", testdoc.TextPDF(testdoc.Text("A letter with a text of its own"))).With("Idempotency-Key", "k")
	request, err := srv.Build(t.Context(), upload)
	require.NoError(t, err)
	body, sender := io.Pipe()
	defer sender.Close()
	request.Body = body
	sent := make(chan error, 1)
	go func() {
		reply, err := http.DefaultClient.Do(request)
		if err == nil {
			err = reply.Body.Close()
		}
		sent <- err
	}()
	srv.AwaitMetric(t, 1, "quire_queue_uploading")

	amy := srv.As("amy")
	secret.Update(t, teams("claims: {tokens: [ann, amy]}"))
	accepts(t, amy, true)
	_, err = sender.Write(upload.Body)
	require.NoError(t, errors.Join(err, sender.Close(), <-sent))

	jobs := listed(t, amy, "").Data
	require.Len(t, jobs, 1)
	assert.Equal(t, jobs[0].ID, amy.Do(t, upload).Object(t)["id"])
	assert.Contains(t, result(t, srv.Client, jobs[0]).Text, "A letter")
}

// Kubernetes may give one pod a Secret a minute after another.
func TestAReplicaThatHasNotHeardOfAMove(t *testing.T) {
	t.Parallel()
	u, secret := cluster(t), harness.Mount(t, teams("others: {tokens: bob}"))
	behind, ahead := u.start(t, nil), u.start(t, harness.Settings{"server.teams_file": secret.Path("teams.yaml")})
	keep := func(c harness.Client, name string) (paths []string) {
		j := submit(t, c, testdoc.TextPDF(testdoc.Text("A letter with a text of its own")))
		c.Do(t, harness.JSON("/v1/ocr/schemas", `{"name": "`+name+`"}`)).Expect(t, http.StatusOK)
		file := fmt.Sprint("/v1/files/", c.Do(t, harness.Upload("/v1/files", []byte(name))).Expect(t, http.StatusOK).Object(t)["id"])
		signed := fmt.Sprint(c.Get(t, file+"/url").Expect(t, http.StatusOK).Object(t)["url"])
		return []string{j.path(""), "/v1/ocr/schemas/" + name, file, strings.TrimPrefix(signed, c.URL)}
	}
	paths := keep(behind.Client, "before")
	secret.Update(t, teams("claims: {tokens: [ann, amy]}"))
	amy := ahead.As("amy")
	accepts(t, amy, true)
	paths = slices.Concat(paths, keep(behind.Client, "behind"), keep(ahead.Client, "ahead"))

	for _, c := range []harness.Client{behind.Client, ahead.Client, amy} {
		for _, path := range paths {
			c.Get(t, path).Expect(t, http.StatusOK)
		}
		assert.Len(t, listed(t, c, "").Data, 3)
		assert.Len(t, c.Get(t, "/v1/files").Object(t)["data"], 3)
	}

	secret.Update(t, teams("claims: {tokens: amy, former_tokens: ann}"))
	accepts(t, ahead.Client, false)
	for _, path := range paths {
		assert.NotEqual(t, http.StatusOK, behind.Get(t, path).Status, "a revoked token does not act for the team: %s", path)
	}
}

func TestWhatATokenStoredInVersion1BecomesItsTeams(t *testing.T) {
	t.Parallel()
	u := oneMachine(t)
	require.NoError(t, os.CopyFS(filepath.Dir(u.blobDir), os.DirFS("testdata/v1")))
	file := harness.Mount(t, teams("claims: {tokens: amy, former_tokens: ann}")).Path("teams.yaml")
	srv := u.start(t, newModel(t, nil).settings(harness.Settings{"jobs.retention_hours": forEver, "server.teams_file": file}))

	srv.Get(t, "/v1/jobs").Expect(t, http.StatusUnauthorized)
	bob := srv.As("bob")
	assert.Empty(t, listed(t, bob, "").Data)
	// Version 1 did not record whose a schema was, so each team keeps it until it deletes it.
	bob.Do(t, harness.Request{Method: http.MethodDelete, Path: "/v1/ocr/schemas/titled"}).Expect(t, http.StatusOK)
	bob.Get(t, "/v1/ocr/schemas/titled").Expect(t, http.StatusBadRequest)
	checkSample(t, srv.As("amy"))
	assert.Greater(t, srv.As("amy").Get(t, "/v1/usage").Object(t)["stored_bytes"], 1000.0)
}

func testTeamsTakeTurnsAndAreCounted(t *testing.T, u *setUp) {
	m := newModel(t, func(page int) *llmtest.Answer { return map[int]*llmtest.Answer{0: rejection}[page] })
	release := m.hold(0)
	file := harness.Mount(t, teams("claims: {tokens: ann}\nlegal: {tokens: bob}")).Path("teams.yaml")
	settings := m.settings(harness.Settings{"server.teams_file": file, "jobs.max_queued": 12})
	srv := u.start(t, settings)
	ann, bob := srv.Client, srv.As("bob")
	for range 12 {
		submit(t, ann, widening(1))
	}
	refused(t, ann.Do(t, harness.Upload("/v1/jobs", widening(1))), http.StatusTooManyRequests, "overloaded", "jobs.max_queued")
	result(t, bob, submit(t, bob, scan("a letter", 2), "engine", "paddle"))
	srv.OCR(t, scan("a note", 1), "engine", "paddle").Document(t)

	for _, j := range listed(t, ann, "").Data[:11] {
		erase(t, ann, j).Expect(t, http.StatusOK)
	}
	release()
	for outcome, want := range map[string]float64{`"cancelled",team="claims"`: 11, `"failed",team="claims"`: 1, `"done",team="legal"`: 1} {
		srv.AwaitMetric(t, want, "quire_jobs_total", outcome)
	}
	srv.AwaitMetric(t, 2, "quire_team_pages_total", `team="legal"`, `engine="paddle"`, `outcome="read"`)
	srv.AwaitMetric(t, 1, "quire_team_requests_total", `team="claims"`, `status="429"`)
	spent := srv.Metric(t, "quire_team_cpu_seconds_total", `team="legal"`)
	srv.Terminate()
	require.NoError(t, srv.Wait())
	assert.Regexp(t, `usage.*pages.paddle.read.*stored_bytes.*legal`, srv.Log())

	srv = u.start(t, settings)
	bob = srv.As("bob")
	reply := bob.Get(t, "/v1/usage").Expect(t, http.StatusOK)
	used := reply.Object(t)
	assert.Contains(t, string(reply.Body), `"team":"legal","pages":[{"engine":"paddle","outcome":"read","count":2}]`)
	assert.InEpsilon(t, spent, used["processor_s"], 0.01)
	require.Greater(t, used["stored_bytes"], 1000.0)
	until(t, "stored bytes are measured", func() bool {
		return srv.Metric(t, "quire_team_stored_bytes", `team="legal"`) == used["stored_bytes"]
	})
	assert.Empty(t, bob.Get(t, "/v1/usage?from=2999-01-01").Object(t)["pages"])
	assert.Contains(t, string(bob.Get(t, "/v1/usage?to=yesterday").Body), "2026-03-01")
}
