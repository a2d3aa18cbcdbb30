package check

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/sql/syntax"
)

const (
	day = 24 * time.Hour
	// longestDescription keeps a check's name to one line.
	longestDescription = 100
)

// Tidy refuses a definition that makes no sense, and returns it as it is stored: with the fields of its kind alone.
func Tidy(d Definition) (Definition, error) {
	tidy := Definition{Kind: d.Kind, Warn: d.Warn}
	var err error
	switch d.Kind {
	case catalog.UniqueCheck, catalog.NotNullCheck:
		tidy.Columns, err = tidyColumns(d)
	case catalog.ValuesCheck:
		tidy.Values = d.Values
		tidy.Columns, err = tidyColumns(d)
		if err == nil && len(d.Values) == 0 {
			err = fault.Field("values", "list the values that the column may have")
		}
	case catalog.ReferencesCheck:
		tidy.References = strings.ToLower(strings.TrimSpace(d.References))
		tidy.Columns, err = tidyColumns(d)
		if table, column := Referenced(tidy); err == nil && (table == "" || column == "" || strings.Contains(column, ".")) {
			err = fault.Field("references", "name a table of the same database and its column, such as customers.id")
		}
	case catalog.FreshCheck:
		tidy.Within, tidy.Warn = strings.TrimSpace(d.Within), false
		_, err = parseWithin(tidy.Within)
	case catalog.SQLCheck:
		tidy.SQL = strings.TrimSpace(d.SQL)
		err = checkIsQuery(tidy.SQL)
	default:
		err = fault.Field("kind", "%q is not one of unique, not_null, values, references, fresh and sql", d.Kind)
	}
	return tidy, err
}

func tidyColumns(d Definition) (columns []string, err error) {
	for _, column := range d.Columns {
		column = strings.ToLower(strings.TrimSpace(column))
		if column != "" && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	switch {
	case len(columns) == 0:
		return nil, fault.Field("columns", "name a column")
	case len(columns) > 1 && d.Kind != catalog.UniqueCheck:
		return nil, fault.Field("columns", "this kind of check takes one column")
	}
	return columns, nil
}

func checkIsQuery(sql string) error {
	if sql == "" {
		return fault.Field("sql", "write a query that returns the rows that are wrong")
	}
	statement, err := syntax.Parse(sql, syntax.Trino)
	if err != nil {
		return err
	}
	if _, isQuery := statement.Body.(*syntax.Query); !isQuery || statement.Parameters > 0 {
		return fault.Field("sql", "must be one query, without parameters")
	}
	return nil
}

// parseWithin reads a Go duration, or a number of days.
func parseWithin(text string) (time.Duration, error) {
	within, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		within = time.Duration(days) * day
	}
	if err != nil || within < time.Minute {
		return 0, fault.Field("within", "%q is not a time of at least a minute, such as 90m, 24h or 7d", text)
	}
	return within, nil
}

// SplitValues reads a list as a line of CSV, so that a value with a comma can be quoted.
func SplitValues(list string) ([]string, error) {
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	reader := csv.NewReader(strings.NewReader(strings.TrimSpace(list)))
	reader.TrimLeadingSpace = true
	values, err := reader.Read()
	if err != nil {
		return nil, fault.Field("values", "separate the values by commas, and put double quotes around one that has a comma or a quote")
	}
	return values, nil
}

// JoinValues is the inverse of SplitValues.
func JoinValues(values []string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{values}) // a Builder takes anything
	return strings.TrimSuffix(line.String(), "\n")
}

// Referenced returns the table and the column in which a check looks its values up.
func Referenced(d Definition) (table, column string) {
	table, column, _ = strings.Cut(d.References, ".")
	return table, column
}

// StopsLoads reports whether a load that fails the check is rolled back.
func StopsLoads(d Definition) bool { return !d.Warn && d.Kind != catalog.FreshCheck }

// Describe says what a check asks, in a few words.
func Describe(d Definition) string {
	columns := strings.Join(d.Columns, ", ")
	switch d.Kind {
	case catalog.UniqueCheck:
		if len(d.Columns) > 1 {
			return columns + " are unique together"
		}
		return columns + " is unique"
	case catalog.NotNullCheck:
		return columns + " is never null"
	case catalog.ValuesCheck:
		return shorten(columns+" is one of "+strings.Join(d.Values, ", "), longestDescription)
	case catalog.ReferencesCheck:
		return columns + " is in " + d.References
	case catalog.FreshCheck:
		return "rows arrive every " + d.Within
	default:
		return describeSQL(d.SQL)
	}
}

// describeSQL takes a comment on the first line for the check's name.
func describeSQL(sql string) string {
	first, _, _ := strings.Cut(sql, "\n")
	if name, isComment := strings.CutPrefix(first, "--"); isComment {
		return shorten(strings.TrimSpace(name), longestDescription)
	}
	return shorten("no rows from "+strings.Join(strings.Fields(sql), " "), longestDescription)
}

func shorten(text string, runes int) string {
	short := fmt.Sprintf("%.*s", runes, text)
	if short != text {
		return short + "…"
	}
	return text
}
