package bulk

import (
	"context"
	"io"
	"os"
	"strings"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/jobs/bulk/prepare"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

// preparedPartBytes is large, since these parts never cross a network.
const preparedPartBytes = 256 << 20

// AddFiles adds files to a session as parts. One that is not a part yet is made into
// parts first, which replace those of an earlier file of its name. The notes say how each was read.
func (s *Service) AddFiles(ctx context.Context, actor access.Actor, name string, files []format.File) (notes []fault.Note, err error) {
	session, err := s.find(ctx, actor, access.Write, name)
	if err != nil {
		return nil, err
	}
	if err := session.RequireOpen(); err != nil {
		return nil, err
	}
	parts, unprepared, err := sortFiles(files)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(s.Dir.Temp(), "prepare")
	if err != nil {
		return nil, notStored(err)
	}
	defer os.RemoveAll(folder)
	options := prepare.Options{Folder: folder, Temporary: true, PartBytes: preparedPartBytes, Start: s.Clock.Now()}
	results, err := prepare.Files(ctx, unprepared, options)
	if err != nil {
		return nil, err
	}

	for _, result := range results {
		if err := s.deletePartsOf(ctx, actor, session, result); err != nil {
			return nil, err
		}
		notes = append(notes, result.Notes...)
		for _, path := range result.Parts {
			parts = append(parts, spool.LocalFile(path, path, -1))
		}
	}
	for _, part := range parts {
		if err := s.addPart(ctx, actor, name, part); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

func sortFiles(files []format.File) (parts, unprepared []format.File, err error) {
	if len(files) == 0 {
		return nil, nil, fault.New(fault.Invalid, "add at least one file")
	}
	seen := map[string]bool{}
	for _, file := range files {
		if seen[prepare.PartName(file.Name)] {
			return nil, nil, fault.New(fault.Invalid, "two files are named %s; remove or rename one", file.Name)
		}
		seen[prepare.PartName(file.Name)] = true
		if strings.HasSuffix(file.Name, prepare.Ending) {
			parts = append(parts, file)
		} else {
			unprepared = append(unprepared, file)
		}
	}
	return parts, unprepared, nil
}

// deletePartsOf keeps a file that now makes fewer parts from leaving the rest of its old rows behind.
func (s *Service) deletePartsOf(ctx context.Context, actor access.Actor, session Session, file prepare.Result) error {
	parts, err := s.parts(ctx, session)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if !file.Owns(part.Name) {
			continue
		}
		if err := s.DeletePart(ctx, actor, session.Name, part.Name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) addPart(ctx context.Context, actor access.Actor, name string, part format.File) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	whole := io.NewSectionReader(content, 0, spool.MaxUploadBytes)
	return s.Upload(ctx, actor, name, prepare.PartName(part.Name), Body{Reader: whole, Size: part.Size})
}
