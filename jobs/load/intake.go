package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
)

// intake decides which of a request's files are loaded, by their content.
type intake struct {
	files []format.File
	// described[i] describes files[i]; its Hash is zero until it is needed.
	described []storage.LoadedFile
	// noted has the files that are recorded without being loaded.
	noted []storage.LoadedFile
	// kept has the files that a replacing load would make the table forget, and an incremental source then take for new.
	kept []storage.LoadedFile

	request Request
	byName  map[string]latest
	byHash  map[storage.Identity]*storage.LoadedFile
	// heldVersions tells a file that has moved, which keeps its version, from a new one with the same content.
	heldVersions map[string]bool
	// heldSizes ascends.
	heldSizes []int64
	// sizes counts files, since only one of the same size as another has to be hashed.
	sizes                      map[int64]int
	unchanged, changed, copies []string
}

// newIntake refuses, or passes over, the files whose rows would be doubled.
func newIntake(ctx context.Context, request Request, held []storage.LoadedFile, observer logger) (*intake, error) {
	in := &intake{
		// It never moves, so byHash can point into it.
		described: make([]storage.LoadedFile, 0, len(request.Files)),
		request:   request, byHash: map[storage.Identity]*storage.LoadedFile{}, sizes: map[int64]int{}, heldVersions: map[string]bool{},
	}
	admit, mode := in.admitOnce, request.Output.mode()
	if request.SkipHeld {
		admit, in.byName = in.admitNew, latestByName(held)
		if mode.Replaces() {
			in.kept = current(held)
		}
	} else if mode != record.Append {
		held = nil
	}
	for i, file := range held {
		if file.SetAside {
			continue
		}
		in.sizes[file.Size]++
		in.heldVersions[file.Version] = file.Version != ""
		// Later entries with this content may only note a new name or version.
		in.byHash[file.Hash] = cmp.Or(in.byHash[file.Hash], &held[i])
	}
	in.heldSizes = slices.Sorted(maps.Keys(in.sizes))
	for _, file := range request.Files {
		in.sizes[file.Size]++
	}
	for i, file := range request.Files {
		if err := admit(ctx, file); err != nil {
			return nil, err
		}
		if len(in.described) == i+1 {
			in.files = request.Files[: i+1 : i+1] // shared for as long as all are taken
		} else if len(in.described) > len(in.files) {
			in.files = append(in.files, file)
		}
	}
	in.tell(observer)
	// These are large for many files, and of no more use.
	in.byName, in.byHash, in.heldVersions, in.heldSizes, in.request.Files = nil, nil, nil, nil, nil
	if len(in.files) == 0 {
		in.kept = nil // nothing is replaced
	}
	return in, nil
}

// admitOnce fails the load of a file whose content is loaded already.
func (in *intake) admitOnce(ctx context.Context, file format.File) error {
	output := in.request.Output
	guarded := !output.Force && output.mode() != record.Merge
	described, err := describe(ctx, file, guarded && in.sizes[file.Size] > 1)
	if err != nil {
		return err
	}
	if earlier, doubled := in.byHash[described.Hash]; doubled && hasRows(file, in.request.Parser) {
		return doubling(file, *earlier, in.request.Table)
	}
	in.take(described)
	return nil
}

// admitNew passes over a file that has not changed or has only moved, and sets
// aside one that cannot be appended without doubling rows.
func (in *intake) admitNew(ctx context.Context, file format.File) error {
	described, err := describe(ctx, file, in.sizes[file.Size] > 1)
	if err != nil {
		return err
	}
	last, known := in.byName[file.Name]
	earlier := cmp.Or(last.content, &storage.LoadedFile{})
	twin, copied := in.byHash[described.Hash]
	switch guarded := appendsOnce(in.request.Output); {
	case copied && earlier.Hash == described.Hash, copied && !known && in.heldVersions[file.Version]:
		in.unchanged = append(in.unchanged, file.Name)
	case guarded && copied && earlier.Name == "" && hasRows(file, in.request.Parser):
		in.copies, described.SetAside = append(in.copies, fmt.Sprintf("%s (as %s)", file.Name, twin.Name)), true
	case guarded && known && (!wasRowless(ctx, file, *earlier, in.request.Parser) || copied && hasRows(file, in.request.Parser)):
		in.changed, described.SetAside = append(in.changed, file.Name), true
	case guarded:
		start, err := in.grownFrom(ctx, file)
		if start == nil {
			in.take(described)
			return err
		}
		in.changed, described.SetAside = append(in.changed, fmt.Sprintf("%s (once %s)", file.Name, start.Name)), true
	default:
		if earlier.Name != "" {
			in.changed = append(in.changed, file.Name)
		}
		in.take(described)
		return nil
	}
	if file.Version != "" {
		in.noted = append(in.noted, described)
	}
	return nil
}

func (in *intake) take(described storage.LoadedFile) {
	in.described = append(in.described, described)
	if _, doubled := in.byHash[described.Hash]; !doubled && described.Hash != (storage.Identity{}) {
		in.byHash[described.Hash] = &in.described[len(in.described)-1]
	}
}

func (in *intake) tell(observer logger) {
	if len(in.unchanged) > 0 {
		observer.Logf("Passed over %s whose content is already loaded: %s.", count(int64(len(in.unchanged)), "file"), list(in.unchanged))
	}
	if len(in.copies) > 0 {
		observer.Flagf("Not loaded, since the same content is loaded under another name: %s. To have these rows twice, set out.force: true.", list(in.copies))
	}
	switch {
	case len(in.changed) == 0:
	case appendsOnce(in.request.Output):
		observer.Flagf("Changed since it was loaded, and not loaded again, which would double its rows: %s. "+
			"To take the changes, merge on a key, or append all of it with out.force: true.", list(in.changed))
	case in.request.Output.mode() == record.Append:
		observer.Flagf("Changed since it was loaded, and appended again in full, as out.force asks: %s.", list(in.changed))
	default:
		observer.Logf("Changed since it was loaded, and loaded again: %s.", list(in.changed))
	}
}

func doubling(file format.File, earlier storage.LoadedFile, table string) error {
	cause := fmt.Sprintf("%s has the same content as %s in this load", file.Name, earlier.Name)
	redo := ""
	if !earlier.At.IsZero() {
		cause = fmt.Sprintf("Table %s already holds the rows of %s: job %d loaded the same content from %s at %s UTC",
			table, file.Name, earlier.JobID, earlier.Name, earlier.At.UTC().Format(time.DateTime))
		redo = fmt.Sprintf(" To load it with other settings, first take that load back: `sluice job:undo %d`.", earlier.JobID)
		if file.Version != "" {
			redo = " To load only the new files, set incremental: true." + redo
		}
	}
	return fault.New(fault.Unconfirmed, "%s. Nothing was loaded.%s To have these rows twice, use --force (out.force: true)", cause, redo).
		WithRemedy(fault.Set("Load it anyway", "out.force", "true").ForOneRun())
}

// hashRest hashes the files that newIntake had no need to.
func (in *intake) hashRest(ctx context.Context) error {
	for i, file := range in.files {
		if in.described[i].Hash == (storage.Identity{}) {
			if err := hashFile(ctx, file, &in.described[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// loaded returns the files to record.
func (in *intake) loaded() []storage.LoadedFile {
	if len(in.kept) > 0 {
		return slices.Concat(in.kept, in.described, in.noted)
	}
	return append(in.described, in.noted...)
}
