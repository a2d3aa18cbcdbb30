package backup

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/team/access"
)

func (s site) job(sourceID int64, loadID string) catalog.Job {
	job := catalog.Job{
		Work:  catalog.Work{Kind: catalog.LoadJob, Owner: access.Owner.Principal, SourceID: sourceID, Database: "shop", LoadID: loadID, Attempt: 1, CreatedAt: noon},
		State: catalog.State{Status: catalog.Queued},
	}
	s.ok(s.Catalog.CreateJob(s.Context(), &job, nil))
	return job
}

func TestLoadsThatCommitDuringABackupAreSettledByTheLedger(t *testing.T) {
	s := openSite(t, newDir(t))
	s.commit("shop", "before")
	landed, missed := s.job(1, "landed"), s.job(2, "missed")
	var later catalog.Job
	back, _ := restored(t, s.archive(0, func() {
		s.commit("shop", "landed")
		later = s.job(3, "later")
		s.commit("shop", "later")
	}))

	// Start-up turns a running job that is in the ledger into a success.
	for id, want := range map[int64]catalog.Status{landed.ID: catalog.Running, missed.ID: catalog.Interrupted} {
		if job, err := back.Catalog.Job(t.Context(), id); job.Status != want || job.RetryID != 0 {
			t.Errorf("job %d is %s with retry %d, want %s: %v", id, job.Status, job.RetryID, want, err)
		}
	}
	if next := back.job(0, "next"); next.ID <= later.ID {
		t.Errorf("id %d is given out again", next.ID)
	}
}

func TestATableThatMovesToACopiedDatabaseIsNotLost(t *testing.T) {
	s := openSite(t, newDir(t))
	s.writer("a").Release()
	s.commit("b", "load")
	back, _ := restored(t, s.archive(1, func() {
		from, to := s.writer("b"), s.writer("a")
		defer from.Release()
		defer to.Release()
		s.ok(from.MoveTable(t.Context(), "t", to))
	}))
	if found, err := back.layout(t.Context()); fmt.Sprint(found) != "map[a:[t] b:[]]" {
		t.Errorf("tables = %v, %v", found, err)
	}
}

func TestAWorkflowRunThatWentOnCannotBeRerun(t *testing.T) {
	s, ctx := openSite(t, newDir(t)), t.Context()
	s.commit("shop", "load")
	project, err := s.Catalog.EnsureProject(ctx, "daily", catalog.OwnerUserID)
	s.ok(err)
	var runs [2]catalog.NewWorkflowRun
	for i := range runs {
		run := &runs[i]
		run.Kind, run.Status, run.Owner, run.CreatedAt = catalog.WorkflowJob, catalog.Running, access.Owner.Principal, noon
		run.ProjectID, run.SessionTime, run.Tasks = project.ID, noon, []catalog.WorkflowTask{{Name: "+load"}}
		s.ok(s.Catalog.CreateWorkflowRun(ctx, run))
	}
	back, _ := restored(t, s.archive(0, func() {
		tasks, err := s.Catalog.WorkflowTasks(ctx, runs[0].ID)
		s.ok(err)
		tasks[0].JobKey = "started"
		s.ok(s.Catalog.SaveWorkflowTask(ctx, &tasks[0]))
	}))
	if _, err := back.Catalog.WorkflowRun(ctx, runs[0].ID); fault.KindOf(err) != fault.NotFound {
		t.Errorf("the run that went on: %v", err)
	}
	_, err = back.Catalog.WorkflowRun(ctx, runs[1].ID)
	s.ok(err)
}

func TestWorkFilesAreThereOrTheirRowsAreGone(t *testing.T) {
	s, ctx := openSite(t, newDir(t)), t.Context()
	s.commit("shop", "committed")
	s.ok(os.MkdirAll(s.Dir.Parts(), 0o700))
	for i, name := range []string{"whole", "lacking", "committed"} {
		s.ok(s.Catalog.CreateBulkImport(ctx, catalog.BulkImport{Name: name, Database: "shop", LoadID: name, CommitJobID: 1, CreatedAt: noon}))
		s.ok(s.Catalog.SaveBulkPart(ctx, catalog.BulkPart{ImportID: int64(i + 1), File: strings.ToUpper(name), UploadedAt: noon}))
	}
	s.ok(os.WriteFile(filepath.Join(s.Dir.Parts(), "WHOLE"), []byte("rows"), 0o600))
	for _, id := range []string{"USED", "SPARE", "GONE"} {
		s.ok(s.Catalog.CreateUpload(ctx, catalog.Upload{ID: id, OwnerID: catalog.OwnerUserID, CreatedAt: noon}))
		s.ok(os.WriteFile(filepath.Join(s.Dir.Uploads(), id), nil, 0o600))
	}
	s.ok(os.Remove(filepath.Join(s.Dir.Uploads(), "GONE")))
	s.ok(s.Catalog.CreateSource(ctx, &catalog.Source{
		Name: "files", Config: []byte(`["USED", "GONE"]`), OwnerID: catalog.OwnerUserID, SavedBy: access.Owner.Principal, CreatedAt: noon, UpdatedAt: noon,
	}))

	back, result := restored(t, s.archive(0, func() { s.ok(os.RemoveAll(s.Dir.Parts())) }))
	sessions, err := back.Catalog.BulkImports(ctx)
	if len(sessions) != 2 || sessions[0].Name != "whole" || fmt.Sprint(result.Dropped) != "[lacking]" || missing(back.Dir.Parts(), "WHOLE") {
		t.Errorf("sessions = %v, dropped = %v, %v", sessions, result.Dropped, err)
	}
	uploads, err := back.Catalog.Uploads(ctx)
	if len(uploads) != 1 || missing(back.Dir.Uploads(), "USED") || !missing(back.Dir.Uploads(), "SPARE") {
		t.Errorf("uploads = %v, %v", uploads, err)
	}
}

func TestADatabaseThatCannotBeOpenedFailsTheBackup(t *testing.T) {
	s := openSite(t, newDir(t))
	s.ok(os.WriteFile(filepath.Join(s.Dir.Databases(), "shop.sqlite"), []byte("not a database"), 0o600))
	if err := s.Stream(t.Context(), access.Owner, false, io.Discard); err == nil || !strings.Contains(err.Error(), "cannot be opened") {
		t.Errorf("err = %v", err)
	}
}
