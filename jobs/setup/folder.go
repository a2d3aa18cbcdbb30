package setup

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/db/fault"
	"sluice/jobs/source/config"
	"sluice/jobs/workflow/dig"
)

const (
	yamlEnding = ".yml"
	sqlEnding  = ".sql"
	// schemasFolder is written for editors, and never read.
	schemasFolder = ".schemas"
)

func folders() (all []string) {
	for _, k := range kinds {
		all = append(all, k.folders...)
	}
	return all
}

// Gather reads the files of a set-up from its folder, which may hold others too.
func Gather(root fs.FS) (Files, error) {
	files := Files{}
	err := fs.WalkDir(root, ".", func(name string, item fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		switch {
		case err != nil || name == ".":
			return err
		case strings.HasPrefix(item.Name(), ".") || path.Ext(name) == ".md":
			return skip(item)
		case !slices.Contains(folders(), top):
			return passOver(item)
		case item.IsDir() && path.Dir(name) == workflowsFolder:
			return gatherProject(root, name, files)
		case item.IsDir():
			return nil
		}
		files[name], err = readFile(root, name)
		return err
	})
	return files, err
}

func skip(item fs.DirEntry) error {
	if item.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// passOver skips what is no part of a set-up, unless it was meant to be: pruning would then remove all that it holds.
func passOver(item fs.DirEntry) error {
	name := strings.ToLower(item.Name())
	for _, known := range folders() {
		stem := strings.TrimSuffix(known, yamlEnding)
		singular := strings.TrimSuffix(strings.Replace(stem, "ies", "ys", 1), "s")
		alike := slices.Contains([]string{stem, singular}, strings.TrimSuffix(strings.TrimSuffix(name, yamlEnding), ".yaml"))
		if alike && item.IsDir() == (stem == known) {
			return fault.New(fault.Invalid, "this is not read; name it %s", known).At(fault.Position{File: item.Name()})
		}
	}
	return skip(item)
}

// gatherProject takes a project's workflows and the files that they name, as a push does.
func gatherProject(root fs.FS, folder string, files Files) error {
	project, err := fs.Sub(root, folder)
	if err != nil {
		return err
	}
	names, _ := fs.Glob(project, "[^.]*"+dig.Extension) // a valid pattern
	gathered, err := dig.Gather(project, names, nil)
	if err != nil {
		return inFolder(folder, err)
	}
	for name, text := range gathered {
		files[path.Join(folder, name)] = text
	}
	return fs.SkipDir
}

func readFile(root fs.FS, name string) (string, error) {
	at := fault.Position{File: name}
	info, err := fs.Stat(root, name)
	switch {
	case err != nil:
		return "", fault.New(fault.Invalid, "cannot be read: %w", errors.Unwrap(err)).At(at)
	case !info.Mode().IsRegular():
		return "", fault.New(fault.Invalid, "is not an ordinary file").At(at)
	case info.Size() > config.MaxBytes:
		return "", fault.New(fault.TooLarge, "is larger than the 1 MiB that a file of a set-up may be").At(at)
	}
	text, err := fs.ReadFile(root, name)
	if err == nil && !utf8.Valid(text) {
		err = fault.New(fault.Invalid, "is not UTF-8 text; save it in that encoding").At(at)
	}
	return strings.TrimPrefix(string(text), "\ufeff"), err
}

// Stale lists the files of a folder that an export does not have, apart from those of the things that it withheld.
func (e Exported) Stale(present Files) (stale []string) {
	for _, name := range keysOfBoth(present, nil) {
		_, current := e.Files[name]
		withheld := slices.ContainsFunc(e.Withheld, func(stem string) bool { return stemOf(name) == stem || strings.HasPrefix(name, stem+"/") })
		if !current && !withheld {
			stale = append(stale, name)
		}
	}
	return stale
}

func stemOf(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// Holds reports whether a path is one that an export may write.
func Holds(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return fs.ValidPath(name) && (top == schemasFolder || slices.Contains(folders(), top))
}
