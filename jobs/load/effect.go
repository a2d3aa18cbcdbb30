package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
)

// Effect is what a load would do to its table, in words that follow "This load".
type Effect struct {
	Changes []Consequence `json:"changes"`
	// Refusal is why the load would fail and change nothing, if it would.
	Refusal string `json:"refusal,omitempty"`
	// Remedies are the ways out of the refusal.
	Remedies []fault.Remedy `json:"remedies,omitempty"`
}

// Consequence is one thing that a load would do. A Loss removes rows or columns, or leaves some out.
type Consequence struct {
	Text string `json:"text"`
	Loss bool   `json:"loss,omitempty"`
}

// forecast gathers an Effect from the chunks that a commit would write.
type forecast struct {
	Effect
	ctx     context.Context
	request Request
	scope   Scope
	// widens has the long columns that are known to have exact doubles.
	widens      nameSet
	firstReject *record.Reject
	// misfits are the table's columns that refuse values, and how many each.
	misfits      []string
	misfitCounts map[string]int64
	// passedOver counts the files that an incremental source has loaded before, and grown those of which it has loaded a part.
	passedOver, grown int
	// keys has the rows of a merge.
	keys keyTally
}

// checkFiles finds out, as a commit does, which files the table already holds.
func (f *forecast) checkFiles(log logger) error {
	// A sample of records is not the content that a load would compare.
	if !f.request.tracksFiles() || f.request.Records && !f.scope.Whole {
		return nil
	}
	var held []storage.LoadedFile
	var err error
	if f.scope.Table != nil && f.scope.Database != nil {
		if held, err = f.scope.Database.Files(f.ctx, f.scope.Table.Name); err != nil {
			return err
		}
	}
	in, err := newIntake(f.ctx, f.request, held, log)
	risk, isRisk := errors.AsType[*Risk](err)
	switch {
	case isRisk:
		f.refuse(risk.Note)
	case err != nil:
		return err
	default:
		f.passedOver, f.grown = len(f.request.Files)-len(in.files), len(in.loadedLines)
	}
	return nil
}

func (f *forecast) restart() {
	f.firstReject, f.misfits, f.misfitCounts = nil, nil, map[string]int64{}
	f.keys.close()
}

func (f *forecast) take(c *chunk) error {
	if f.request.Output.Mode == record.Merge {
		if err := f.keys.take(c); err != nil {
			return err
		}
	}
	slices.Sort(c.mistyped)
	for _, reject := range c.source.Rejects {
		if f.firstReject == nil {
			f.firstReject = &reject
		}
		if _, mistyped := slices.BinarySearch(c.mistyped, reject.Line); mistyped {
			f.misfitCounts[reject.Column]++
			if f.misfitCounts[reject.Column] == 1 {
				f.misfits = append(f.misfits, reject.Column)
			}
		}
	}
	for _, column := range c.columns {
		if column.Type != record.Double || f.scope.Database == nil || !f.keepsRows() || f.before(column.Name).Type != record.Long || !f.widens.claim(column.Name) {
			continue
		}
		if exact, err := f.scope.Database.CanWiden(f.ctx, f.scope.Table.Name, column.Name); err != nil {
			return err
		} else if !exact {
			return &storage.InexactError{Column: column.Name}
		}
	}
	return nil
}

func (f *forecast) keepsRows() bool { return !f.request.Output.mode().Replaces() }

// before returns a column as the table has it, or the zero Column.
func (f *forecast) before(name string) record.Column {
	if f.scope.Table == nil {
		return record.Column{}
	}
	return named(f.scope.Table.Columns, name)
}

func named(columns []record.Column, name string) record.Column {
	if i := slices.IndexFunc(columns, func(c record.Column) bool { return c.Name == name }); i >= 0 {
		return columns[i]
	}
	return record.Column{}
}

func (f *forecast) say(loss bool, format string, args ...any) {
	f.Changes = append(f.Changes, Consequence{Text: fmt.Sprintf(format, args...), Loss: loss})
}

func (f *forecast) refuse(why fault.Note) {
	if f.Refusal == "" {
		f.Refusal, f.Remedies = why.Text, why.Remedies
	}
}

// finish words the effect of a pass, which fills the given columns, and adds the verdict.
func (f *forecast) finish(p *pass, columns []record.Column, log logger) error {
	if table := f.scope.Table; table != nil && table.Definition != nil && f.scope.Database != nil {
		f.refuse(fault.Notef("%s", table.KeptByQuery(f.scope.Database.Name())))
		return nil
	}
	read := p.counts
	if err := f.tellChanges(p, columns); err != nil {
		return err
	}
	load := &Case{
		Request: f.request, Database: f.scope.Database, Table: f.scope.Table, Read: read, Entry: f.entry(p, columns),
		Sampled: !f.readAll(p), pass: p, firstReject: f.firstReject,
	}
	if f.request.Output.Mode == record.Merge {
		load.keys = &f.keys
	}
	verdict, err := judge(f.ctx, load)
	if deleted := load.Entry.Counts.Deleted; deleted > 0 {
		f.say(true, "deletes %s that the source no longer has", count(deleted, "row"))
	}
	if verdict.Stop != nil {
		f.refuse(verdict.Stop.Note)
	}
	verdict.tell(log)
	return err
}

// readAll reports whether a pass counted just the rows that the load would bring.
func (f *forecast) readAll(p *pass) bool {
	return f.passedOver+f.grown == 0 && !p.partial && !f.scope.Sampled
}

// entry is what the commit would record.
func (f *forecast) entry(p *pass, columns []record.Column) storage.Entry {
	entry := storage.Entry{Mode: f.request.Output.mode(), Counts: p.counts}
	if f.scope.Table != nil {
		entry.RowsBefore = f.scope.Table.Rows
	}
	entry.Added = slices.DeleteFunc(slices.Clone(columns), func(c record.Column) bool { return f.before(c.Name).Name != "" })
	if f.request.Deletes.byWholeRead() && f.readAll(p) && p.counts.Rejected == 0 {
		entry.Counts.Deleted = max(entry.RowsBefore-p.counts.Changed-p.counts.Unchanged, 0)
	}
	entry.RowsAfter = entry.RowsBefore + entry.Counts.Added() - entry.Counts.Deleted
	if entry.Replaced() {
		entry.RowsAfter = entry.Counts.Loaded
	}
	return entry
}

func (f *forecast) tellChanges(p *pass, columns []record.Column) error {
	mode, table := f.request.Output.mode(), f.scope.Table
	switch {
	case table == nil:
		f.say(false, "creates the table, with %s", count(int64(len(columns)), "column"))
	case mode == record.ReplaceOnNewData && p.counts.Loaded+p.counts.Rejected == 0:
		f.say(false, "leaves the table as it is, since there are no rows")
		return nil
	case mode.Replaces() && table.Rows > 0:
		f.say(true, "replaces %s", count(table.Rows, "row"))
	}
	if err := f.tellRows(p); err != nil {
		return err
	}
	if table != nil {
		f.tellColumns(columns)
	}
	for _, name := range f.misfits {
		f.say(true, "finds that `%s` does not fit the existing %s column in %s", name, f.before(name).Type, count(f.misfitCounts[name], "row"))
	}
	switch {
	case f.firstReject == nil:
	case !f.request.SkipInvalid:
		f.refuse(fault.Notef("%s", f.firstReject).WithRemedy(SkipInvalidRows).WithRemedy(f.firstReject.Remedies...))
	default:
		f.say(true, "sets aside %s", count(p.counts.Rejected, "invalid row"))
	}
	return nil
}

func (f *forecast) tellRows(p *pass) error {
	rows := count(p.counts.Loaded, "row")
	switch {
	case f.passedOver > 0:
		f.say(false, "passes over %s that it has seen before", count(int64(f.passedOver), "file"))
		rows = "the rows of new files"
	case f.grown > 0:
		rows = "the rows that are new"
	case p.partial || f.scope.Sampled:
		rows = "the input's rows (" + rows + " in the sample)"
	}
	if f.request.Output.Mode != record.Merge {
		f.say(false, "adds %s", rows)
		return nil
	}
	f.say(false, "merges %s on %s", rows, list(f.request.Output.MergeKeys))
	if !f.readAll(p) {
		return nil
	}
	return f.tellMerge(p)
}

// tellMerge also settles the pass's counts.
func (f *forecast) tellMerge(p *pass) (err error) {
	p.counts, err = f.keys.compare(f.ctx, f.scope, f.request.origin(), p.counts)
	if p.counts.Superseded > 0 {
		f.say(true, "skips %s whose key comes again in a later row", count(p.counts.Superseded, "row"))
	}
	if f.scope.Table != nil {
		f.say(false, "adds %s, changes %s and leaves %s unchanged",
			count(p.counts.Added(), "row"), humanize.Comma(p.counts.Changed), humanize.Comma(p.counts.Unchanged))
	}
	return err
}

func (f *forecast) tellColumns(columns []record.Column) {
	var added, removed, changed []string
	for _, column := range columns {
		switch was := f.before(column.Name); {
		case was.Name == "":
			added = append(added, column.Name)
		case was.Type != column.Type && was.Type != record.Untyped && column.Type != record.Untyped:
			changed = append(changed, fmt.Sprintf("`%s` from %s to %s", column.Name, was.Type, column.Type))
		}
	}
	table, mode := f.scope.Table, f.request.Output.mode()
	for _, column := range table.Columns {
		if mode.Replaces() && mode != record.Truncate && !table.Settings.FixedSchema && named(columns, column.Name).Name == "" {
			removed = append(removed, column.Name)
		}
	}
	if len(added) > 0 {
		f.say(false, "adds %s: %s", count(int64(len(added)), "column"), list(added))
		if table.Settings.FixedSchema {
			f.refuse(fault.Notef("The table has a fixed schema, without %s", list(added)))
		}
	}
	if len(removed) > 0 {
		f.say(true, "removes %s: %s", count(int64(len(removed)), "column"), list(removed))
	}
	if len(changed) > 0 {
		f.say(false, "changes %s", list(changed))
	}
}
