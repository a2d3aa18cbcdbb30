package load

import (
	"context"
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
	// passedOver counts the files that an incremental source has loaded before.
	passedOver int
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
	switch {
	case fault.KindOf(err) == fault.Unconfirmed:
		f.refuse(fault.Notef("%s", err).WithRemedy(fault.RemediesOf(err)...))
	case err != nil:
		return err
	default:
		f.passedOver = len(f.request.Files) - len(in.files)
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

// finish words the effect of a pass, which fills the given columns.
func (f *forecast) finish(p *pass, columns []record.Column) error {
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
	case p.counts.Loaded == 0 && !p.partial:
		f.refuse(fault.Notef("Every row is invalid. The first: %s", f.firstReject).WithRemedy(f.firstReject.Remedies...))
	default:
		f.say(true, "sets aside %s", count(p.counts.Rejected, "invalid row"))
	}
	return nil
}

func (f *forecast) tellRows(p *pass) error {
	rows, whole := count(p.counts.Loaded, "row"), false
	switch {
	case f.passedOver > 0:
		f.say(false, "passes over %s that it has seen before", count(int64(f.passedOver), "file"))
		rows = "the rows of new files"
	case p.partial || f.scope.Sampled:
		rows = "the input's rows (" + rows + " in the sample)"
	default:
		whole = true
	}
	if f.request.Output.Mode != record.Merge {
		f.say(false, "adds %s", rows)
		return nil
	}
	f.say(false, "merges %s on %s", rows, list(f.request.Output.MergeKeys))
	return f.tellMerge(p, whole)
}

// tellMerge also settles the pass's counts, if it has read the whole input.
func (f *forecast) tellMerge(p *pass, whole bool) (err error) {
	if f.request.refusesRepeats() {
		why, err := f.keys.repeat(f.ctx, p.files)
		if why.Text != "" || err != nil {
			f.refuse(why)
			return err
		}
	}
	if !whole {
		return nil
	}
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
