package load

import (
	"context"
	"slices"

	"sluice/connectors/format"
	"sluice/db/storage"
)

// intake is the files that a load reads, and what the table is to record of them.
type intake struct {
	files []format.File
	// described[i] describes files[i]. Its Hash is zero until hashRest, unless screening needed it.
	described []storage.LoadedFile
	// passedOver has the files that are recorded without being loaded, so that they are not fetched again.
	passedOver []storage.LoadedFile
	// kept has the files of earlier loads. A replacing load records them again, or
	// else an incremental source would take them for new.
	kept []storage.LoadedFile
	// loadedLines is as in Request.
	loadedLines map[string]int64
}

// newIntake compares a request's files with those that the table holds, so that no
// rows are doubled. An incremental source passes over what the table has. Any other load
// fails with a *Risk, as does an incremental append that cannot tell which rows of a file are new.
func newIntake(ctx context.Context, request Request, held []storage.LoadedFile, log logger) (*intake, error) {
	s := newScreening(request, held)
	in := &intake{described: make([]storage.LoadedFile, 0, len(request.Files))}
	taken := make([]bool, len(request.Files))
	for i, file := range request.Files {
		described, take, err := s.screen(ctx, file)
		if err != nil {
			return nil, err
		}
		switch {
		case take:
			taken[i] = true
			// The slice has room for every file, so the pointer stays valid.
			in.described = append(in.described, described)
			s.remember(&in.described[len(in.described)-1])
		case file.Version != "":
			in.passedOver = append(in.passedOver, described)
		}
	}
	if risk := s.changeRisk(); risk != nil {
		return nil, risk
	}
	s.tell(log)

	in.files, in.loadedLines = takenFiles(request.Files, taken), s.loadedLines
	if request.SkipHeld && request.Output.mode().Replaces() && len(in.files) > 0 {
		in.kept = current(held)
	}
	return in, nil
}

// takenFiles makes no copy when all are taken, since there may be millions.
func takenFiles(files []format.File, taken []bool) []format.File {
	if !slices.Contains(taken, false) {
		return files
	}
	var some []format.File
	for i, file := range files {
		if taken[i] {
			some = append(some, file)
		}
	}
	return some
}

// hashRest hashes the files that screening had no need to.
func (in *intake) hashRest(ctx context.Context) error {
	for i, file := range in.files {
		if in.described[i].Hash != (storage.Identity{}) {
			continue
		}
		if err := hashFile(ctx, file, &in.described[i]); err != nil {
			return err
		}
	}
	return nil
}

// loaded returns the files to record.
func (in *intake) loaded() []storage.LoadedFile {
	if len(in.kept) > 0 {
		return slices.Concat(in.kept, in.described, in.passedOver)
	}
	return append(in.described, in.passedOver...)
}
