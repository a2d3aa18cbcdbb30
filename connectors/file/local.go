// Package file has the connectors that read people's files on this machine:
// uploaded ones, and those in its folders.
package file

import (
	"context"
	"path/filepath"

	"sluice/connectors"
	"sluice/connectors/fileset"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
)

const (
	LocalType = "file"
	// PathsOption lists exact files and folders, where path_prefix would also match their neighbours.
	PathsOption = "paths"
)

// Local reads files where they lie, and writes results to a folder.
type Local struct{}

func (Local) Spec() connectors.Spec {
	return connectors.Spec{
		Type:     LocalType,
		Name:     "Server Folder",
		Category: fileset.Category,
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
		}, {
			Name: connectors.Writable, Label: "Allow Exports", Kind: option.Bool, Address: true,
			Help: "Let queries write their results into the folder, and so replace the files in it.",
		}},
		Destination: destination,
		CheckAuthentication: func(values option.Values) error {
			if !filepath.IsAbs(values[connectors.Folder]) {
				return fault.Field(connectors.Folder, "must be a full path, such as /srv/exports")
			}
			return nil
		},
		CheckSource: fileset.Check,
		Source: append(fileset.Options("the whole folder"), option.Field{
			Name: PathsOption, Label: "Paths", Kind: option.Lines, Internal: true,
			Help: "Exact files and folders, one a line, in place of a prefix. `sluice load` sets it.",
		}),
	}
}

func (Local) Test(_ context.Context, run *connectors.Run) error {
	place, err := locate(run.Disk, run.Options[connectors.Folder]+string(filepath.Separator))
	if err != nil {
		return err
	}
	_, err = place.ReadDir(run.Options[connectors.Folder])
	return err
}

func (Local) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	if paths := run.Options.Lines(PathsOption); len(paths) > 0 {
		files, err := exactly(ctx, run, paths)
		return connectors.Result{Files: files}, err
	}
	prefix, err := absolute(run, run.Options[fileset.PrefixOption])
	if err != nil {
		return connectors.Result{}, err
	}
	place, err := locate(run.Disk, prefix)
	if err != nil {
		return connectors.Result{}, err
	}
	selection := fileset.Select(run, "")
	if selection.After != "" {
		if selection.After, err = absolute(run, selection.After); err != nil {
			return connectors.Result{}, err
		}
	}
	selection.Prefix, selection.After = filepath.ToSlash(prefix), filepath.ToSlash(selection.After)
	if err := selection.Walk(ctx, place); err != nil {
		return connectors.Result{}, err
	}
	entries, err := selection.Entries()
	files := make([]format.File, len(entries))
	for i, entry := range entries {
		files[i] = place.file(selection.Name(entry), selection.Version(entry), &entries[i])
	}
	return connectors.Result{Files: files}, err
}
