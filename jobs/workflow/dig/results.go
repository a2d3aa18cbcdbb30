package dig

import (
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"sluice/db/record"
)

// The variables that tasks leave for others.
const (
	lastResults = "td.last_results"
	eachRow     = "td.each"
	lastContent = "http.last_content"
)

// Row is a row of a query's result, by column.
type Row map[string]record.Value

func (r Row) value() Value {
	var members []Value
	for _, column := range slices.Sorted(maps.Keys(r)) {
		member := cellValue(r[column])
		member.key = column
		members = append(members, member)
	}
	return collection(objectShape, members)
}

func cellValue(cell record.Value) Value {
	switch {
	case cell.Kind == record.Null:
		value := textFrom(fromJob, "")
		value.shape = nullShape
		return value
	case cell.Kind == record.Nested && gjson.Valid(cell.Text):
		return fromJSON(fromJob, gjson.Parse(cell.Text), 0)
	case cell.Kind == record.Text, cell.Kind == record.Bare:
		return textFrom(fromJob, cell.Text)
	default:
		return typed(fromJob, cell.Text)
	}
}

// Results is what tasks leave for those after them.
type Results struct {
	variables map[string]Value
}

// JobResults is what a load or a query leaves.
func JobResults(id, records int64) Results {
	return jobResults(number(float64(id)).from(fromJob), number(float64(records)).from(fromJob))
}

// PendingJobResults stands for those of a job that has not run, while a workflow is checked.
func PendingJobResults() Results { return jobResults(pending(fromJob), pending(fromJob)) }

func jobResults(id, records Value) Results {
	return Results{map[string]Value{"td.last_job_id": id, "td.last_job.id": id, "td.last_job.num_records": records}}
}

// RowResults is what store_last_results leaves. A nil row is still to come.
func RowResults(row Row) Results {
	if row == nil {
		return Results{map[string]Value{lastResults: pending(fromJob)}}
	}
	return Results{map[string]Value{lastResults: row.value()}}
}

// ContentResults is what store_content leaves. A nil reply is still to come.
func ContentResults(reply *string) Results {
	if reply == nil {
		return Results{map[string]Value{lastContent: pending(fromJob)}}
	}
	return Results{map[string]Value{lastContent: textFrom(fromJob, *reply)}}
}

// Then returns the results once a later task has left its own.
func (r Results) Then(later Results) Results {
	variables := map[string]Value{}
	maps.Copy(variables, r.variables)
	maps.Copy(variables, later.variables)
	return Results{variables}
}

// After returns the scope with the results of earlier tasks.
func (s Scope) After(r Results) Scope {
	for name, value := range r.variables {
		s = s.with(name, value)
	}
	return s
}

// AfterError returns the scope of an _error task. Without an error, its message is pending.
func (s Scope) AfterError(err error) Scope {
	message := pending(fromJob)
	if err != nil {
		message = textFrom(fromJob, err.Error())
	}
	return s.with("error.message", message).with("error.stacktrace", Value{})
}
