package runner

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

// SourceOptions returns the options that a connector takes for one table or for
// many. The tables of a connector of files are a workbook's sheets.
func SourceOptions(spec connectors.Spec, many bool) option.Set {
	if many && spec.Tables != nil {
		return spec.Tables.Options
	}
	return spec.Source
}

func checkListable(spec connectors.Spec) error {
	if spec.Tables == nil && !spec.ReadsFiles {
		return fault.Field("tables", "%s cannot list tables; make a source for each", spec.Name)
	}
	return nil
}

// ListTables asks the connector of a checked config for its tables.
func (s *Service) ListTables(ctx context.Context, actor access.Actor, checked Checked, job connectors.Job) (connectors.Listing, error) {
	connector, err := s.Connectors.Find(checked.Connector.Type)
	if err != nil {
		return connectors.Listing{}, err
	}
	run, done, err := s.open(ctx, actor, checked)
	if err != nil {
		return connectors.Listing{}, err
	}
	defer done()
	run.Job = job
	if lister, ok := connector.(connectors.Lister); ok {
		return lister.ListTables(ctx, run)
	}
	return s.listSheets(ctx, connector, run, checked.Options)
}

// listSheets takes the sheets of the workbooks that a connector reads for tables.
func (s *Service) listSheets(ctx context.Context, connector connectors.Connector, run *connectors.Run, options option.Values) (connectors.Listing, error) {
	var listing connectors.Listing
	// A sheet has no key, and is replaced by all of its rows in all of the files.
	options = maps.Clone(options)
	delete(options, connectors.Incremental)
	delete(run.Options, connectors.Incremental)
	downloads, err := spool.Open(filepath.Join(s.Dir.Temp(), "sheets-"+rand.Text()))
	if err != nil {
		return listing, err
	}
	defer downloads.Clear() //nolint:errcheck // Start-up removes what stays.
	run.Spool, run.Known = downloads, func(string, string) bool { return false }
	fetched, err := connector.Fetch(ctx, run)
	if err != nil {
		return listing, err
	}
	for _, file := range append(downloads.Files(), fetched.Files...) {
		sheets, err := format.Sheets(file)
		if err != nil {
			return listing, fmt.Errorf("%s: %w", file.Name, err)
		}
		for _, sheet := range sheets {
			table := connectors.Table{Name: sheet.Name, Options: options, Method: connectors.Whole, Why: "A sheet has no key.", OnRequest: sheet.Hidden}
			if sheet.Empty {
				table.Unavailable = "The sheet is empty."
			}
			if i := slices.IndexFunc(listing.Tables, func(t connectors.Table) bool { return t.Name == sheet.Name }); i < 0 {
				listing.Tables = append(listing.Tables, table)
			} else if !sheet.Empty {
				listing.Tables[i] = table
			}
		}
	}
	return listing, nil
}
