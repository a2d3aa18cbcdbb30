package format

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sluice/connectors/format/delimited"
	"sluice/connectors/format/jsonfile"
	"sluice/connectors/format/table"
	"sluice/connectors/option"
)

var (
	forCSV     = []option.Condition{option.When("type", CSV, TSV)}
	forTables  = []option.Condition{option.When("type", CSV, TSV, Excel)}
	forJSON    = []option.Condition{option.When("type", JSON, JSONLines)}
	keepOrSkip = []option.Item{{Value: table.Keep, Label: "Load it"}, {Value: table.Skip, Label: "Leave it out"}}
	// Unlike a Bool, a choice can be left open.
	yesOrNo = []option.Item{{Value: "true", Label: "Yes", Aliases: []string{"yes"}}, {Value: "false", Label: "No", Aliases: []string{"no"}}}
)

// Options is the form of Settings, without the columns. An empty value is guessed.
var Options = option.Set{
	{Name: "type", Label: "Format", Kind: option.Choice, Help: "The file's format, once decompressed.", Choices: []option.Item{
		{Value: CSV, Label: "CSV"}, {Value: TSV, Label: "TSV"}, {Value: JSON, Label: "JSON"},
		{Value: JSONLines, Label: "JSON Lines", Aliases: []string{"ndjson"}}, {Value: MessagePack, Label: "MessagePack"},
		{Value: Excel, Label: "Excel (xlsx)"}, {Value: Parquet, Label: "Parquet"},
	}},
	{Name: "charset", Label: "Character encoding", Kind: option.Choice, Help: "UTF-8 unless set. A byte order mark overrides it.",
		ShownWhen: []option.Condition{option.When("type", "", CSV, TSV, JSON, JSONLines)},
		Choices: option.Items("Windows-1252", "Shift_JIS", "UTF-8", "UTF-16LE", "UTF-16BE", "EUC-JP", "ISO-2022-JP", "GB18030", "Big5", "EUC-KR",
			"ISO-8859-2", "ISO-8859-15", "Windows-1250", "Windows-1251", "Windows-1253", "Windows-1254", "Windows-1255", "Windows-1256",
			"Windows-1257", "Windows-1258", "Windows-874", "KOI8-R", "Macintosh")},
	{Name: "sheet", Label: "Sheet", Help: "The name of the sheet to load.", ShownWhen: []option.Condition{option.When("type", Excel)}},
	{Name: "delimiter", Label: "Delimiter", Help: "What separates fields: a character, tab, space, spaces for aligned columns, or none for one column.", ShownWhen: forCSV},
	{Name: "header", Label: "Header row", Kind: option.Choice, Choices: yesOrNo, Help: "Whether the table's first row names its columns.", ShownWhen: forTables},
	{Name: "skip_lines", Label: "Lines above the table", Kind: option.Int, Help: "Left empty, titles are found in each file.", ShownWhen: forTables},
	{Name: "totals_row", Label: "Totals row", Kind: option.Choice, Help: "What to do with rows of totals and subtotals.", ShownWhen: forTables, Choices: keepOrSkip},
	{Name: "second_header_row", Label: "Second header row", Kind: option.Choice, Help: "What to do with a row of units or labels below the header.", ShownWhen: forTables, Choices: keepOrSkip, Advanced: true},
	{Name: "repeated_header", Label: "Repeated header", Kind: option.Choice, Help: "What to do with a row that is the header again.", ShownWhen: forTables, Choices: keepOrSkip, Advanced: true},
	{Name: "footer", Label: "Footer", Kind: option.Choice, Help: "What to do with remarks, and with rows below the data such as a tax or a balance.", ShownWhen: forTables, Choices: keepOrSkip, Advanced: true},
	{Name: "later_tables", Label: "Later tables", Kind: option.Choice, Help: "What to do with another table below the first, and all that follows.", ShownWhen: forTables, Choices: keepOrSkip, Advanced: true},
	{Name: "quote", Label: "Quote", Help: "What encloses a field, or none.", ShownWhen: forCSV, Advanced: true},
	{Name: "escape", Label: "Escape", Help: "What comes before a quote within quotes. A doubled quote always works.", ShownWhen: forCSV, Advanced: true},
	{Name: "trim_if_not_quoted", Label: "Trim spaces", Kind: option.Choice, Choices: yesOrNo, Help: "Drop the spaces around unquoted values.", ShownWhen: forCSV, Advanced: true},
	{Name: "null_string", Label: "Null text", Help: "The one text that stands for null, in place of an empty field.", Example: `\N`, ShownWhen: forCSV, Advanced: true},
	{Name: "text_guards", Label: "Text guards", Kind: option.Choice, Help: `What to do with the marks in ="0123" and '0123, which keep a spreadsheet from making it a number.`, ShownWhen: forCSV, Advanced: true,
		Choices: []option.Item{{Value: delimited.Remove, Label: "Remove them"}, {Value: delimited.Keep, Label: "Keep them"}}},
	{Name: "backslash_escapes", Label: "Backslash escapes", Kind: option.Choice, Help: `What to do with \N, \t and \n, as in a text dump of PostgreSQL or MySQL.`, ShownWhen: forCSV, Advanced: true,
		Choices: []option.Item{{Value: delimited.Keep, Label: "Keep it as written"}, {Value: delimited.Decode, Label: "Decode it"}}},
	{Name: "comment_line_marker", Label: "Comment marker", Help: "Lines that start with it are left out.", Example: "#", ShownWhen: forCSV, Advanced: true},
	{Name: "allow_optional_columns", Label: "Allow short rows", Kind: option.Bool, Help: "Fill missing fields with nulls.", ShownWhen: forCSV, Advanced: true},
	{Name: "allow_extra_columns", Label: "Allow long rows", Kind: option.Bool, Help: "Drop the fields past the last column.", ShownWhen: forCSV, Advanced: true},
	{Name: "root", Label: "Path to the records", Help: "Where the records are within an envelope; / is the whole value.", Example: "/data/items", ShownWhen: forJSON},
	{Name: "record_shape", Label: "Shape of the records", Kind: option.Choice, Help: "How each record is written.", ShownWhen: forJSON, Advanced: true,
		Choices: []option.Item{{Value: jsonfile.Objects, Label: "Objects"}, {Value: jsonfile.Arrays, Label: "Arrays"}, {Value: jsonfile.Keyed, Label: "Objects under their ids"},
			{Value: jsonfile.Columns, Label: "One object of columns"}}},
	{Name: "flatten_json_array", Label: "Array items are records", Kind: option.Choice, Choices: yesOrNo, Help: "Yes unless set.", ShownWhen: forJSON, Advanced: true},
	{Name: "invalid_string_escapes", Label: "Invalid escapes", Kind: option.Choice, Help: `What becomes of an escape such as \a. Unless set, it is invalid JSON.`, ShownWhen: forJSON, Advanced: true,
		Choices: []option.Item{{Value: jsonfile.KeepEscapes, Label: "Keep it"}, {Value: jsonfile.SkipEscapes, Label: "Drop it"}, {Value: jsonfile.Unescape, Label: "Drop the backslash"}}},
	{Name: "folder_columns", Label: "Columns from folders", Kind: option.Choice, Choices: yesOrNo, Help: "Whether a folder such as day=2026-09-21 becomes a column. Yes unless set.", Advanced: true},
	{Name: "file_name_column", Label: "Column for the file's name", Help: "Adds a column of this name, which says what file each row came from.", Example: "source_file", Advanced: true},
	{Name: "default_timezone", Label: "Time zone of the file", Help: "The zone of times that name none.", Example: "Asia/Tokyo", Advanced: true},
	{Name: "stop_on_invalid_record", Label: "Stop on an invalid row", Kind: option.Choice, Choices: yesOrNo, Help: "Yes unless set. With No, the other rows load and the invalid ones are kept to view."},
}

// resolve checks one value, whatever the format, and returns its standard spelling.
func resolve(name, value string) (string, error) {
	set := Options.Where(func(f option.Field) bool { return f.Name == name })
	if len(set) == 0 {
		_, err := Options.Resolve(option.Values{name: value})
		return "", err
	}
	set[0].ShownWhen = nil
	if name == "charset" {
		set[0].Choices = nil // the form lists only the common ones
	}
	values, err := set.Resolve(option.Values{name: value})
	return values[name], err
}

// binding reads and writes one setting as text.
type binding struct {
	get func() string
	set func(string)
}

func bindText(field *string) binding {
	return binding{func() string { return *field }, func(value string) { *field = value }}
}

func bindFlag(field *bool) binding {
	return binding{
		func() string { return strings.TrimPrefix(strconv.FormatBool(*field), "false") },
		func(value string) { *field = value == "true" },
	}
}

func bindOptional[T any](field **T, show func(T) string, parse func(string) (T, error)) binding {
	return binding{
		func() string {
			if *field == nil {
				return ""
			}
			return show(**field)
		},
		func(value string) {
			*field = nil
			if parsed, err := parse(value); value != "" && err == nil {
				*field = &parsed
			}
		},
	}
}

func (s *Settings) bindings() map[string]binding {
	yesNo := func(field **bool) binding { return bindOptional(field, strconv.FormatBool, strconv.ParseBool) }
	verbatim := func(value string) (string, error) { return value, nil }
	return map[string]binding{
		"type":                   bindText(&s.Type),
		"charset":                bindText(&s.Charset),
		"sheet":                  bindText(&s.Sheet),
		"delimiter":              bindText(&s.Delimiter),
		"header":                 yesNo(&s.Header),
		"skip_lines":             bindOptional(&s.SkipLines, strconv.Itoa, strconv.Atoi),
		"totals_row":             bindText(&s.TotalsRow),
		"second_header_row":      bindText(&s.SecondHeaderRow),
		"repeated_header":        bindText(&s.RepeatedHeader),
		"footer":                 bindText(&s.Footer),
		"later_tables":           bindText(&s.LaterTables),
		"quote":                  bindOptional(&s.Quote, markName, verbatim),
		"escape":                 bindOptional(&s.Escape, markName, verbatim),
		"trim_if_not_quoted":     yesNo(&s.TrimIfNotQuoted),
		"null_string":            bindOptional(&s.NullString, strings.Clone, verbatim),
		"text_guards":            bindText(&s.TextGuards),
		"backslash_escapes":      bindText(&s.BackslashEscapes),
		"comment_line_marker":    bindText(&s.CommentLineMarker),
		"allow_optional_columns": bindFlag(&s.AllowOptionalColumns),
		"allow_extra_columns":    bindFlag(&s.AllowExtraColumns),
		"root":                   bindText(&s.Root),
		"record_shape":           bindText(&s.RecordShape),
		"folder_columns":         yesNo(&s.FolderColumns),
		"file_name_column":       bindText(&s.FileNameColumn),
		"flatten_json_array":     yesNo(&s.FlattenJSONArray),
		"invalid_string_escapes": bindText(&s.InvalidStringEscapes),
		"default_timezone":       bindText(&s.DefaultTimezone),
		"stop_on_invalid_record": yesNo(&s.StopOnInvalidRecord),
	}
}

// markName spells a mark so that a form can show it.
func markName(text string) string {
	for _, name := range []string{"tab", "space", "spaces", none} {
		if markNames[name] == text {
			return name
		}
	}
	return text
}

// Values returns the settings as the form shows them.
func (s Settings) Values() option.Values {
	s = s.WithoutHeaderCount()
	if s.Delimiter != "" {
		s.Delimiter = markName(s.Delimiter)
	}
	values := option.Values{}
	for name, setting := range s.bindings() {
		if value := setting.get(); value != "" {
			values[name] = value
		}
	}
	return values
}

// WithValues changes the settings that values names; an empty value opens one to guessing.
func (s Settings) WithValues(values option.Values) (Settings, error) {
	var problems []error
	before, bindings := s.Values(), s.bindings()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		if name == "delimiter" && value != "" {
			value = markName(value)
		}
		value, err := resolve(name, value)
		problems = append(problems, err)
		if err != nil || value == before[name] {
			continue
		}
		if name == "header" || name == "skip_lines" {
			s = s.WithoutHeaderCount()
		}
		bindings[name].set(value)
	}
	return s, errors.Join(append(problems, s.Check())...)
}
