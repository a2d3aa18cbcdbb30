package load

import (
	"context"

	"github.com/dustin/go-humanize"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
)

func everyRowInvalid(_ context.Context, c *Case) (*Risk, error) {
	if c.Sampled || c.Read.Rejected == 0 || c.Read.Loaded+c.Read.Seen > 0 {
		return nil, nil
	}
	risk := newRisk(AllInvalid, Refuse, "Every row is invalid. The first of %d: %s", c.Read.Rejected, c.firstReject)
	return risk.withRemedy(c.firstReject.Remedies...), nil
}

// emptyFileReplaces refuses to take a file without content for a table without rows.
func emptyFileReplaces(_ context.Context, c *Case) (*Risk, error) {
	mode := c.Request.Output.mode()
	empties := mode == record.Replace || mode == record.Truncate
	if !empties || len(c.pass.empty) == 0 || c.Read.Read > 0 || c.Request.Records {
		return nil, nil
	}
	return newRisk(EmptyFile, Refuse, "%s is empty, without even a header, so it may not have been written yet. "+
		"To empty the table, load a file that has a header and no rows", c.pass.empty[0]), nil
}

// unknownField refuses a mistyped name. A saved source or a connector may lack a field in one run and have it in the next.
func unknownField(_ context.Context, c *Case) (*Risk, error) {
	if c.Sampled {
		return nil, nil
	}
	p := c.pass
	err := p.chain.Unhashed()
	unused := p.unusedOptions()
	if err == nil && len(unused) > 0 && len(p.schema.fields) > 0 && c.Request.Source == "" && !c.Request.Records {
		err = p.schema.noColumn("out.column_options", unused[0])
	}
	if err == nil {
		return nil, nil
	}
	return newRisk(UnknownField, Refuse, "%s", err).withRemedy(fault.RemediesOf(err)...), nil
}

// repeatedKey refuses a merge that would keep only one of a file's rows that differ.
func repeatedKey(ctx context.Context, c *Case) (*Risk, error) {
	if !c.Request.refusesRepeats() {
		return nil, nil
	}
	// A new line of a file that has grown may repeat the key of one that this load has passed over.
	hasGrown := len(c.Request.loadedLines) > 0
	if c.keys != nil && !hasGrown {
		return c.keys.repeat(ctx, c.pass.files)
	}
	if c.Entry.Counts.Superseded == 0 && !hasGrown {
		return nil, nil
	}
	whole := *c.pass.reading
	whole.request.loadedLines = nil
	// Only a second reading tells a key that repeats within a file from one that
	// a later file or an equal row repeats. Few loads have either.
	keys := &keyTally{start: c.Request.Start}
	defer keys.close()
	if _, err := whole.run(ctx, keys); err != nil {
		return nil, err
	}
	return keys.repeat(ctx, c.pass.files)
}

// partReplacesWhole asks before the rows that are new since the last run replace all the others.
func partReplacesWhole(_ context.Context, c *Case) (*Risk, error) {
	if !c.Request.OnlyNew || c.Request.Output.Force || !c.Entry.Replaced() || c.Entry.RowsBefore == 0 {
		return nil, nil
	}
	risk := newRisk(PartReplaces, Ask, "This load is incremental and has read only what is new since its last run (%s). With mode %s that would take the place of all %s of %s",
		count(c.Read.Loaded, "row"), c.Entry.Mode, count(c.Entry.RowsBefore, "row"), c.Request.Table)
	return risk.withRemedy(
		fault.Set("Keep the earlier rows", "out.mode", string(record.Append)),
		fault.Set("Read everything on each run", "in.incremental", "false"),
		fault.Set("Keep only each run's rows", "out.force", "true")), nil
}

// fewRows is how many rows a table that is kept in step may lose without a question, however small it is.
const fewRows = 5

// LostMost reports whether a load removed more than half of its table's rows.
func LostMost(entry storage.Entry) bool { return lostRows(entry)*2 > entry.RowsBefore }

func lostRows(entry storage.Entry) int64 {
	if entry.Replaced() {
		return entry.RowsBefore - entry.RowsAfter
	}
	return entry.Counts.Deleted
}

// removesMost asks before a table follows its source in losing most of its rows, since
// the source may be at fault. A replace that a person chose goes ahead, and is flagged if nobody watches it.
func removesMost(_ context.Context, c *Case) (*Risk, error) {
	request, entry := c.Request, c.Entry
	if c.Sampled || !LostMost(entry) {
		return nil, nil
	}
	inStep := request.Deletes != nil || request.InStep
	if inStep && !request.Output.Force && lostRows(entry) > fewRows {
		risk := newRisk(RemovesMost, Ask, "The source no longer has %s of the %s in %s, which is most of the table",
			humanize.Comma(lostRows(entry)), count(entry.RowsBefore, "row"), request.Table)
		return risk.withRemedy(fault.Set("Delete them", "out.force", "true").ForOneRun()), nil
	}
	if !request.Scheduled {
		return nil, nil
	}
	risk := newRisk(RemovesMost, Flag, "There are far fewer rows than before: %s went from %s rows to %s",
		request.Table, humanize.Comma(entry.RowsBefore), humanize.Comma(entry.RowsAfter))
	return risk.withRemedy(fault.Do("Bring them back", fault.UndoJob, fault.Target{Job: request.JobID})), nil
}

func deletesMissed(_ context.Context, c *Case) (*Risk, error) {
	if !c.keysUnknown {
		return nil, nil
	}
	return newRisk(DeletesMissed, Flag, "No row was deleted, since the keys of the invalid rows are not known"), nil
}

func columnsGone(_ context.Context, c *Case) (*Risk, error) {
	gone := c.Entry.Vanished
	if len(gone) == 0 {
		return nil, nil
	}
	return newRisk(ColumnsGone, Flag, "The source no longer has %s: %s. The rows that arrived have null there, and the others keep their old values",
		count(int64(len(gone)), "column"), fault.Subject(list(gone))), nil
}
