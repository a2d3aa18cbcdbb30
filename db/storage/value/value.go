// Package value goes between people's text, logical types and the way that values are stored.
package value

import (
	"encoding/json"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// longestNumber has room for any double, written out.
const longestNumber = 700

var (
	// plainNumber leaves out padded codes and phone numbers.
	plainNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$`)
	timeLayouts = []string{time.DateTime, time.DateTime + "Z07:00", "2006-01-02 15:04", time.DateOnly}
	// pastNanoseconds matches the fractions that time.Parse would cut short.
	pastNanoseconds = regexp.MustCompile(`[.,][0-9]{10}`)
)

// Parse reads text as a stored value of a type, if that keeps it exactly.
func Parse(b *record.Batch, text string, to record.Type, zone *time.Location) (cell record.Cell, fits bool) {
	switch to {
	case record.Long:
		whole := strings.TrimSuffix(text, ".0")
		n, _ := strconv.ParseInt(whole, 10, 64)
		return record.IntCell(n), strconv.FormatInt(n, 10) == whole
	case record.Double:
		f, err := strconv.ParseFloat(text, 64)
		return record.FloatCell(f), err == nil && len(text) <= longestNumber && plainNumber.MatchString(text) && sameNumber(text, strconv.FormatFloat(f, 'g', -1, 64))
	case record.Boolean:
		is, err := strconv.ParseBool(text)
		return record.BoolCell(is), err == nil
	case record.Date:
		t, fits := ParseTime(text, zone)
		return b.Store(record.Text, t.AppendFormat(nil, time.DateOnly)), fits && t.Equal(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, zone))
	case record.Timestamp:
		t, fits := ParseTime(text, zone)
		layout := time.DateTime + ".999999999"
		if zone != time.UTC {
			layout += "-07:00"
		}
		return b.Store(record.Text, t.AppendFormat(nil, layout)), fits
	}
	return b.Store(record.Text, []byte(text)), to != record.JSON || json.Valid([]byte(text))
}

// Operand reads a person's text for comparing with a column, of a table in a time zone.
func Operand(column record.Column, text, timezone string) (record.Value, error) {
	zone, err := record.Zone(timezone)
	if err != nil {
		return record.Value{}, err
	}
	var b record.Batch
	cell, fits := Parse(&b, text, column.Type, zone)
	if !fits && column.Type == record.Long {
		cell, fits = Parse(&b, text, record.Double, zone)
	}
	if !fits {
		return record.Value{}, fault.New(fault.Invalid, "Column %s is a %s, and %.80q is not one", column.Name, column.Type, text)
	}
	return b.Value(cell), nil
}

func sameNumber(a, b string) bool {
	if a == b {
		return true
	}
	x, _ := new(big.Rat).SetString(a)
	y, _ := new(big.Rat).SetString(b)
	return x.Cmp(y) == 0
}

// ParseTime reads an ISO 8601 time or date, which is in zone unless it has an offset.
func ParseTime(text string, zone *time.Location) (time.Time, bool) {
	text = strings.Replace(text, "T", " ", 1)
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t.In(zone), !pastNanoseconds.MatchString(text)
		}
	}
	return time.Time{}, false
}

// RestoreKinds tells booleans from longs and JSON from text, which SQLite does not.
func RestoreKinds(b *record.Batch, columns []record.Column) {
	for i, column := range columns {
		if column.Type != record.Boolean && column.Type != record.JSON {
			continue
		}
		cells := b.Vectors[i].Cells
		for row, cell := range cells {
			switch {
			case column.Type == record.Boolean && cell.Kind == record.Int:
				cells[row] = record.BoolCell(cell.Int() != 0)
			case column.Type == record.JSON && cell.Kind == record.Text:
				cells[row].Kind = record.Nested
			}
		}
	}
}
