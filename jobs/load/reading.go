package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/warehouse"
	"sluice/jobs/load/filter"
)

// reading is the path that Commit and Preview share.
type reading struct {
	request Request
	table   *warehouse.Table
	// files has the members of archives in their place.
	files   []format.File
	schema  *schema
	overlap *overlap
	// limit, if positive, is about how many bytes of values are read.
	limit int64
	// spare is how many more bytes may be read in vain, by passes that end early.
	spare int64
}

// sink is where rows end.
type sink interface {
	take(*chunk) error
	// restart drops what was taken, before the input is read again.
	restart() error
}

func newReading(request Request, table *warehouse.Table) (*reading, error) {
	r := &reading{request: request, table: table, files: request.Files}
	copied := false // the list is shared until an archive changes it
	for i, file := range request.Files {
		members, err := format.Expand(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		if !copied && members[0].Name != file.Name {
			r.files, copied = slices.Clone(r.files[:i]), true
		}
		if copied {
			r.files = append(r.files, members...)
		}
	}
	var err error
	r.schema, err = newSchema(request.Output, table)
	return r, err
}

func (r *reading) size() (bytes int64) {
	for _, file := range r.files {
		bytes += file.Size
	}
	return bytes
}

// run reads the input until one pass holds from end to end, and returns that pass.
func (r *reading) run(ctx context.Context, to sink) (*pass, error) {
	r.spare = r.size() / 2
	for settled, forgotten := false, false; ; {
		chain, err := filter.NewChain(r.request.Filters, filter.Input{Fields: r.request.Shape.Fields, Start: r.request.Start, Zone: r.schema.zone})
		if err != nil {
			return nil, err
		}
		r.overlap.rewind()
		p := &pass{reading: r, chain: chain, settled: settled, markers: map[*column]int64{}}
		err = flow(ctx, p.read, to.take)
		// A connector's records may lack a field in one run and have it in the next.
		if err == nil && !p.partial && !r.request.Records {
			err = cmp.Or(chain.Unmatched(), p.checkMergedFiles())
		}
		inexact, isInexact := errors.AsType[*warehouse.InexactError](err)
		switch {
		case isInexact && r.schema.narrow.claim(inexact.Column):
			r.schema.forget()
			settled = false
		case errors.Is(err, errStartOver):
		case err != nil || !p.void:
			return p, err
		case settled || r.schema.stale && forgotten:
			return p, fault.New(fault.Conflict, "The input changed while it was being read, so nothing was loaded. Load it again once it is complete")
		case r.schema.stale:
			r.schema.forget()
			forgotten = true
		default:
			settled = true
		}
		if err := to.restart(); err != nil {
			return p, err
		}
	}
}

// checkMergedFiles refuses a merge that would empty a column of the table in
// the rows of one file, only because another file has that column.
func (p *pass) checkMergedFiles() error {
	if p.request.Output.Mode != record.Merge || !slices.Contains([]string{format.CSV, format.TSV, format.Excel, format.Parquet}, p.parser.Type) {
		return nil
	}
	for i, file := range p.files {
		filled := map[*column]bool{}
		for _, f := range p.schema.layout(i).fields {
			filled[f.column] = true
		}
		for _, c := range p.schema.columns {
			if c.Type != record.Untyped && c.first != nil && !filled[c] && !slices.Contains(p.empty, file.Name) && len(filled) > 0 {
				return fault.New(fault.Invalid, "%s lacks the column %s, which another of the files has. Merged together, they would empty it "+
					"in this file's rows, so nothing was loaded. Merge them one at a time", file.Name, c.Name)
			}
		}
	}
	return nil
}

// unusedOptions returns the keys of column_options that no field took.
func (p *pass) unusedOptions() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.request.Output.ColumnOptions)), func(key string) bool {
		return slices.ContainsFunc(p.schema.fields, func(f *field) bool { return f.optionKey == key })
	})
}

// checkOptions refuses a mistyped name. A saved source or a connector may lack a field in one run and have it in the next.
func (p *pass) checkOptions() error {
	unused := p.unusedOptions()
	if len(unused) == 0 || len(p.schema.fields) == 0 || p.request.Source != "" || p.request.Records {
		return nil
	}
	return p.schema.noColumn("out.column_options", unused[0])
}

// checkEmpty refuses to take a file without content for a table without rows.
func (p *pass) checkEmpty() error {
	mode := p.request.Output.mode()
	if len(p.empty) == 0 || p.counts.Read > 0 || p.request.Records || mode != record.Replace && mode != record.Truncate {
		return nil
	}
	return fault.New(fault.Invalid, "%s is empty, without even a header, so it may not have been written yet. The table is as it was. "+
		"To empty it, load a file that has a header and no rows", p.empty[0])
}
