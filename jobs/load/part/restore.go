package part

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"sluice/db/record"
	"sluice/jobs/load/convert"
)

func (l Label) valid() bool {
	for _, f := range l.Fields {
		_, err := convert.CheckField(record.Field{Type: f.Type, Format: f.Format, Timezone: f.Timezone})
		if err != nil || f.Kind != record.Null && !isTextKind(f.Kind) {
			return false
		}
	}
	_, err := convert.CheckField(l.TimeFrom)
	return err == nil && l.Run != "" && isTextKind(l.Kind)
}

// Restore makes a batch that was read from the part what its file gave. zone is
// that of the table, which the part's maker did not know.
func (l Label) Restore(b *record.Batch, zone *time.Location) {
	if l.Run == "" {
		return
	}
	var times, from []record.Cell
	for i := range b.Vectors {
		vector := &b.Vectors[i]
		if vector.Name == Time.Name {
			vector.Field, times = Time, vector.Cells
			continue
		}
		f := l.Fields[vector.Name]
		vector.Type, vector.Format, vector.Timezone = f.Type, f.Format, cmp.Or(f.Timezone, vector.Timezone)
		restoreKinds(b, vector.Cells, l.kindOf(vector.Name))
		if l.kindOf(vector.Name) == record.Bare && !f.Numbers {
			respell(b, vector.Cells)
		}
		if from == nil && vector.Name == l.TimeFrom.Name && f.Timezone == "" {
			from = vector.Cells
		}
	}
	if zone == time.UTC || times == nil || !slices.Contains([]record.Type{record.Timestamp, record.Date}, l.TimeFrom.Type) {
		return
	}
	reader := convert.NewTimeReader(l.TimeFrom.Format, zone, "")
	for row, cell := range from {
		if t, ok := reader.Read(b, cell); ok {
			times[row] = record.IntCell(t.Unix())
		}
	}
}

// respell turns decimals back into their text, whose point settles the column's number format.
func respell(b *record.Batch, cells []record.Cell) {
	for row, cell := range cells {
		if cell.Kind == record.Float {
			start := len(b.Data)
			b.Data = b.AppendText(b.Data, cell)
			cells[row] = record.Span(record.Bare, start, len(b.Data))
		}
	}
}

func restoreKinds(b *record.Batch, cells []record.Cell, usual record.Kind) {
	for row, cell := range cells {
		if cell.Kind != record.Text {
			continue
		}
		kind := usual
		start, end := cell.Bounds()
		if start < end && isTextKind(record.Kind(b.Data[start])) {
			kind = record.Kind(b.Data[start])
			start++
		}
		// These two kinds are copied into JSON as they are.
		if (kind == record.Digits || kind == record.Nested) && !json.Valid(b.Data[start:end]) {
			kind = record.Bare
		}
		cells[row] = record.Span(kind, start, end)
	}
}
