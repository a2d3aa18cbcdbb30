package console_test

import (
	"net/url"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func TestAnUploadJobRunsAgainWithItsOwnFile(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	upload := func(content string) string { return admin.Upload("/uploads?name=week.csv", content).Field(t, "id") }
	server.SaveSource(t, webtest.Source{Name: "weekly", Config: "in: {type: upload, uploads: " + upload("sku,sold\na,1\n") + "}"})
	server.RunSource(t, "weekly")
	for _, content := range []string{"sku,sold\nb,2\nc,many\n", "sku,sold\nd,3\ne,4\n"} {
		in := map[string]string{"type": "upload", "uploads": upload(content)}
		server.Call(t, server.OwnerKey, "PUT /v3/bulk_loads/weekly", map[string]map[string]string{"in": in}).Expect(t, 200)
		server.RunSource(t, "weekly")
	}

	admin.Post("/jobs/2/again", url.Values{"remedy": {"1"}})
	server.AwaitJob(t, 4)
	admin.Get("/jobs/4").Expect(t, 200, "3 → 4")
	admin.Post("/jobs/1/again", nil)
	if job := server.AwaitJob(t, 5); !strings.Contains(job.Error, "job 1 loaded the same content") {
		t.Errorf("job 1 again is %s: %s", job.Status, job.Error)
	}
	// Only the table's newest change can be undone, and no schedule is there to pause.
	admin.Get("/jobs/1").Expect(t, 200, "!/undo")
	admin.Get("/jobs/5").Expect(t, 200, "!/undo")
	admin.Get("/jobs/4").Expect(t, 200, "/jobs/4/undo")
	admin.Get("/jobs/4/undo").Expect(t, 200, "!paused")
}
