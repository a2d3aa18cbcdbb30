// Package prepare turns files into the parts of a bulk import, on the client's
// machine and without a data directory.
package prepare

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
)

// Ending is that of every part's file.
const Ending = ".msgpack.gz"

// Result is what became of one file.
type Result struct {
	Source string
	// Stem starts the names of its parts.
	Stem   string
	Counts record.Counts
	// Parts are the paths of its parts, in the order of their rows.
	Parts []string
	// Sample is its first row, as JSON.
	Sample string
	Notes  []fault.Note
	// ErrorFile has its invalid rows, if there are any.
	ErrorFile string
	Err       error
}

// Files prepares several files at once. Either all get their parts or none does;
// the parts that an earlier run made of files with these names go in both cases.
func Files(ctx context.Context, files []format.File, options Options) ([]Result, error) {
	plan, err := options.plan()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Folder, 0o777); err != nil {
		return nil, err
	}
	// A glob passes over a hidden folder, so nothing half made can be uploaded.
	draft, err := os.MkdirTemp(options.Folder, ".preparing")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(draft)

	run, results := rand.Text(), make([]Result, len(files))
	for i, stem := range stems(files) {
		results[i] = Result{Source: files[i].Name, Stem: stem}
	}
	if err := removeEarlier(options.Folder, results); err != nil {
		return nil, err
	}
	conversions := make([]*conversion, len(files))
	var group errgroup.Group
	group.SetLimit(max(options.Parallel, 1))
	for i, file := range files {
		conversions[i] = &conversion{plan: plan, Result: &results[i], draft: draft}
		group.Go(func() error {
			results[i].Err = conversions[i].run(ctx, file, run)
			return results[i].Err
		})
	}
	if err = group.Wait(); err == nil {
		err = plan.checkNames(conversions)
	}
	for i := range results {
		if err != nil {
			results[i].Parts = nil
		}
		for n, made := range results[i].Parts {
			results[i].Parts[n] = filepath.Join(options.Folder, filepath.Base(made))
			err = errors.Join(err, os.Rename(made, results[i].Parts[n]))
		}
	}
	return results, err
}

var unsafeInNames = regexp.MustCompile(`[^\pL\pN_-]`)

// stems keeps the parts of files with like names apart, on any file system.
func stems(files []format.File) []string {
	all, taken := make([]string, len(files)), map[string]bool{}
	for i, file := range files {
		stem := unsafeInNames.ReplaceAllString(filepath.Base(file.Name), "_")
		all[i] = stem
		for n := 2; taken[strings.ToLower(all[i])]; n++ {
			all[i] = fmt.Sprint(stem, "-", n)
		}
		taken[strings.ToLower(all[i])] = true
	}
	return all
}

// FirstPartNames returns, for each file, the name of its first part.
func FirstPartNames(files []format.File) []string {
	names := stems(files)
	for i, stem := range names {
		names[i] = PartName(stem + "_0" + Ending)
	}
	return names
}

// PartName is what a session knows a part's file by.
func PartName(path string) string { return strings.ReplaceAll(filepath.Base(path), ".", "_") }

// Owns reports whether a part name is one that this file's parts get.
func (r Result) Owns(partName string) bool {
	number, starts := strings.CutPrefix(partName, r.Stem+"_")
	number, ends := strings.CutSuffix(number, PartName(Ending))
	return starts && ends && number != "" && strings.Trim(number, "0123456789") == ""
}

func removeEarlier(folder string, results []Result) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if slices.ContainsFunc(results, func(r Result) bool { return r.Owns(PartName(entry.Name())) }) {
			err = errors.Join(err, os.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

// checkNames refuses an option that names no column of any file: misspelt, it
// would let through what it was to keep out.
func (p *plan) checkNames(conversions []*conversion) error {
	if !slices.ContainsFunc(conversions, func(c *conversion) bool { return c.Counts.Loaded > 0 }) {
		return nil
	}
	unmet := maps.Clone(p.named)
	maps.DeleteFunc(unmet, func(name, _ string) bool {
		return name == record.TimeColumn || slices.ContainsFunc(conversions, func(c *conversion) bool { return c.met[name] })
	})
	return noColumn(unmet)
}
