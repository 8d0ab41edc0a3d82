package jobs_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func testMembers(t *testing.T, u *setUp) {
	const count = 25
	files := []testdoc.File{{Name: "bad.pdf", Data: []byte("none")}}
	for i := range count {
		files = append(files, testdoc.File{Name: fmt.Sprint(i, ".pdf"), Data: testdoc.Attaching(fmt.Sprint("Letter ", i), "")})
	}
	srv := u.start(t, nil)
	sent := submit(t, srv.Client, testdoc.ZIP(files...))
	var members struct{ Data []job }
	until(t, "some members have jobs", func() bool {
		srv.Get(t, sent.path("/members")).Expect(t, http.StatusOK).Decode(t, &members)
		return len(members.Data) > 1
	})
	srv.Terminate()
	require.NoError(t, srv.Wait())

	srv = u.start(t, harness.Settings{"jobs.max_queued": 2})
	await(t, srv.Client, sent, "done")
	var result struct{ Members []struct{ Text, Code string } }
	srv.Get(t, sent.path("/result")).Expect(t, http.StatusOK).Decode(t, &result)
	require.Len(t, result.Members, count+1)
	assert.Equal(t, "unsupported_format", result.Members[0].Code)
	for i, member := range result.Members[1:] {
		assert.Equal(t, fmt.Sprint("Letter ", i), member.Text)
	}
	assert.Len(t, listed(t, srv.Client, "").Data, 1, "members are listed under their parent")

	// One is erased when it is done, and one while its members are being added.
	unfinished := submit(t, srv.Client, testdoc.ZIP(files...))
	erase(t, srv.Client, sent).Expect(t, http.StatusOK)
	erase(t, srv.Client, unfinished).Expect(t, http.StatusOK)
	srv.Get(t, members.Data[1].path("")).Expect(t, http.StatusNotFound)
	srv.AwaitMetric(t, 0, "quire_jobs_pages_left")
	until(t, "no blob is left", func() bool {
		erase(t, srv.Client, submit(t, srv.Client, files[1].Data)) // which sweeps
		return u.blobs() == 0
	})
}
