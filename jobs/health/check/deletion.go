package check

import (
	"context"
	"slices"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/storage"
	"sluice/jobs/load"
)

// judgeDeletion stops a DELETE that makes more rows fail a check, of its own table or of
// another. One that leaves older faults as they are, or mends some, goes through.
func (s *Service) judgeDeletion(ctx context.Context, database string, after *storage.Uncommitted) (*load.Risk, error) {
	checks, err := s.Catalog.Checks(ctx, database, "")
	if err != nil {
		return nil, err
	}
	var stops, warnings []judgement
	for _, check := range checks {
		if !s.needsRowsOf(ctx, check, after.Table().Name) {
			continue
		}
		found, err := s.findWorsened(ctx, check, after)
		switch {
		case err != nil:
			return nil, err
		case found.Problem == "":
		case check.Warn:
			warnings = append(warnings, judgement{check: check, Finding: found})
		default:
			stops = append(stops, judgement{check: check, Finding: found})
		}
	}
	if len(stops) > 0 {
		return riskOf(load.Refuse, stops), nil
	}
	return riskOf(load.Flag, warnings), nil
}

// needsRowsOf reports whether a check can fail because a table loses rows.
func (s *Service) needsRowsOf(ctx context.Context, check catalog.Check, table string) bool {
	return slices.ContainsFunc(s.planned(ctx, check), func(read plan.Read) bool { return read.Name == table })
}

// findWorsened returns the zero Finding unless more rows fail a check than did before.
func (s *Service) findWorsened(ctx context.Context, check catalog.Check, after *storage.Uncommitted) (Finding, error) {
	_, table, err := s.open(ctx, check)
	if err != nil {
		// A check waits while its table is missing.
		return Finding{}, unlessMistake(err)
	}
	sql := offenders(check.CheckDefinition, table, check.Table)
	before := func(each func(*record.Batch) error) ([]record.Column, error) {
		return s.Storage.Query(ctx, queryIn(check.Database, sql), each)
	}
	now := func(each func(*record.Batch) error) ([]record.Column, error) {
		return after.Query(ctx, sql, storage.Focus{}, each)
	}
	failNow, err := countRows(now)
	if err != nil || failNow == 0 {
		return Finding{}, unlessMistake(err)
	}
	failedBefore, err := countRows(before)
	if err != nil || failNow <= failedBefore {
		return Finding{}, unlessMistake(err)
	}
	return find(check.CheckDefinition, now)
}

func countRows(run runner) (rows int, err error) {
	_, err = run(func(batch *record.Batch) error {
		rows += batch.Len()
		return nil
	})
	return rows, err
}

// unlessMistake passes over a check that cannot run, which its own result tells of.
func unlessMistake(err error) error {
	if isMistake(err) {
		return nil
	}
	return err
}
