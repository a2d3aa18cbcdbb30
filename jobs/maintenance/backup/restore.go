package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/db/storage"
	"sluice/jobs/maintenance/secretkey"
)

// Restored is what came of a restore.
type Restored struct {
	Manifest
	// Aside is the folder with the data that was there before, if there was any.
	Aside string
	// Paused counts the schedules.
	Paused int
	// Unreadable names the things whose secrets the key does not open.
	Unreadable []secretkey.Group
	// Dropped names the bulk import sessions that lacked a part.
	Dropped []string
	// Erased counts the requests to erase a person that were carried out on the backup's data.
	Erased int
	// ErasuresLost says why the directory's own requests could not be read, if they could not.
	ErasuresLost error
}

// Target is a data directory to restore into.
type Target struct {
	Dir  datadir.Dir
	Lock *datadir.Lock
	// SecretKey is set if it is used in place of the key file.
	SecretKey string
	Now       time.Time
}

// Restore replaces a directory's data with a backup, once all of that has
// proved whole and has been opened.
func Restore(ctx context.Context, in io.Reader, to Target) (Restored, error) {
	r := &restoration{Target: to}
	var err error
	r.Aside, err = to.Lock.Replace(to.Now, func(staged datadir.Dir) (err error) {
		if r.Manifest, err = unpack(ctx, in, staged); err != nil {
			return err
		}
		r.staged = staged
		return r.settle(ctx)
	})
	return r.Restored, err
}

// restoration is an unpacked backup that is being made ready.
type restoration struct {
	Target
	Restored
	staged  datadir.Dir
	catalog *catalog.Catalog
	storage *storage.Storage
	box     *secret.Box
}

func (r *restoration) settle(ctx context.Context) (err error) {
	if r.catalog, err = catalog.Open(ctx, r.staged.Catalog()); err != nil {
		return fmt.Errorf("the backup, made by Sluice %s, cannot be used: %w", r.Version, err)
	}
	defer func() { err = errors.Join(err, r.catalog.Close()) }()
	if r.storage, err = storage.Open(r.staged.Databases(), r.Dir.Temp(), func() time.Time { return r.Now }); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.storage.Close()) }()
	for _, step := range []func(context.Context) error{r.openDatabases, r.halt, r.dropUploads, r.dropSessions, r.tryKey, r.eraseAgain} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) openDatabases(ctx context.Context) error {
	infos, err := r.storage.Databases(ctx)
	for _, info := range infos {
		if info.Problem != "" {
			return fault.New(fault.Invalid, "the backup, made by Sluice %s, cannot be used: %s", r.Version, info.Problem)
		}
	}
	return err
}

// halt leaves start-up to settle the unfinished jobs, except those that it might retry.
func (r *restoration) halt(ctx context.Context) (err error) {
	r.Paused, err = r.catalog.Halt(ctx)
	if err != nil {
		return err
	}
	unfinished, err := r.catalog.UnfinishedJobs(ctx)
	if err != nil {
		return err
	}
	for _, job := range unfinished {
		if !job.OutlastsAStop() {
			continue
		}
		loaded, err := r.committedAnywhere(ctx, job.LoadID)
		if err == nil && !loaded {
			err = r.catalog.Abandon(ctx, job, r.Now, "Sluice was restored from a backup that was made before this job had finished")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// committedAnywhere asks every ledger, since a job may write to another database than its own.
func (r *restoration) committedAnywhere(ctx context.Context, loadID string) (bool, error) {
	if loadID == "" {
		return false, nil
	}
	databases, err := r.storage.Databases(ctx)
	if err != nil {
		return false, err
	}
	for _, database := range databases {
		if database.Problem != "" {
			continue
		}
		_, committed, err := r.storage.Committed(ctx, database.Name, loadID)
		if committed || err != nil {
			return committed, err
		}
	}
	return false, nil
}

func (r *restoration) dropUploads(ctx context.Context) error {
	uploads, err := r.catalog.Uploads(ctx)
	for _, upload := range uploads {
		if missing(r.staged.Uploads(), upload.ID) {
			err = cmp.Or(err, r.catalog.DeleteUpload(ctx, upload.ID))
		}
	}
	return err
}

// dropSessions removes the bulk import sessions whose commit would lack rows.
func (r *restoration) dropSessions(ctx context.Context) error {
	sessions, err := r.catalog.BulkImports(ctx)
	if err != nil {
		return err
	}
	for _, session := range sessions {
		parts, err := r.catalog.BulkParts(ctx, session.ID)
		if err != nil {
			return err
		}
		_, loaded, err := r.storage.Committed(ctx, session.Database, session.LoadID)
		if err != nil {
			return err
		}
		whole := !slices.ContainsFunc(parts, func(part catalog.BulkPart) bool { return missing(r.staged.Parts(), part.File) })
		if whole || (loaded && session.CommitJobID != 0) {
			continue
		}
		if err := r.catalog.DeleteBulkImport(ctx, session.ID); err != nil {
			return err
		}
		if !loaded {
			r.Dropped = append(r.Dropped, session.Name)
		}
	}
	return nil
}

func missing(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err != nil
}

// tryKey keeps the directory's key if the backup has none, and finds what
// needs its secrets again. Authentications are marked, so that their list shows it.
func (r *restoration) tryKey(ctx context.Context) error {
	if !r.HasKey() {
		if key, err := os.ReadFile(r.Dir.SecretKey()); err == nil {
			if err := datadir.WriteFile(r.staged.SecretKey(), key); err != nil {
				return err
			}
		}
	}
	box, err := secret.Load(r.staged.SecretKey(), r.SecretKey)
	if err != nil {
		return err
	}
	if err := secretkey.Adopt(ctx, r.catalog, r.Dir, box); err != nil {
		return err
	}
	r.box = box
	r.Unreadable, err = secretkey.Unreadable(ctx, r.catalog, box)
	if err != nil {
		return err
	}
	all, err := r.catalog.Authentications(ctx)
	for _, saved := range all {
		if _, locked := box.Open(saved.Secrets); locked != nil {
			err = cmp.Or(err, r.catalog.RecordAuthenticationTest(ctx, saved.ID, r.Now, locked.Error()))
		}
	}
	return err
}
