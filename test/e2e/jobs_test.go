package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// What jobs do is tested in test/jobs.
func TestJobRepliesAreAsDescribed(t *testing.T) {
	client := shared.Server(t).Client
	get := func(path string) *harness.Reply {
		return call(t, client, harness.Request{Path: path}).Expect(t, http.StatusOK)
	}
	for _, task := range []string{"ocr", "sections"} {
		accepted := call(t, client, harness.Upload("/v1/jobs", testdoc.PDF(testdoc.Text("A letter")), "task", task))
		path := fmt.Sprint("/v1/jobs/", accepted.Expect(t, http.StatusAccepted).Object(t)["id"])
		for deadline := time.Now().Add(harness.Patience); get(path).Object(t)["status"] != "done"; time.Sleep(50 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "the job was not done")
		}
		for _, more := range []string{"/result", "/pages", "/pages/0/image"} {
			get(path + more)
		}
		get("/v1/jobs")
		call(t, client, del(path)).Expect(t, http.StatusOK)
		call(t, client, harness.Request{Path: path}).Expect(t, http.StatusNotFound)
	}
}
