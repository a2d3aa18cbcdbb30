package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

const previewRows = 20

// queryTask is what a td> task asks for.
type queryTask struct {
	order          query.Order
	store, preview bool
	download       string
	// secrets are those in the result's URL.
	secrets []string
}

func (s *session) prepareQuery(ctx context.Context, step *dig.Step) action {
	q := queryTask{order: s.readOrder(step), store: step.Bool(step.Param("store_last_results")), preview: step.Bool(step.Param("preview"))}
	if node := step.Param("download_file"); node != nil {
		var err error
		q.download, err = dig.Inside(node.Place, step.Value(node).String())
		step.Fail(err)
	}
	to := s.readResult(ctx, step)
	q.order.Into, q.order.Export, q.secrets = to.into, to.export, to.secrets
	if table := s.readTable(step, to.node); table != nil {
		q.order.Into = table
	}
	s.noteUse(step, Use{Order: q.order})
	a := action{leaves: dig.PendingJobResults(), do: q.do}
	if q.store {
		a.leaves = a.leaves.Then(dig.RowResults(nil))
	}
	return a
}

// prepareSaved reads a td_run> task, which names a saved query.
func (s *session) prepareSaved(ctx context.Context, step *dig.Step) action {
	name := step.Value(step.Command)
	var saved query.Saved
	var err error
	if !name.Pending {
		saved, err = s.Queries.ByName(ctx, s.actor, name.String())
	}
	if s.lacks != nil && fault.KindOf(err) == fault.NotFound {
		s.lacks.queries[name.String()], err = true, nil
	}
	step.FailAt(step.Command, err)
	q := queryTask{order: saved.Order}
	q.order.ScheduledAt, q.order.Timezone = s.run.SessionTime, saved.Schedule.Timezone
	return action{leaves: dig.PendingJobResults(), do: q.do}
}

func (s *session) readOrder(step *dig.Step) query.Order {
	return query.Order{
		Spec:     query.Spec{SQL: s.statement(step), Engine: step.Value(step.Param("engine")).String()},
		Database: s.database(step, nil, access.Read), ScheduledAt: s.run.SessionTime, Timezone: s.workflow.Zone.String(),
	}
}

var tableModes = map[string]record.Mode{"create_table": record.Replace, "insert_into": record.Append, "merge_into": record.Merge}

// readTable returns the table that receives the result, or nil. taken is a parameter that has already said where it goes.
func (s *session) readTable(step *dig.Step, taken *dig.Node) (into *query.Destination) {
	for _, name := range slices.Sorted(maps.Keys(tableModes)) {
		node := step.Param(name)
		if node == nil {
			continue
		}
		if taken != nil {
			step.Fail(node.Errorf("a query can have %s or %s, not both", taken.Key, name))
		}
		table := s.table(step, node)
		into, taken = &query.Destination{Database: table.database, Table: table.table, Mode: tableModes[name]}, node
	}
	keys, merges := step.Param("merge_keys"), into != nil && into.Mode == record.Merge
	if merges != (keys != nil) {
		step.Fail(cmp.Or(keys, taken).Errorf("merge_into and merge_keys go together, as in merge_keys: [id]"))
	} else if merges {
		into.MergeKeys = step.Texts(keys)
	}
	return into
}

// statement reads the SQL: a file or `query` with its variables, or `data` as it is.
func (s *session) statement(step *dig.Step) string {
	node := s.text(step, step.OneOf("query", "data"))
	switch {
	case node == nil:
		return ""
	case node.Key == "data":
		return node.Text
	case strings.TrimSpace(node.Text) == "":
		step.Fail(node.Errorf("the query is empty"))
	}
	return step.Value(node).SQL()
}

// run returns the query's job once it has succeeded.
func (q queryTask) run(ctx context.Context, task *running) (catalog.Job, error) {
	database, what := q.order.Database, "queries "+q.order.Database
	if into := q.order.Into; into != nil {
		database, what = into.Database, "writes a query's result to "+place{into.Database, into.Table}.String()
	}
	if q.order.Export != nil {
		what = "sends a query's result to " + q.order.Export.URL
	}
	task.state.Changes, task.state.Download = q.order.Changes() || q.order.Export != nil, q.download
	// Under the same load id, a script goes on after the statements that an earlier try committed,
	// and a result is delivered once.
	earlier, err := task.jobOf(ctx, task.state.TaskOutcome)
	if err != nil {
		return earlier, err
	}
	if err := task.bind(ctx, q.secrets); err != nil {
		return earlier, err
	}
	q.order.LoadID = earlier.LoadID
	job, err := task.child(ctx, database, what, func(key string) (catalog.Job, error) {
		q.order.DomainKey, q.order.Notes = key, []string{task.origin()}
		return task.Queries.Issue(ctx, task.actor, q.order)
	})
	task.state.Read = append([]string{q.order.Database}, query.ReportOf(job).Others...)
	return job, err
}

func (q queryTask) do(ctx context.Context, task *running) error {
	job, err := q.run(ctx, task)
	if err != nil || (!q.store && !q.preview) {
		return err
	}
	result, err := task.Queries.Result(context.WithoutCancel(ctx), task.actor, job.ID)
	if err != nil {
		return err
	}
	defer result.Close()
	head, err := result.Head(previewRows)
	if err == nil && q.preview {
		task.logf("begins with:\n%s", previewText(head))
	}
	if err == nil && q.store {
		task.state.TaskRow, err = firstRow(head)
	}
	return err
}

func previewText(grid record.Grid) string {
	cells := record.ColumnNames(grid.Columns)
	lines := []string{strings.Join(cells, " | ")}
	for _, row := range grid.Rows {
		for i, value := range row {
			cells[i] = fmt.Sprintf("%.100s", value.JSON())
		}
		lines = append(lines, strings.Join(cells, " | "))
	}
	return strings.Join(lines, "\n")
}
