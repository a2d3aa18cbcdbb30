package catalog

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"
)

func TestABackfillChangesNoHealth(t *testing.T) {
	ctx := t.Context()
	c, err := Open(ctx, filepath.Join(t.TempDir(), "catalog.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	id, err := c.SetTiming(ctx, SourceSubject, 1, Timing{})
	if err != nil {
		t.Fatal(err)
	}
	const backfill = `{"backfill":{"start":"2026-01-01T00:00:00Z"}}`
	for _, step := range []struct {
		spec     string
		status   Status
		failures int
	}{{backfill, Failed, 0}, {`{}`, Failed, 1}, {backfill, Success, 1}} {
		job := &Job{Work: Work{ScheduleID: id, SourceID: 1, Spec: json.RawMessage(step.spec)}, State: State{Status: step.status, EndedAt: time.Now()}}
		if err := c.FinishJob(ctx, job, nil); err != nil {
			t.Fatal(err)
		}
		if got, err := c.Schedule(ctx, id); err != nil || got.Failures != step.failures || !got.LastSuccessAt.IsZero() {
			t.Errorf("after %+v: %+v, %v", step, got.Standing, err)
		}
	}
}
