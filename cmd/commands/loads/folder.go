package loads

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sluice/cmd/cli"
	"sluice/connectors/fileset"
)

// expandFolders replaces each folder by the files in it and below it, in the order of their names.
func expandFolders(names []string) ([]string, error) {
	var files []string
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			files = append(files, name)
			continue
		}
		found, err := filesIn(name)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("the folder %s has no files, or only hidden ones", name)
		}
		files = append(files, found...)
	}
	return files, nil
}

func filesIn(folder string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("cannot read the folder %s: %w", folder, err)
		}
		name := filepath.Join(folder, path)
		hidden := path != "." && fileset.IsHidden(entry.Name())
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case isDocumentation(entry.Name()):
			cli.Notef("Left out %s, which is not data.", name)
		default:
			files = append(files, name)
		}
		return nil
	})
	return files, err
}

func isDocumentation(name string) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".md"), ".txt")
	return stem == "readme" || stem == "license"
}
