package query

import (
	"context"
	"io"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/jobs/export/destination"
	"sluice/jobs/export/encode"
)

// ForExport returns the rows as a destination takes them. The zone is that of the date in a file's name.
func (r Result) ForExport(timezone string) (destination.Result, error) {
	zone, err := record.Zone(timezone)
	each := func(write encode.Writer) error {
		if _, err := r.Seek(0, io.SeekStart); err != nil {
			return err
		}
		return r.Each(write)
	}
	return destination.Result{Columns: r.Columns, Rows: r.Rows, Each: each, Zone: zone}, err
}

// export sends the stored result to the order's destination.
func (s *Service) export(ctx context.Context, e *execution) error {
	result, err := s.open(e.ID, e.report)
	if err != nil {
		return err
	}
	defer result.Close()
	rows, err := result.ForExport(e.order.Timezone)
	if err != nil {
		return err
	}
	// The export's phase stores the report, which a crash after the delivery needs.
	e.publish()
	err = s.Destinations.Deliver(ctx, e.Run, e.actor, e.order.Export, rows)
	if err != nil {
		e.report.Rows = 0
	}
	return err
}

// recover asks the destination or the ledger whether a job that was cut off took effect.
func (s *Service) recover(ctx context.Context, job *catalog.Job) (bool, error) {
	if export := stored(job.Work).Export; export != nil {
		return s.Destinations.Recover(ctx, job, export)
	}
	if !stored(job.Work).endsInCommit() {
		return false, nil
	}
	return s.Kinds.Recover(ctx, job)
}
