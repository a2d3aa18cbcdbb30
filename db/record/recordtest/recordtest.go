// Package recordtest spells columns and rows briefly, for tests.
package recordtest

import (
	"strings"

	"sluice/db/record"
)

// Columns parses "id:long note" and adds time.
func Columns(spec string) []record.Column {
	var parsed []record.Column
	for field := range strings.FieldsSeq(spec + " time:long") {
		name, columnType, _ := strings.Cut(field, ":")
		parsed = append(parsed, record.Column{Name: name, Type: record.Type(columnType)})
	}
	return parsed
}

// Spec is the reverse of Columns, with time.
func Spec(columns []record.Column) string {
	var parts []string
	for _, column := range columns {
		parts = append(parts, strings.TrimSuffix(column.Name+":"+string(column.Type), ":"))
	}
	return strings.Join(parts, " ")
}

// Batch holds rows of int, float64, bool, string and nil.
func Batch(rows ...[]any) *record.Batch {
	batch := new(record.Batch)
	for n, values := range rows {
		for i, value := range values {
			if n == 0 {
				batch.AddVector(record.Field{})
			}
			var cell record.Cell
			switch v := value.(type) {
			case int:
				cell = record.IntCell(int64(v))
			case float64:
				cell = record.FloatCell(v)
			case bool:
				cell = record.BoolCell(v)
			case string:
				cell = batch.Store(record.Text, []byte(v))
			}
			batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, cell)
		}
		batch.Lines = append(batch.Lines, int64(n))
	}
	return batch
}

// Render writes rows as "1,a;2,null".
func Render(rows ...[]record.Value) string {
	lines := make([]string, len(rows))
	for i, values := range rows {
		cells := make([]string, len(values))
		for j, value := range values {
			cells[j] = value.Text
			if value.Kind == record.Null {
				cells[j] = "null"
			}
		}
		lines[i] = strings.Join(cells, ",")
	}
	return strings.Join(lines, ";")
}
