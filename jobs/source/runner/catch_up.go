package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load"
)

// loadAndCatchUp does not let a catch-up that cannot work, as when a service refuses so long a range, keep out what is new.
func (s *Service) loadAndCatchUp(ctx context.Context, a *attempt) (load.Request, Report, error) {
	cursor := a.cursor
	request, report, failure := s.loadAndRecount(ctx, a)
	fetchedJointly := a.Member != nil && a.Member.Fetched != nil
	catchingUp := window.IsDue(cursor, a.FirstStartedAt) && a.Backfill == nil && !fetchedJointly
	// What the reading has brought may be missing from the table, so a question about it needs its answer.
	kind := fault.KindOf(failure)
	asks := request.Overlap != nil && (kind == fault.Unconfirmed || kind == fault.Invalid)
	if failure == nil || !catchingUp || asks || ctx.Err() != nil {
		return request, report, failure
	}
	a.Logf("Catching up has failed, so the run is repeated without that")
	a.cursor, a.recounting = window.PutOff(cursor, a.FirstStartedAt), false
	if err := errors.Join(a.spool.Clear(), a.Restart()); err != nil {
		return request, report, err
	}
	request, report, err := s.loadAndRecount(ctx, a)
	if err == nil {
		a.Flagf("What is new was loaded, but records that came late may be missing. Catching up with them failed, and is tried again in a day: %s", failure)
	}
	return request, report, err
}

// loadAndRecount reads every row if a table that follows deletions does not add up to its source.
func (s *Service) loadAndRecount(ctx context.Context, a *attempt) (load.Request, Report, error) {
	request, report, err := s.fetchAndCommit(ctx, a)
	if !errors.Is(err, errRowsMissing) {
		return request, report, err
	}
	a.Logf("The source has rows that are older than the cursor and missing from the table, so every row is read again")
	a.cursor, a.recounting = nil, true
	if err := a.spool.Clear(); err != nil {
		return request, report, err
	}
	return s.fetchAndCommit(ctx, a)
}

// catchUpMayGoBack reports a merge on other columns than the records' own key, in which an old record
// would overwrite a newer one. A connector that follows a column sorts its records by it, and so is safe.
func (a *attempt) catchUpMayGoBack() bool {
	keys := a.Config.Out.MergeKeys
	return len(keys) > 0 && a.cursor[record.CursorColumn] == "" && !slices.EqualFunc(keys, a.checked.Shape().Key, strings.EqualFold)
}
