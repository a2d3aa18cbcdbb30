// Package record holds the types in which data moves through Sluice: logical
// types, columns, batches of cells, and the accounting of a load.
package record

// Type is a column's logical type.
type Type string

const (
	// Untyped is the type of a column that has held only nulls, and of a field
	// whose type is left to be guessed.
	Untyped   Type = ""
	Long      Type = "long"
	Double    Type = "double"
	Boolean   Type = "boolean"
	String    Type = "string"
	Timestamp Type = "timestamp"
	Date      Type = "date"
	JSON      Type = "json"
)

// Types lists the types that a person can choose.
var Types = []Type{String, Long, Double, Boolean, Timestamp, Date, JSON}

// Formats settle text that can be read two ways. A time column's format may
// also be a strptime pattern.
const (
	DayFirst     = "dmy"
	MonthFirst   = "mdy"
	DecimalPoint = "1,234.5"
	DecimalComma = "1.234,5"
)

// TimeColumn is the indexed column of Unix seconds that every table has.
const TimeColumn = "time"

const (
	// MaxColumns is SQLite's limit of 2,000, less the time and the row id.
	MaxColumns = 1998
	// MaxRecordBytes bounds one row of input.
	MaxRecordBytes = 16 << 20
)

// Field is one named value of the input. Its Type is set only where a config,
// a connector or the file itself declares it.
type Field struct {
	Name   string `json:"name" yaml:"name"`
	Type   Type   `json:"type,omitempty" yaml:"type"`
	Format string `json:"format,omitempty" yaml:"format"`
	// Timezone is the zone of times that carry none.
	Timezone string `json:"timezone,omitempty" yaml:"timezone"`
}

// Column is one column of a table or a result.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Field identifies the input field that fills the column, so that the
	// field finds it again in later loads.
	Field string `json:"field,omitempty"`
	// Format is the date order or number format that earlier loads settled.
	Format string `json:"format,omitempty"`
	// Unit is the currency sign that the numbers came with, or Percent.
	Unit string `json:"unit,omitempty"`
	// Renamed says that a person gave the column its name, and RetypedFrom is the
	// type that it had before one changed that. A load that replaces the table keeps both.
	Renamed     bool `json:"renamed,omitempty"`
	RetypedFrom Type `json:"retyped_from,omitempty"`
	// Unnamed says that a result's column has only the text of its expression for a name.
	Unnamed bool `json:"unnamed,omitempty"`
}

// HoldsTimesAsText reports whether a person turned a column of times into text. Its
// values are then spelled as stored times are, and its Format is still theirs.
func (c Column) HoldsTimesAsText() bool {
	return c.Type == String && (c.RetypedFrom == Timestamp || c.RetypedFrom == Date)
}

// Percent is the Unit of numbers that came as percentages. 12.5% is stored as 0.125.
const Percent = "%"

// ColumnNames returns the name of each column.
func ColumnNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// IsTime reports whether the column is the one that has each row's time, in Unix seconds.
func (c Column) IsTime() bool { return c.Name == TimeColumn && c.Type == Long }
