package loads

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sluice/cmd/cli"
	"sluice/connectors/file"
	"sluice/connectors/fileset"
)

// gather is cli.Gather that also takes folders.
func gather(names []string) (all cli.Inputs, err error) {
	// A shell lists *.csv in byte order, which nobody has chosen.
	if slices.IsSorted(names) {
		fileset.Sort(names, func(name string) string { return name })
	}
	for _, name := range names {
		if isFolder(name) {
			all = append(all, cli.Input{Name: name, Path: name})
			continue
		}
		found, err := cli.Gather([]string{name})
		all = append(all, found...)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// expandFolders replaces each folder by the files in it and below it, for a server that cannot read them itself.
func expandFolders(inputs cli.Inputs) (files cli.Inputs, err error) {
	for _, in := range inputs {
		if !isFolder(in.Path) {
			files = append(files, in)
			continue
		}
		names, err := filesIn(in.Name)
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			return nil, file.EmptyFolder(in.Name)
		}
		fileset.Sort(names, func(name string) string { return name })
		found, err := cli.Gather(names)
		if err != nil {
			return nil, err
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
		case file.IsDocumentation(entry.Name()):
			cli.Notef("Left out %s, which is not data.", name)
		default:
			files = append(files, name)
		}
		return nil
	})
	return files, err
}
