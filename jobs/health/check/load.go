package check

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load"
)

// Failed is the risk of a load that fails a check.
const Failed load.RiskKind = "check_failed"

const (
	// arrived is the name under which a check reads a load's rows. No table can have it.
	arrived = "arrived rows"
	// A message quotes this much of the rows that fail a check.
	quotedRows, quotedColumns, quotedRunes = 5, 4, 40
)

// judgement is what one check found in one load.
type judgement struct {
	check catalog.Check
	Finding
	// whole says that the finding is about all of the table, and not only about the load's rows.
	whole bool
}

// judge is the rule that the checks add to the verdict. A preview has no table to read, and is told so.
func (s *Service) judge(ctx context.Context, c *load.Case) (*load.Risk, error) {
	unchanged := c.Entry.State == storage.Idle || c.Rows != nil && c.Rows.Table().Version != c.Entry.ID
	if c.Database == nil || unchanged {
		return nil, nil //nolint:nilnil // there is no risk
	}
	checks, err := s.Catalog.Checks(ctx, c.Database.Name(), "")
	if err != nil || len(checks) == 0 {
		return nil, err
	}
	if c.Entry.ID == 0 && !c.Database.InTrino() {
		return unchecked(c, checks, "The checks of %s were not tried, and may still stop the load"), nil
	}
	if c.Rows == nil {
		// They came along when their database moved.
		return unchecked(c, checks, "On Trino a check cannot stop a load, so those of %s run after it"), nil
	}
	var judged, stops, warnings []judgement
	for _, check := range checks {
		if check.Table != c.Request.Table || check.Kind == catalog.FreshCheck {
			continue
		}
		j, err := s.judgeOne(ctx, c, check)
		if err != nil {
			return nil, err
		}
		judged = append(judged, j)
		if j.Problem != "" && check.Warn {
			warnings = append(warnings, j)
		} else if j.Problem != "" {
			stops = append(stops, j)
		}
	}
	for _, j := range stops {
		if err := s.Catalog.SetStoppedJob(ctx, j.check.ID, c.Request.JobID); err != nil {
			return nil, err
		}
	}
	if len(stops) > 0 {
		return riskOf(load.Refuse, stops), nil
	}
	c.AfterCommit(func() {
		ctx := context.WithoutCancel(ctx)
		if err := errors.Join(s.recordLoad(ctx, c, judged), s.keepReferences(ctx, c, checks)); err != nil {
			// The results are then outdated, and so are found again.
			slog.Error("record the checks of a load", "error", err)
		}
	})
	return riskOf(load.Flag, warnings), nil
}

// unchecked tells of checks that should stop the load and cannot, in a sentence that takes the table's name.
func unchecked(c *load.Case, checks []catalog.Check, sentence string) *load.Risk {
	for _, check := range checks {
		if check.Table == c.Request.Table && StopsLoads(check.CheckDefinition) {
			note := fault.Notef(sentence, check.Table)
			return &load.Risk{Kind: Failed, Level: load.Flag, Note: note.WithRemedy(seeChecks(check))}
		}
	}
	return nil
}

func (s *Service) judgeOne(ctx context.Context, c *load.Case, check catalog.Check) (judgement, error) {
	table := c.Rows.Table()
	focus := s.focusOf(ctx, check)
	j := judgement{check: check, whole: focus.As == "" || c.Entry.RowsBefore == 0 || c.Entry.Replaced()}
	if table.Rows == 0 && check.Kind != catalog.SQLCheck {
		return j, nil
	}
	var err error
	j.Finding, err = find(check.CheckDefinition, func(each func(*record.Batch) error) ([]record.Column, error) {
		return c.Rows.Query(ctx, offenders(check.CheckDefinition, table, focus.As), focus, each)
	})
	readsOlderRows := focus.As == "" || focus.Twins != nil
	if err != nil || j.Problem == "" || !readsOlderRows {
		return j, err
	}
	// An import-only key reads the errors of streams and of bulk imports, and may not read the table.
	job, err := s.jobOf(ctx, c.Request.JobID)
	if c.Request.JobID == 0 || s.Kinds.Named(job.Kind).Imports {
		j.Rows.Columns = j.Rows.Columns[:min(len(j.Rows.Columns), len(focus.Twins))]
	}
	return j, err
}

// focusOf returns the zero Focus for SQL whose answer may depend on any row.
func (s *Service) focusOf(ctx context.Context, check catalog.Check) storage.Focus {
	focus := storage.Focus{As: arrived}
	switch check.Kind {
	case catalog.UniqueCheck:
		focus.Twins = check.Columns
	case catalog.ReferencesCheck:
		focus.LookupTable, focus.LookupColumn = Referenced(check.CheckDefinition)
	case catalog.SQLCheck:
		p, err := s.Storage.CheckQuery(ctx, queryIn(check.Database, check.SQL))
		if err != nil || !judgesEachRow(p, check.Table) {
			return storage.Focus{}
		}
		focus.As = check.Table
	}
	return focus
}

// recordLoad brings the checks' results up to date, where the load's own rows settle them.
func (s *Service) recordLoad(ctx context.Context, c *load.Case, judged []judgement) error {
	job, err := s.jobOf(ctx, c.Request.JobID)
	problems := []error{err}
	for _, j := range judged {
		if j.check.StoppedJobID != 0 {
			problems = append(problems, s.Catalog.SetStoppedJob(ctx, j.check.ID, 0))
		}
		versions, err := s.versionsRead(ctx, c.Database, j.check)
		if err != nil {
			return err
		}
		// Such a job alerts by itself when it is flagged.
		quiet := j.Problem != "" && !job.IsBackfill() && (job.Unattended() || job.ParentID != 0)
		if result, settled := s.resultAfter(c, j, versions); settled {
			problems = append(problems, s.Catalog.RecordCheck(ctx, j.check.ID, result, quiet))
		}
	}
	return errors.Join(problems...)
}

// resultAfter works out how all of a table stands from how it stood, and from what the load's rows did.
func (s *Service) resultAfter(c *load.Case, j judgement, versions map[string]int64) (result catalog.CheckResult, settled bool) {
	if j.whole {
		return s.resultOf(j.Finding, versions), true
	}
	before := maps.Clone(versions)
	before[j.check.Table] = c.Table.Version
	known := maps.Equal(before, j.check.Versions)
	// Such a check also reads the rows that the load has left alone.
	parent, _ := Referenced(j.check.CheckDefinition)
	readsOthers := parent == j.check.Table
	switch {
	case known && j.check.Status == catalog.CheckPassing && (onlyAdds(c) || !readsOthers):
		return s.resultOf(j.Finding, versions), true
	case known && j.Problem == "" && onlyAdds(c) && !readsOthers:
		return s.resultOf(Finding{Problem: j.check.Problem}, versions), true
	case j.Problem != "":
		// It fails for sure. Without versions, all its rows are yet to be counted.
		return s.resultOf(j.Finding, nil), true
	}
	return result, false
}

// keepReferences spares the checks that look values up in the load's table, since more rows there fail none of them.
func (s *Service) keepReferences(ctx context.Context, c *load.Case, checks []catalog.Check) error {
	if c.Table == nil || !onlyAdds(c) {
		return nil
	}
	for _, check := range checks {
		parent, _ := Referenced(check.CheckDefinition)
		passed := check.Status == catalog.CheckPassing && check.Versions[parent] == c.Table.Version
		if parent != c.Request.Table || parent == check.Table || !passed {
			continue
		}
		check.Versions[parent] = c.Entry.ID
		if err := s.Catalog.RecordCheck(ctx, check.ID, check.CheckResult, true); err != nil {
			return err
		}
	}
	return nil
}

func onlyAdds(c *load.Case) bool {
	return !c.Entry.Replaced() && c.Entry.Counts.Changed+c.Entry.Counts.Deleted == 0
}

// riskOf returns nil if no check has failed.
func riskOf(level load.Level, failed []judgement) *load.Risk {
	if len(failed) == 0 {
		return nil
	}
	sentences := make([]string, len(failed))
	ids := make([]int64, len(failed))
	for i, j := range failed {
		ids[i] = j.check.ID
		sentences[i] = fmt.Sprintf("The check '%s' of %s failed. %s%s", Describe(j.check.CheckDefinition), j.check.Table, j.Problem, quoteRows(j.Rows))
	}
	note := fault.Notef("%s", strings.Join(sentences, ". ")).WithRemedy(seeChecks(failed[0].check))
	note.Cause = fault.NewCause(Failed, level, ids)
	return &load.Risk{Kind: Failed, Level: level, Note: note}
}

func seeChecks(check catalog.Check) fault.Remedy {
	return fault.Do("See the table's checks", fault.ShowChecks, fault.Target{Database: check.Database, Table: check.Table})
}

// quoteRows spells the start of some rows, to end a sentence.
func quoteRows(grid record.Grid) string {
	if len(grid.Rows) == 0 || len(grid.Columns) == 0 {
		return ""
	}
	var rows []string
	for _, row := range grid.Rows[:min(len(grid.Rows), quotedRows)] {
		var cells []string
		for i, cell := range row[:min(len(grid.Columns), quotedColumns)] {
			if grid.Columns[i].Name != record.TimeColumn || i == 0 {
				cells = append(cells, grid.Columns[i].Name+" "+shorten(string(cell.JSON()), quotedRunes))
			}
		}
		rows = append(rows, "("+strings.Join(cells, ", ")+")")
	}
	if len(grid.Rows) > quotedRows {
		return ", such as " + strings.Join(rows, ", ")
	}
	return ": " + strings.Join(rows, ", ")
}
