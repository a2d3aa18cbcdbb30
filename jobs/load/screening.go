package load

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
)

// screening judges each file of a request by its content, against the files that
// the table holds and those before it in the request.
type screening struct {
	request Request
	// byHash has the first file with each content.
	byHash map[contentKey]*storage.LoadedFile
	// byName is filled only for an incremental source.
	byName map[string]latest
	// heldVersions tells a file that has moved, which keeps its version, from a new one with the same content.
	heldVersions map[string]bool
	// heldSizes is in ascending order.
	heldSizes []int64
	// sizeCounts counts the files of each size. A file whose size is its own has no twin, and need not be hashed yet.
	sizeCounts map[int64]int

	// loadedLines is as in Request.
	loadedLines map[string]int64

	// These name the files that the log tells of.
	unchanged, changed, copies []string
}

// contentKey is what gives a file its rows: its bytes, and the folders of its path that become columns.
type contentKey struct {
	hash       storage.Identity
	partitions string
}

func (s *screening) keyOf(name string, hash storage.Identity) contentKey {
	return contentKey{hash, strings.Join(s.request.Parser.Partitions(name), "/")}
}

func newScreening(request Request, held []storage.LoadedFile) *screening {
	s := &screening{
		request:      request,
		byHash:       map[contentKey]*storage.LoadedFile{},
		heldVersions: map[string]bool{},
		sizeCounts:   map[int64]int{},
		loadedLines:  map[string]int64{},
	}
	if request.SkipHeld {
		s.byName = latestByName(held)
	}
	// In the other modes, a file that the table holds can be loaded again without doubling rows.
	if request.SkipHeld || request.Output.mode() == record.Append {
		for i := range held {
			s.hold(&held[i])
		}
	}
	s.heldSizes = slices.Sorted(maps.Keys(s.sizeCounts))
	for _, file := range request.Files {
		s.sizeCounts[file.Size]++
	}
	return s
}

func (s *screening) hold(file *storage.LoadedFile) {
	if file.SetAside {
		return
	}
	s.sizeCounts[file.Size]++
	if file.Version != "" {
		s.heldVersions[file.Version] = true
	}
	s.remember(file)
}

// remember keeps the first file with a content, which is the one that brought its rows.
func (s *screening) remember(file *storage.LoadedFile) {
	if file.Hash != (storage.Identity{}) && s.byHash[s.keyOf(file.Name, file.Hash)] == nil {
		s.byHash[s.keyOf(file.Name, file.Hash)] = file
	}
}

// screen describes a file and reports whether the load takes it.
func (s *screening) screen(ctx context.Context, file format.File) (described storage.LoadedFile, take bool, err error) {
	if s.request.SkipHeld {
		return s.screenIncremental(ctx, file)
	}
	output := s.request.Output
	mayDouble := !output.Force && output.mode() != record.Merge && !s.request.skipsHeldRowsOfFiles()
	described, err = describe(ctx, file, mayDouble && s.sizeCounts[file.Size] > 1)
	if err != nil {
		return described, false, err
	}
	twin := s.byHash[s.keyOf(file.Name, described.Hash)]
	if twin != nil && hasRows(file, s.request.Parser) {
		return described, false, doubling(file, *twin, s.request.Table)
	}
	// Snapshots that someone chose to append may each start as the last did.
	if !mayDouble || output.Mode == record.Append {
		return described, true, nil
	}
	start, _, err := s.grownFrom(ctx, file)
	if start == nil {
		return described, true, err
	}
	risk := newRisk(HeldFile, Ask, "%s starts with all the rows of %s, which job %d loaded into %s, so those would be there twice",
		file.Name, start.Name, start.JobID, s.request.Table)
	return described, false, risk.withRemedy(skipHeldRows, undoFirst(start.JobID), mergeOnAKey, LoadAnyway)
}

// screenIncremental passes over a file that has not changed or has only moved, and
// sets aside one that cannot be appended without doubling rows.
func (s *screening) screenIncremental(ctx context.Context, file format.File) (described storage.LoadedFile, take bool, err error) {
	described, err = describe(ctx, file, s.sizeCounts[file.Size] > 1)
	if err != nil {
		return described, false, err
	}
	if s.isUnchanged(file, described) {
		s.unchanged = append(s.unchanged, file.Name)
		return described, false, nil
	}
	if !appendsOnce(s.request.Output) {
		s.noteChange(ctx, file)
		return described, true, nil
	}
	described.SetAside, err = s.wouldDouble(ctx, file, &described)
	return described, !described.SetAside, err
}

// noteChange has a merge take only the new rows of a file that has grown, since its old ones would overwrite those of later files.
func (s *screening) noteChange(ctx context.Context, file format.File) {
	earlier := s.byName[file.Name].content
	if earlier == nil {
		return
	}
	if s.request.Output.mode() == record.Merge {
		if line, grown := loadedLines(ctx, file, *earlier, s.request.Parser); grown {
			s.loadedLines[file.Name] = line
			return
		}
	}
	s.changed = append(s.changed, file.Name)
}

// isUnchanged reports whether the table loaded this very file, under this name or before it moved.
func (s *screening) isUnchanged(file format.File, described storage.LoadedFile) bool {
	if s.byHash[s.keyOf(file.Name, described.Hash)] == nil {
		return false
	}
	last, nameIsKnown := s.byName[file.Name]
	if !nameIsKnown {
		return s.heldVersions[file.Version]
	}
	return last.content != nil && last.content.Hash == described.Hash
}

// wouldDouble reports whether appending the file would add rows that the table has, and notes why.
// Of a file that has only grown, it notes which rows those are.
func (s *screening) wouldDouble(ctx context.Context, file format.File, described *storage.LoadedFile) (bool, error) {
	if twin := s.byHash[s.keyOf(file.Name, described.Hash)]; twin != nil && hasRows(file, s.request.Parser) {
		s.copies = append(s.copies, fmt.Sprintf("%s (as %s)", file.Name, twin.Name))
		return true, nil
	}
	start, hasMore, err := s.grownFrom(ctx, file)
	if err != nil {
		return false, err
	}
	last, nameIsKnown := s.byName[file.Name]
	// A start that is longer than the file's own has been loaded under another name.
	if start != nil && last.content != nil && start.Size == last.content.Size {
		if line, grown := loadedLines(ctx, file, *last.content, s.request.Parser); grown {
			s.loadedLines[file.Name] = line
			return false, nil
		}
	}
	switch {
	case start != nil && !hasMore:
		// It is recorded by what it decompresses to, so that it stays known as a copy.
		described.Hash = start.Hash
		s.copies = append(s.copies, fmt.Sprintf("%s (as %s)", file.Name, start.Name))
	// A file that had no rows when it was loaded is as good as new.
	case nameIsKnown && (last.content == nil || !wasRowless(ctx, file, *last.content, s.request.Parser)):
		s.changed = append(s.changed, file.Name)
	case start != nil:
		s.changed = append(s.changed, fmt.Sprintf("%s (once %s)", file.Name, start.Name))
	default:
		return false, nil
	}
	return true, nil
}

// takeChanges are the ways to load a file that has changed.
var takeChanges = []fault.Remedy{
	fault.Set("Take the changes by merging on a key", "out.mode", string(record.Merge)).And("out.merge_keys", ""),
	skipHeldRows,
	fault.Set("Append every changed or grown file in full", "out.force", "true"),
}

// changeRisk asks before an append goes on without the rows of the files that it has set aside as changed.
func (s *screening) changeRisk() *Risk {
	if len(s.changed) == 0 || !appendsOnce(s.request.Output) || s.request.Output.SkipChangedFiles {
		return nil
	}
	risk := newRisk(HeldFile, Ask, "Changed since it was loaded, other than by whole lines at its end under the same name, "+
		"so its new rows cannot be told from those in %s: %s", s.request.Table, list(s.changed))
	return risk.withRemedy(takeChanges...).withRemedy(fault.Set("Leave changed files out", "out.skip_changed_files", "true"))
}

// tell logs the files that were passed over or set aside, or that have changed.
func (s *screening) tell(log logger) {
	if len(s.unchanged) > 0 {
		log.Logf("Passed over %s whose content is already loaded: %s.", count(int64(len(s.unchanged)), "file"), list(s.unchanged))
	}
	if grown := slices.Sorted(maps.Keys(s.loadedLines)); len(grown) > 0 {
		log.Logf("Grown since it was loaded, so only its new rows are loaded: %s.", list(grown))
	}
	if len(s.copies) > 0 {
		log.Flag(fault.Notef("Not loaded, since the same content is loaded under another name: %s.", list(s.copies)).
			WithRemedy(fault.Set("Have these rows twice", "out.force", "true")))
	}
	if len(s.changed) == 0 {
		return
	}
	switch {
	case appendsOnce(s.request.Output):
		log.Flag(fault.Notef("Changed since it was loaded, and not loaded again, which would double its rows: %s.", list(s.changed)).WithRemedy(takeChanges...))
	case s.request.Output.mode() == record.Append && !s.request.Output.SkipHeldRows:
		log.Flagf("Changed since it was loaded, and appended again in full, since the load is forced: %s.", list(s.changed))
	default:
		log.Logf("Changed since it was loaded, and loaded again: %s.", list(s.changed))
	}
}

// doubling is the risk of a file with the same content as an earlier one.
func doubling(file format.File, earlier storage.LoadedFile, table string) *Risk {
	if earlier.At.IsZero() {
		return newRisk(HeldFile, Ask, "%s has the same content as %s in this load", file.Name, earlier.Name).withRemedy(LoadAnyway)
	}
	remedies := []fault.Remedy{LoadAnyway}
	if file.Version != "" {
		remedies = append(remedies, fault.Set("Load only the new files", "in.incremental", "true"))
	}
	remedies = append(remedies, undoFirst(earlier.JobID))
	return newRisk(HeldFile, Ask, "Table %s already holds the rows of %s: job %d loaded the same content from %s at %s UTC",
		table, file.Name, earlier.JobID, earlier.Name, earlier.At.UTC().Format(time.DateTime)).withRemedy(remedies...)
}
