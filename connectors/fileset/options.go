// Package fileset is what the sources of many files share: which files a run
// reads, in what order, and how remote ones reach the spool.
package fileset

import (
	"regexp"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
)

// Category is where the catalog lists file sources.
const Category = "Files"

const (
	PrefixOption   = "path_prefix"
	LastPathOption = "last_path"
	patternOption  = "path_match_pattern"
)

// Options declares the choice of files. whole says what an empty prefix reads.
func Options(whole string) option.Set {
	return option.Set{{
		Name: PrefixOption, Label: "Path Prefix", Example: "orders/2026-",
		Help: "Every file whose path starts with this is read, in the order of their names. Leave it empty for " + whole + ".",
	}, {
		Name: patternOption, Label: "Path Pattern", Example: `\.csv$`,
		Help: "Read only the files whose path has a match of this regular expression.",
	}, {
		Name: connectors.Incremental, Label: "Incremental Loading", Kind: option.Bool, Preset: "true",
		Help: "Load each file once: pass over the files that the table already holds.",
	}, {
		Name: LastPathOption, Label: "Start After", Advanced: true,
		Help: "Pass over the files whose path sorts at or before this one.",
	}}
}

// Check is the Spec.CheckSource for Options.
func Check(values option.Values, _ time.Time, _ bool) error {
	if _, err := regexp.Compile(values[patternOption]); err != nil {
		return fault.Field(patternOption, `must be a regular expression, such as \.csv$ for *.csv: %w`, err)
	}
	return nil
}
