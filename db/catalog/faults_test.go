package catalog

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWritesSayWhatIsWrongWithTheFile(t *testing.T) {
	for want, statement := range map[string]string{
		"too full":                   `PRAGMA max_page_count = 1`,
		"permissions":                `PRAGMA query_only = true`,
		"Another program has locked": `PRAGMA busy_timeout = 0`,
	} {
		t.Run(want, func(t *testing.T) {
			c, err := Open(t.Context(), filepath.Join(t.TempDir(), "catalog.sqlite"))
			if err == nil {
				defer c.Close()
				err = c.exec(t.Context(), statement)
			}
			if err == nil && strings.Contains(want, "locked") {
				other, _ := sql.Open("sqlite", uri(c.path)) // it connects later
				defer other.Close()
				_, err = other.Exec(`BEGIN IMMEDIATE`)
			}
			if err != nil {
				t.Fatal(err)
			}
			large := strings.Repeat("x", 1<<20)
			for _, err := range []error{
				c.SaveSetting(t.Context(), "large", large),
				c.AppendLog(t.Context(), LogLine{At: time.Unix(1, 0), Text: large}),
				c.CreateJob(t.Context(), &Job{Work: Work{Title: large, Owner: Principal{UserID: 1}, CreatedAt: time.Unix(1, 0), Spec: []byte("{}")}}, nil),
			} {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v", err)
				}
			}
		})
	}
}
