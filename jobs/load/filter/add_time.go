package filter

import (
	"cmp"
	"fmt"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load/convert"
)

// timeSource gives the rows of a batch their times, calling set for each that has one.
type timeSource func(b *record.Batch, set func(row int, t time.Time), invalid *Rejection)

func (b *builder) addTime(s Spec) step {
	if s.ToColumn == nil {
		b.refuse("to_column", "this is required")
		return nil
	}
	to := *s.ToColumn
	b.require("to_column.name", to.Name)
	unit := b.unit("to_column.", to.UnixTimestampUnit)
	to.Type = cmp.Or(to.Type, record.Timestamp)
	switch {
	case to.Type != record.Timestamp && to.Type != record.Long:
		b.refuse("to_column.type", "must be timestamp or long")
	case to.Type == record.Timestamp && to.Name == record.TimeColumn:
		to.Type, unit = record.Long, convert.Seconds // as every table's time is
	}

	var source timeSource
	switch {
	case (s.FromColumn == nil) == (s.FromValue == nil):
		b.refuse("from_column", "give either from_column or from_value")
	case s.FromColumn != nil:
		source = b.fromColumn(*s.FromColumn)
	default:
		source = b.fromValue(*s.FromValue)
	}

	var cells []record.Cell
	return func(batch *record.Batch) error {
		cells = append(cells[:0], make([]record.Cell, batch.Len())...)
		var invalid Rejection
		source(batch, func(row int, t time.Time) {
			if to.Type == record.Long {
				cells[row] = record.IntCell(unit.Count(t))
				return
			}
			start := len(batch.Data)
			batch.Data = t.UTC().AppendFormat(batch.Data, time.RFC3339Nano)
			cells[row] = record.Span(record.Text, start, len(batch.Data))
		}, &invalid)
		if i := find(batch, to.Name); i >= 0 {
			name := to.Name
			for find(batch, name) >= 0 {
				name += "_"
			}
			batch.Vectors[i].Name = name
		}
		i := batch.AddVector(record.Field{Name: to.Name, Type: to.Type})
		copy(batch.Vectors[i].Cells, cells)
		invalid.RemoveFrom(batch)
		return nil
	}
}

func (b *builder) unit(key, name string) convert.Unit {
	unit := convert.Unit(name)
	if err := unit.Check(); err != nil {
		b.check(key+"unix_timestamp_unit", err)
		return ""
	}
	return unit
}

func (b *builder) timeFormat(key, format string) {
	_, err := convert.CheckField(record.Field{Type: record.Timestamp, Format: format})
	b.check(key+"timestamp_format", err)
}

func (b *builder) fromColumn(from FromColumn) timeSource {
	b.require("from_column.name", from.Name)
	b.timeFormat("from_column.", from.TimestampFormat)
	b.zone("from_column.timezone", from.Timezone)
	b.wanted = []string{from.Name}
	unit := b.unit("from_column.", from.UnixTimestampUnit)
	return func(batch *record.Batch, set func(int, time.Time), invalid *Rejection) {
		i := find(batch, from.Name)
		if i < 0 {
			return
		}
		vector := batch.Vectors[i]
		zone := b.zone("", cmp.Or(from.Timezone, vector.Timezone))
		reader := convert.NewTimeReader(cmp.Or(from.TimestampFormat, vector.Format), zone, unit)
		for row, cell := range vector.Cells {
			if cell.Kind == record.Null || convert.IsBlank(batch, cell) {
				continue
			}
			if t, ok := reader.Read(batch, cell); ok {
				set(row, t)
			} else {
				invalid.Add(batch, row, from.Name, fmt.Sprintf("add_time cannot read %q as a time",
					convert.Excerpt(batch, cell)), givePattern)
			}
		}
	}
}

func (b *builder) fromValue(from FromValue) timeSource {
	b.timeFormat("from_value.", from.TimestampFormat)
	zone, unit := b.zone("from_value.timezone", from.Timezone), b.unit("from_value.", from.UnixTimestampUnit)
	read := func(key, text string) time.Time {
		var batch record.Batch
		cell := batch.Store(record.Bare, []byte(text))
		for _, format := range []string{from.TimestampFormat, ""} {
			if t, ok := convert.NewTimeReader(format, zone, unit).Read(&batch, cell); ok {
				return t
			}
		}
		b.refuse("from_value."+key, "needs a time such as 2026-09-21 14:13:20 +0000, or a Unix time")
		return time.Time{}
	}
	first, last := b.Start, b.Start
	switch from.Mode {
	case "upload_time":
	case "fixed_time", "":
		first = read("value", from.Value)
		last = first
	case "incremental_time":
		first, last = read("from", from.From), read("to", from.To)
		if !last.IsZero() && last.Before(first) {
			b.refuse("from_value.to", "this is before from")
		}
	default:
		b.refuse("from_value.mode", "%q is not one of fixed_time, incremental_time and upload_time", from.Mode)
	}
	next := first
	return func(batch *record.Batch, set func(int, time.Time), _ *Rejection) {
		for row := range batch.Len() {
			set(row, next)
			next = next.Add(time.Second)
			if next.After(last) {
				next = first
			}
		}
	}
}

// TimeFormatKey is the key of the pattern in which add_time reads a column.
const TimeFormatKey = "filters[].from_column.timestamp_format"

var givePattern = fault.Choose("Give the pattern of the times", TimeFormatKey)
