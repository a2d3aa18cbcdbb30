// Package file has the connectors that read people's files on this machine:
// uploaded ones, and those in its folders.
package file

import (
	"context"
	"path/filepath"
	"slices"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
)

const (
	LocalType = "file"
	// PathsOption lists exact files, where path_prefix would also match their neighbours.
	PathsOption = "paths"

	category       = "Files"
	prefixOption   = "path_prefix"
	lastPathOption = "last_path"
)

// Local reads files where they lie.
type Local struct{}

func (Local) Spec() connectors.Spec {
	return connectors.Spec{
		Type:     LocalType,
		Name:     "Server Folder",
		Category: category,
		Summary:  "Files in a folder of the machine that Sluice runs on, such as nightly exports.",
		Setup: []string{
			"Choose a folder on the machine that Sluice runs on. Only an admin can open one.",
			"Sources on this authentication can read every file in that folder and below it, and nothing outside.",
		},
		ReadsFiles: true,
		Anonymous:  true,
		Authentication: option.Set{{
			Name: connectors.Folder, Label: "Folder", Required: true, Address: true, Example: "/srv/exports",
			Help: "The folder's full path. A relative path prefix starts here.",
		}},
		CheckAuthentication: func(values option.Values) error {
			if !filepath.IsAbs(values[connectors.Folder]) {
				return fault.Field(connectors.Folder, "must be a full path, such as /srv/exports")
			}
			return nil
		},
		Source: option.Set{{
			Name: prefixOption, Label: "Path Prefix", Example: "orders/2026-",
			Help: "Every file whose path starts with this is read, in the order of their names. Leave it empty for the whole folder.",
		}, {
			Name: connectors.Incremental, Label: "Incremental Loading", Kind: option.Bool, Preset: "true",
			Help: "Load each file once: pass over the files that the table already holds.",
		}, {
			Name: lastPathOption, Label: "Start After", Advanced: true,
			Help: "Pass over the files whose path sorts at or before this one.",
		}, {
			Name: PathsOption, Label: "Paths", Kind: option.Lines, Internal: true,
			Help: "Exact files, one a line, in place of a prefix. `sluice load` sets it.",
		}},
	}
}

func (Local) Test(_ context.Context, run *connectors.Run) error {
	place, err := locate(run.Disk, run.Options[connectors.Folder]+string(filepath.Separator))
	if err != nil {
		return err
	}
	_, err = place.entries(place.path)
	return err
}

func (Local) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	if paths := run.Options.Lines(PathsOption); len(paths) > 0 {
		files, err := exactly(run, paths)
		return connectors.Result{Files: files}, err
	}
	prefix, err := absolute(run, run.Options[prefixOption])
	if err != nil {
		return connectors.Result{}, err
	}
	place, err := locate(run.Disk, prefix)
	if err != nil {
		return connectors.Result{}, err
	}
	files, err := place.matching(ctx)
	if err != nil {
		return connectors.Result{}, err
	}
	// A mistyped prefix or an unmounted disk must not pass for "no data" and empty a table.
	if len(files) == 0 && !run.Options.Bool(connectors.Incremental) {
		return connectors.Result{}, fault.New(fault.NotFound, "no file's path starts with %s; check path_prefix", prefix)
	}
	if last := run.Options[lastPathOption]; last != "" {
		if last, err = absolute(run, last); err != nil {
			return connectors.Result{}, err
		}
		files = slices.DeleteFunc(files, func(f format.File) bool { return f.Name <= last })
	}
	run.Logf("Files under %s: %d", prefix, len(files))
	return connectors.Result{Files: files}, nil
}

func exactly(run *connectors.Run, paths []string) ([]format.File, error) {
	files := make([]format.File, len(paths))
	for i, name := range paths {
		path, err := absolute(run, name)
		if err != nil {
			return nil, err
		}
		place, err := locate(run.Disk, path)
		if err != nil {
			return nil, err
		}
		if files[i], err = place.file(path); err != nil {
			return nil, err
		}
		files[i].Name = name
	}
	return files, nil
}
