package load

import (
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

// intake decides which of a request's files are loaded, by their content.
type intake struct {
	files []format.File
	// described[i] describes files[i]; its Hash is zero until it is needed.
	described []warehouse.LoadedFile
}

// newIntake refuses, or passes over, the files whose rows would be doubled.
// Only a file of the same size as another has to be hashed for that.
func newIntake(ctx context.Context, request Request, held []warehouse.LoadedFile, observer Observer) (*intake, error) {
	mode := request.Output.mode()
	if mode != record.Append && !request.SkipHeld {
		held = nil
	}
	guarded := request.SkipHeld || !request.Output.Force && mode != record.Merge
	sizes, names, byHash := map[int64]int{}, nameSet{}, map[warehouse.Identity]warehouse.LoadedFile{}
	for _, file := range held {
		sizes[file.Size]++
		names[file.Name], byHash[file.Hash] = true, file
	}
	for _, file := range request.Files {
		sizes[file.Size]++
	}
	in := &intake{}
	var passed []string
	for _, file := range request.Files {
		loaded := warehouse.LoadedFile{Name: file.Name, Size: file.Size}
		if guarded && sizes[file.Size] > 1 {
			if err := hashFile(ctx, file, &loaded); err != nil {
				return nil, err
			}
			earlier, doubled := byHash[loaded.Hash]
			switch {
			case !doubled:
				byHash[loaded.Hash] = loaded
			case request.SkipHeld:
				passed = append(passed, file.Name)
				continue
			case hasRows(file, request.Parser):
				return nil, doubling(file, earlier, request.Table)
			}
		}
		if request.SkipHeld && names[file.Name] {
			observer.Flagf("%s has changed since it was loaded, so all of it is loaded again.", file.Name)
		}
		in.files, in.described = append(in.files, file), append(in.described, loaded)
	}
	if len(passed) > 0 {
		observer.Logf("Passed over %s whose content is already loaded: %s.", count(int64(len(passed)), "file"), list(passed))
	}
	return in, nil
}

func doubling(file format.File, earlier warehouse.LoadedFile, table string) error {
	cause := fmt.Sprintf("%s has the same content as %s in this load", file.Name, earlier.Name)
	if !earlier.At.IsZero() {
		cause = fmt.Sprintf("Table %s already holds the rows of %s: job %d loaded the same content from %s at %s UTC",
			table, file.Name, earlier.JobID, earlier.Name, earlier.At.UTC().Format(time.DateTime))
	}
	return fault.New(fault.Unconfirmed, "%s. Nothing was loaded. To have these rows twice, use --force (out.force: true)", cause).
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
	if request.SkipHeld && request.Output.mode().Replaces() {
		return slices.Concat(held, in.described)
	}
	return in.described
}
