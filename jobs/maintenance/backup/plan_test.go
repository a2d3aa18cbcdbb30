package backup

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

// nextDay moves the clock on, and returns the job with an id once it has ended.
func (s site) nextDay(id int64) catalog.Job {
	s.clock.Advance(24 * time.Hour)
	for {
		changed := s.Queue.Changed()
		s.Scheduler.Wake()
		if job, _ := s.Catalog.Job(s.Context(), id); job.ID != 0 && job.Status.Finished() {
			return job
		}
		<-changed
	}
}

func TestScheduledBackupsKeepTheNewestAndTouchNothingElse(t *testing.T) {
	s, folder := openSite(t, newDir(t)), t.TempDir()
	const others = "sluice-another-20200101T000000Z-1.tar.gz"
	s.ok(os.WriteFile(filepath.Join(folder, others), nil, 0o600))
	s.ok(s.Save(t.Context(), access.Owner, Plan{Plan: schedule.Plan{Cron: "@daily"}, Folder: folder, Keep: 2}))
	go s.Scheduler.Run(t.Context())
	for id := int64(1); id <= 3; id++ {
		if job := s.nextDay(id); job.Status != catalog.Success {
			t.Fatal(job.Error)
		}
	}
	state, err := s.State(t.Context(), access.Owner)
	if len(state.Files) != 2 || state.Files[0].JobID != 3 || state.Files[1].JobID != 2 || missing(folder, others) {
		t.Fatalf("files = %v, %v", state.Files, err)
	}
	if _, err := s.Open(t.Context(), access.Owner, others); fault.KindOf(err) != fault.NotFound {
		t.Errorf("another's file: %v", err)
	}

	archive, err := os.ReadFile(filepath.Join(folder, state.Files[0].Name))
	s.ok(err)
	back, _ := restored(t, archive)
	state, err = back.State(t.Context(), access.Owner)
	if !state.Paused || !state.NextAt.IsZero() || state.Last.Status != catalog.Success {
		t.Errorf("after a restore: %+v, %v", state, err)
	}

	s.ok(os.RemoveAll(folder))
	if job := s.nextDay(4); job.Status != catalog.Failed {
		t.Errorf("without its folder the job is %s", job.Status)
	}
}

func TestAPlanIsCheckedAndOnlyForAdmins(t *testing.T) {
	s := openSite(t, newDir(t))
	for _, folder := range []string{"relative", filepath.Join(t.TempDir(), "absent"), s.Dir.Uploads()} {
		if err := s.Save(t.Context(), access.Owner, Plan{Plan: schedule.Plan{Cron: "often"}, Folder: folder}); len(fault.All(err)) != 3 {
			t.Errorf("%s: %v", folder, err)
		}
	}
	editor := access.Actor{Principal: catalog.Principal{UserID: 2}, Role: catalog.Editor}
	_, stateErr := s.State(t.Context(), editor)
	_, startErr := s.Start(t.Context(), editor)
	_, openErr := s.Open(t.Context(), editor, "any")
	for i, err := range []error{stateErr, startErr, openErr, s.Save(t.Context(), editor, Plan{Keep: 1}), s.Stream(t.Context(), editor, false, nil)} {
		if fault.KindOf(err) != fault.Forbidden {
			t.Errorf("call %d: %v", i, err)
		}
	}
}
