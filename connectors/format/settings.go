package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/connectors/format/delimited"
	"sluice/connectors/format/text"
	"sluice/db/fault"
	"sluice/db/record"
)

// The values of Settings.Type.
const (
	CSV         = "csv"
	TSV         = "tsv"
	JSON        = "json"
	JSONLines   = "jsonl"
	MessagePack = "msgpack"
	Excel       = "xlsx"
	Parquet     = "parquet"
)

// none turns off a delimiter, quote or escape.
const none = "none"

// Settings is the parser block of a load config. What it leaves open is guessed.
type Settings struct {
	Type    string `json:"type,omitempty" yaml:"type,omitempty"`
	Charset string `json:"charset,omitempty" yaml:"charset,omitempty"`
	// StopOnInvalidRecord is for the caller: a Reader only hands over rejects.
	StopOnInvalidRecord *bool `json:"stop_on_invalid_record,omitempty" yaml:"stop_on_invalid_record,omitempty"`

	Delimiter         string  `json:"delimiter,omitempty" yaml:"delimiter,omitempty"`
	Quote             *string `json:"quote,omitempty" yaml:"quote,omitempty"`
	Escape            *string `json:"escape,omitempty" yaml:"escape,omitempty"`
	TrimIfNotQuoted   *bool   `json:"trim_if_not_quoted,omitempty" yaml:"trim_if_not_quoted,omitempty"`
	CommentLineMarker string  `json:"comment_line_marker,omitempty" yaml:"comment_line_marker,omitempty"`
	NullString        *string `json:"null_string,omitempty" yaml:"null_string,omitempty"`
	TextGuards        string  `json:"text_guards,omitempty" yaml:"text_guards,omitempty"`
	BackslashEscapes  string  `json:"backslash_escapes,omitempty" yaml:"backslash_escapes,omitempty"`

	Sheet string `json:"sheet,omitempty" yaml:"sheet,omitempty"`
	// SkipHeaderLines counts the lines above the data, the header among them.
	SkipHeaderLines *int `json:"skip_header_lines,omitempty" yaml:"skip_header_lines,omitempty"`
	// SkipLines counts the lines above the header.
	SkipLines            *int   `json:"skip_lines,omitempty" yaml:"skip_lines,omitempty"`
	Header               *bool  `json:"header,omitempty" yaml:"header,omitempty"`
	TotalsRow            string `json:"totals_row,omitempty" yaml:"totals_row,omitempty"`
	SecondHeaderRow      string `json:"second_header_row,omitempty" yaml:"second_header_row,omitempty"`
	RepeatedHeader       string `json:"repeated_header,omitempty" yaml:"repeated_header,omitempty"`
	Footer               string `json:"footer,omitempty" yaml:"footer,omitempty"`
	LaterTables          string `json:"later_tables,omitempty" yaml:"later_tables,omitempty"`
	AllowOptionalColumns bool   `json:"allow_optional_columns,omitempty" yaml:"allow_optional_columns,omitempty"`
	AllowExtraColumns    bool   `json:"allow_extra_columns,omitempty" yaml:"allow_extra_columns,omitempty"`

	Root                 string `json:"root,omitempty" yaml:"root,omitempty"`
	RecordShape          string `json:"record_shape,omitempty" yaml:"record_shape,omitempty"`
	FlattenJSONArray     *bool  `json:"flatten_json_array,omitempty" yaml:"flatten_json_array,omitempty"`
	InvalidStringEscapes string `json:"invalid_string_escapes,omitempty" yaml:"invalid_string_escapes,omitempty"`

	// FolderColumns, unless false, makes a column of each name=value folder in a file's path.
	FolderColumns *bool `json:"folder_columns,omitempty" yaml:"folder_columns,omitempty"`
	// FileNameColumn names a column for each row's file.
	FileNameColumn string `json:"file_name_column,omitempty" yaml:"file_name_column,omitempty"`

	DefaultTimezone string   `json:"default_timezone,omitempty" yaml:"default_timezone,omitempty"`
	Columns         []Column `json:"columns,omitempty" yaml:"columns,omitempty"`

	_ struct{} `unused:"newline,default_date,max_quoted_size_limit"`
}

// Column declares one field of a file.
type Column struct {
	Name     string      `json:"name" yaml:"name"`
	Type     record.Type `json:"type,omitempty" yaml:"type,omitempty"`
	Format   string      `json:"format,omitempty" yaml:"format,omitempty"`
	Timezone string      `json:"timezone,omitempty" yaml:"timezone,omitempty"`
	// ElementAt is a JSON pointer to the value within a record.
	ElementAt string `json:"element_at,omitempty" yaml:"element_at,omitempty"`
}

// Check reports every setting that is wrong whatever the file.
func (s Settings) Check() error {
	var problems []error
	check := func(ok bool, name, format string, args ...any) {
		if !ok {
			problems = append(problems, fault.Field(name, format, args...))
		}
	}
	checkZone := func(name, zone string) {
		_, err := record.Zone(zone)
		check(err == nil, name, "%w", err)
	}
	_, err := text.Charset(s.Charset)
	problems = append(problems, s.respellChoices(), err)
	checkZone("default_timezone", s.DefaultTimezone)

	delimiter := mark(s.Delimiter)
	check(len(delimiter) <= 8 && !strings.ContainsAny(delimiter, "\r\n"), "delimiter", "must be a few characters on one line, such as a comma, or tab, space, spaces or none")
	for i, value := range []*string{s.Quote, s.Escape} {
		if value != nil {
			m := mark(*value)
			check(m == "" || len(m) == 1 && m[0] > ' ' && !strings.Contains(delimiter, m), []string{"quote", "escape"}[i], "must be one ASCII character other than the delimiter, or none")
		}
	}
	check(s.Quote != nil || !strings.Contains(delimiter, `"`), "delimiter", "must differ from the quote")
	check(!strings.ContainsAny(s.CommentLineMarker, "\r\n"), "comment_line_marker", "must be on one line")
	check(s.SkipLines == nil || *s.SkipLines >= 0, "skip_lines", "must be at least 0")
	check(s.SkipHeaderLines == nil || *s.SkipHeaderLines >= 0, "skip_header_lines", "must be at least 0")
	check(s.SkipLines == nil || s.SkipHeaderLines == nil, "skip_lines", "cannot be used with skip_header_lines, which counts the header too; remove one")

	check(len(s.Columns) <= record.MaxColumns, "columns", "has more than the limit of %d", record.MaxColumns)
	for i, column := range s.Columns {
		at := fmt.Sprintf("columns[%d].", i)
		check(column.Name != "", at+"name", "this is required")
		check(column.Type == record.Untyped || slices.Contains(record.Types, column.Type), at+"type", "%q is not one of %v", column.Type, record.Types)
		checkZone(at+"timezone", column.Timezone)
	}
	return errors.Join(problems...)
}

// respellChoices gives each setting that is one of a list its standard spelling.
func (s *Settings) respellChoices() error {
	var problems []error
	respell := func(name string, setting *string) {
		if *setting == "" {
			return
		}
		value, err := resolve(name, *setting)
		problems = append(problems, err)
		if err == nil {
			*setting = value
		}
	}
	respell("type", &s.Type)
	respell("text_guards", &s.TextGuards)
	respell("backslash_escapes", &s.BackslashEscapes)
	respell("totals_row", &s.TotalsRow)
	respell("second_header_row", &s.SecondHeaderRow)
	respell("repeated_header", &s.RepeatedHeader)
	respell("footer", &s.Footer)
	respell("later_tables", &s.LaterTables)
	respell("record_shape", &s.RecordShape)
	respell("invalid_string_escapes", &s.InvalidStringEscapes)
	return errors.Join(problems...)
}

// markNames are the names of marks that are hard to type or to see.
var markNames = map[string]string{"tab": "\t", `\t`: "\t", "space": " ", "spaces": delimited.Aligned, none: ""}

// mark returns the text that a delimiter, quote or escape setting stands for.
func mark(setting string) string {
	if text, ok := markNames[setting]; ok {
		return text
	}
	return setting
}

// WithoutHeaderCount restates skip_header_lines as skip_lines and header.
func (s Settings) WithoutHeaderCount() Settings {
	if s.SkipHeaderLines == nil {
		return s
	}
	lines := *s.SkipHeaderLines
	if s.Header == nil {
		s.Header = new(lines > 0)
	}
	if *s.Header {
		lines--
	}
	s.SkipHeaderLines = nil
	if lines > 0 {
		s.SkipLines = &lines
	}
	return s
}
