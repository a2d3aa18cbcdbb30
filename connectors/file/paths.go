package file

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/connectors/fileset"
	"sluice/connectors/format"
	"sluice/db/fault"
)

// exactly returns the files that some names stand for, each under the name that it was given.
func exactly(ctx context.Context, run *connectors.Run, names []string) (files []format.File, err error) {
	for _, name := range names {
		path, err := absolute(run, name)
		if err != nil {
			return nil, err
		}
		place, err := locate(run.Disk, path)
		if err != nil {
			return nil, err
		}
		info, err := place.Stat(path)
		if err != nil {
			return nil, err
		}
		if info.IsDir() {
			if files, err = place.appendFolder(ctx, run, files, name, path); err != nil {
				return nil, err
			}
			continue
		}
		entry, err := fileset.EntryOf(path, info)
		if err != nil {
			return nil, err
		}
		files = append(files, place.file(name, "", &entry))
	}
	return files, nil
}

// appendFolder adds the files in and below the folder at a path, which was given as name.
func (p *place) appendFolder(ctx context.Context, run *connectors.Run, files []format.File, name, path string) ([]format.File, error) {
	selection := fileset.Select(run, "")
	selection.Prefix = filepath.ToSlash(strings.TrimSuffix(path, separator) + separator)
	if err := selection.Walk(ctx, p); err != nil {
		return nil, err
	}
	entries, err := selection.Entries()
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	}
	before := len(files)
	files = slices.Grow(files, len(entries))
	for i, entry := range entries {
		shown := filepath.Join(name, strings.TrimPrefix(entry.Path, selection.Prefix))
		if IsDocumentation(filepath.Base(shown)) {
			run.Logf("Left out %s, which is not data.", shown)
			continue
		}
		files = append(files, p.file(shown, "", &entries[i]))
	}
	if len(files) == before {
		return nil, EmptyFolder(name)
	}
	return files, nil
}

// IsDocumentation reports the files that lie beside published data.
func IsDocumentation(name string) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".md"), ".txt")
	return stem == "readme" || stem == "license"
}

// EmptyFolder refuses a folder that was given for its files.
func EmptyFolder(name string) error {
	return fault.New(fault.NotFound, "the folder %s has no files, or only hidden ones", name)
}
