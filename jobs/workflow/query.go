package workflow

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

const (
	previewRows = 20
	// maxRowBytes bounds the row that store_last_results keeps.
	maxRowBytes = 1 << 20
)

// queryTask is what a td> task asks for.
type queryTask struct {
	order          query.Order
	store, preview bool
	download       string
}

func (s *session) prepareQuery(step *dig.Step) action {
	q := queryTask{store: step.Bool(step.Param("store_last_results")), preview: step.Bool(step.Param("preview"))}
	q.order.SQL, q.order.Engine = s.statement(step), step.Value(step.Param("engine")).String()
	q.order.Database, q.order.ScheduledAt = s.database(step, nil, access.Read), s.run.SessionTime
	if node := step.Param("download_file"); node != nil {
		var err error
		q.download, err = dig.Inside(node.Place, step.Value(node).String())
		step.Fail(err)
	}
	switch create, insert := step.Param("create_table"), step.Param("insert_into"); {
	case create != nil && insert != nil:
		step.Fail(insert.Errorf("a query can have create_table or insert_into, not both"))
	case create != nil:
		q.order.Into = destination(s.table(step, create), record.Replace)
	case insert != nil:
		q.order.Into = destination(s.table(step, insert), record.Append)
	}
	a := action{leaves: dig.Results{Pending: true}, do: q.do}
	if q.store {
		a.leaves.Row = map[string]string{}
	}
	return a
}

func destination(p place, mode record.Mode) *query.Destination {
	return &query.Destination{Database: p.database, Table: p.table, Mode: mode}
}

// statement reads the SQL: a file or `query` with its variables, or `data` as it is.
func (s *session) statement(step *dig.Step) string {
	node := step.OneOf("query", "data")
	switch {
	case node == nil:
		return ""
	case node.Key == "data":
		return node.Text
	case node == step.Command:
		name := step.Value(node)
		if name.Pending {
			step.Unread()
			return ""
		}
		var err error
		if node, err = dig.ReadText(s.folder.Files, node.Place, name.String()); err != nil {
			step.Fail(err)
			return ""
		}
	}
	if strings.TrimSpace(node.Text) == "" {
		step.Fail(node.Errorf("the query is empty"))
	}
	return step.Value(node).SQL()
}

func (q queryTask) do(ctx context.Context, task *running) error {
	database, what := q.order.Database, "queries "+q.order.Database
	if into := q.order.Into; into != nil {
		database, what = into.Database, "writes a query's result to "+place{into.Database, into.Table}.String()
	}
	task.state.Changes, task.state.Download = q.order.Changes(), q.download
	// Under the same load id, a script goes on after the statements that an earlier try committed.
	earlier, err := task.jobOf(ctx, task.state.TaskOutcome)
	if err != nil {
		return err
	}
	q.order.LoadID = cmp.Or(q.order.LoadID, earlier.LoadID)
	job, err := task.child(ctx, database, what, func(key string) (catalog.Job, error) {
		q.order.DomainKey, q.order.Notes = key, []string{task.origin()}
		return task.Queries.Issue(ctx, task.actor, q.order)
	})
	task.state.Read = append([]string{q.order.Database}, query.ReportOf(job).Others...)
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
		task.state.Row, err = firstRow(head)
	}
	return err
}

// firstRow gives empty text for a NULL, and for every column of a result without rows.
func firstRow(grid record.Grid) (map[string]string, error) {
	row, size := map[string]string{}, 0
	for i, column := range grid.Columns {
		row[column.Name] = ""
		if len(grid.Rows) > 0 && grid.Rows[0][i].Kind != record.Null {
			row[column.Name] = grid.Rows[0][i].Text
		}
		size += len(row[column.Name])
		if size > maxRowBytes {
			return nil, fmt.Errorf("store_last_results keeps a row of at most %d MiB; select less", maxRowBytes>>20)
		}
	}
	return row, nil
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
