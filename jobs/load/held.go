package load

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/warehouse"
)

// latest is the last that a table knows of one name: the content that it loaded,
// which may be zero, and the version that it saw, which may be that content.
type latest struct{ content, seen warehouse.LoadedFile }

func latestByName(held []warehouse.LoadedFile) map[string]latest {
	byName := map[string]latest{}
	for _, file := range held {
		if file.SetAside {
			byName[file.Name] = latest{byName[file.Name].content, file}
		} else {
			byName[file.Name] = latest{file, file}
		}
	}
	return byName
}

// Known returns connectors.Run's Known for a table's files. A file that was set
// aside is fetched again once the output would take it.
func Known(held []warehouse.LoadedFile, output Output) func(name, version string) bool {
	byName := latestByName(held)
	return func(name, version string) bool {
		seen := byName[name].seen
		return version != "" && seen.Version == version && (!seen.SetAside || appendsOnce(output))
	}
}

func appendsOnce(output Output) bool { return output.mode() == record.Append && !output.Force }

// intake decides which of a request's files are loaded, by their content.
type intake struct {
	files []format.File
	// described[i] describes files[i]; its Hash is zero until it is needed.
	described []warehouse.LoadedFile
	// noted has the files that are recorded without being loaded.
	noted []warehouse.LoadedFile

	request Request
	byName  map[string]latest
	byHash  map[warehouse.Identity]warehouse.LoadedFile
	// heldVersions tells a file that has moved, which keeps its version, from a new one with the same content.
	heldVersions map[string]bool
	// sizes counts files, since only one of the same size as another has to be hashed.
	sizes                      map[int64]int
	unchanged, changed, copies []string
}

// newIntake refuses, or passes over, the files whose rows would be doubled.
func newIntake(ctx context.Context, request Request, held []warehouse.LoadedFile, observer logger) (*intake, error) {
	in := &intake{request: request, byHash: map[warehouse.Identity]warehouse.LoadedFile{}, sizes: map[int64]int{}, heldVersions: map[string]bool{}}
	admit := in.admitOnce
	if request.SkipHeld {
		admit, in.byName = in.admitNew, latestByName(held)
	} else if request.Output.mode() != record.Append {
		held = nil
	}
	for _, file := range held {
		if file.SetAside {
			continue
		}
		in.sizes[file.Size]++
		in.heldVersions[file.Version] = file.Version != ""
		// Later entries with this content may only note a new name or version.
		in.byHash[file.Hash] = cmp.Or(in.byHash[file.Hash], file)
	}
	for _, file := range request.Files {
		in.sizes[file.Size]++
	}
	for _, file := range request.Files {
		if err := admit(ctx, file); err != nil {
			return nil, err
		}
	}
	in.tell(observer)
	in.byName, in.byHash, in.heldVersions = nil, nil, nil // large for many files, and of no more use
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
		return doubling(file, earlier, in.request.Table)
	}
	in.take(file, described)
	return nil
}

// admitNew passes over a file that has not changed or has only moved, and sets
// aside one that cannot be appended without doubling rows.
func (in *intake) admitNew(ctx context.Context, file format.File) error {
	described, err := describe(ctx, file, in.sizes[file.Size] > 1)
	if err != nil {
		return err
	}
	earlier, known := in.byName[file.Name]
	twin, copied := in.byHash[described.Hash]
	switch guarded := appendsOnce(in.request.Output); {
	case copied && earlier.content.Hash == described.Hash, copied && !known && in.heldVersions[file.Version]:
		in.unchanged = append(in.unchanged, file.Name)
	case guarded && copied && earlier.content.Name == "" && hasRows(file, in.request.Parser):
		in.copies, described.SetAside = append(in.copies, fmt.Sprintf("%s (as %s)", file.Name, twin.Name)), true
	case guarded && known && (!wasRowless(ctx, file, earlier.content, in.request.Parser) || copied && hasRows(file, in.request.Parser)):
		in.changed, described.SetAside = append(in.changed, file.Name), true
	default:
		if !guarded && earlier.content.Name != "" {
			in.changed = append(in.changed, file.Name)
		}
		in.take(file, described)
		return nil
	}
	if file.Version != "" {
		in.noted = append(in.noted, described)
	}
	return nil
}

func (in *intake) take(file format.File, described warehouse.LoadedFile) {
	in.files, in.described = append(in.files, file), append(in.described, described)
	if _, doubled := in.byHash[described.Hash]; !doubled && described.Hash != (warehouse.Identity{}) {
		in.byHash[described.Hash] = described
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

// wasRowless reports whether a file has only grown from an earlier content
// without rows, as one does that was first seen just after it was created.
func wasRowless(ctx context.Context, file format.File, earlier warehouse.LoadedFile, settings format.Settings) bool {
	start := format.File{Name: file.Name, Size: earlier.Size, Open: func() (format.Content, error) {
		content, err := file.Open()
		return struct {
			*io.SectionReader
			io.Closer
		}{io.NewSectionReader(content, 0, earlier.Size), content}, err
	}}
	if hasRows(start, settings) {
		return false
	}
	described, err := describe(ctx, start, true)
	return err == nil && described.Hash == earlier.Hash
}

func describe(ctx context.Context, file format.File, hashed bool) (warehouse.LoadedFile, error) {
	described := warehouse.LoadedFile{Name: file.Name, Size: file.Size, Version: file.Version}
	if !hashed {
		return described, nil
	}
	err := hashFile(ctx, file, &described)
	return described, err
}

func doubling(file format.File, earlier warehouse.LoadedFile, table string) error {
	cause := fmt.Sprintf("%s has the same content as %s in this load", file.Name, earlier.Name)
	redo := ""
	if !earlier.At.IsZero() {
		cause = fmt.Sprintf("Table %s already holds the rows of %s: job %d loaded the same content from %s at %s UTC",
			table, file.Name, earlier.JobID, earlier.Name, earlier.At.UTC().Format(time.DateTime))
		redo = fmt.Sprintf(" To load it with other settings, first take that load back: `sluice job:undo %d`.", earlier.JobID)
	}
	return fault.New(fault.Unconfirmed, "%s. Nothing was loaded.%s To have these rows twice, use --force (out.force: true)", cause, redo).
		WithRemedy(fault.Remedy{Label: "Load it anyway", Key: "out.force", Value: "true", Once: true})
}

// hasRows is false only for a file that can be read and has nothing to double.
func hasRows(file format.File, settings format.Settings) bool {
	if file.Size == 0 {
		return false
	}
	reader, err := format.Open(file, settings)
	if err != nil {
		return true
	}
	defer reader.Close()
	var b record.Batch
	for b.Len()+len(b.Rejects) == 0 {
		if err := reader.Read(&b); err != nil {
			return err != io.EOF //nolint:errorlint // Read returns it bare
		}
	}
	return true
}

// hashRest hashes the files that newIntake had no need to.
func (in *intake) hashRest(ctx context.Context) error {
	for i, file := range in.files {
		if in.described[i].Hash == (warehouse.Identity{}) {
			if err := hashFile(ctx, file, &in.described[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func hashFile(ctx context.Context, file format.File, loaded *warehouse.LoadedFile) error {
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	defer content.Close()
	hash, buffer := xxh3.New(), make([]byte, min(file.Size+1, 256<<10))
	for n := int64(1); n > 0 && ctx.Err() == nil; {
		if n, err = io.CopyBuffer(hash, io.LimitReader(content, 16<<20), buffer); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	loaded.Hash = hash.Sum128().Bytes()
	return ctx.Err()
}

// loaded returns the files to record. A replacing load makes the table forget
// its files, which an incremental source must not then take for new.
func (in *intake) loaded(request Request, held []warehouse.LoadedFile) []warehouse.LoadedFile {
	var kept []warehouse.LoadedFile
	if request.SkipHeld && request.Output.mode().Replaces() {
		for _, last := range latestByName(held) {
			kept = append(kept, last.content, last.seen)
		}
		kept = slices.DeleteFunc(slices.Compact(kept), func(file warehouse.LoadedFile) bool { return file.Name == "" })
	}
	return slices.Concat(kept, in.described, in.noted)
}
