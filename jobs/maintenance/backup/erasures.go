package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/secret"
	"sluice/jobs/table/erase"
)

// eraseAgain keeps a backup from bringing back the people who were erased after it was made.
func (r *restoration) eraseAgain(ctx context.Context) (err error) {
	// A damaged catalog is the usual reason for a restore, so it must not stop one.
	carried, lost := r.presentErasures(ctx)
	r.ErasuresLost = lost
	erasures := &erase.Service{
		Catalog: r.catalog, Storage: r.storage, Box: r.box, Dir: r.staged, Clock: clockwork.NewFakeClockAt(r.Now),
		ForgetProfiles: func(string) {},
	}
	r.Erased, err = erasures.Reapply(ctx, carried)
	return err
}

// presentErasures returns the directory's requests, sealed with the key that it will have after the restore.
func (r *restoration) presentErasures(ctx context.Context) ([]catalog.Erasure, error) {
	if _, err := os.Stat(r.Dir.Catalog()); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	erasures, err := catalog.ErasuresIn(ctx, r.Dir.Catalog())
	if err != nil || len(erasures) == 0 {
		return nil, err
	}
	present, err := secret.Load(r.Dir.SecretKey(), r.SecretKey)
	if err != nil {
		return nil, err
	}
	reseal := present.ResealFor(r.box)
	for i, erasure := range erasures {
		if sealed := reseal(erasure.Secrets); sealed != nil {
			erasures[i].Secrets = sealed
		}
	}
	return erasures, nil
}
