package load

import (
	"context"

	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
)

// DeleteRows carries out a DELETE in a database, unless the DeletionRule stops it.
func (l *Loader) DeleteRows(ctx context.Context, database string, by storage.Author, q sandbox.Query, job Job) (entry storage.Entry, err error) {
	var verdict Verdict
	approve := func(after *storage.Uncommitted) error {
		if l.DeletionRule == nil {
			return nil
		}
		risk, err := l.DeletionRule(ctx, database, after)
		if err != nil || risk == nil {
			return err
		}
		if risk.Level != Flag {
			return fault.New(fault.Invalid, "%w. Nothing was deleted", risk).WithRemedy(risk.Note.Remedies...)
		}
		verdict.Flags = []*Risk{risk}
		return nil
	}
	err = l.WithWriter(ctx, database, job, func(writer *storage.Writer) error {
		entry, err = writer.DeleteRows(ctx, by, q, approve)
		return err
	})
	if err == nil {
		verdict.tell(job)
	}
	return entry, err
}
