package warehouse

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

const (
	maxFilters     = 50
	maxFilterBytes = 2000
)

// View says which rows of a table to show.
type View struct {
	// Limit is 100 if unset, and at most 1,000.
	Limit int
	// After takes a Page.Next and Before a Page.Previous; neither is the first page.
	After, Before string
	// Sort is a column. Without one, rows come as they were loaded, or by time
	// if there is a Range.
	Sort       string
	Descending bool

	Filters []Filter
	// Search keeps the rows with this text in any column, in either case.
	Search string
	// Range bounds the time column; either end may be zero.
	Range record.Range
}

// Narrowed reports whether the view may leave rows out.
func (v View) Narrowed() bool {
	return len(v.Filters) > 0 || v.Search != "" || v.Range != record.Range{}
}

// Page is some rows of a table, and the keys of the pages around it, if any.
type Page struct {
	record.Grid
	Next, Previous string
}

// Filter keeps the rows in which a column compares so with a value.
type Filter struct {
	Column   string
	Operator Operator
	Value    string
}

// Operator is a comparison. A null passes only IsNull and NotEqual.
type Operator string

const (
	Equal    Operator = "eq"
	NotEqual Operator = "ne"
	Less     Operator = "lt"
	AtMost   Operator = "le"
	Greater  Operator = "gt"
	AtLeast  Operator = "ge"
	Contains Operator = "contains"
	IsNull   Operator = "null"
	NotNull  Operator = "notnull"
)

var comparisons = map[Operator]string{Equal: "=", NotEqual: "IS NOT", Less: "<", AtMost: "<=", Greater: ">", AtLeast: ">="}

// selection is a view in SQL.
type selection struct {
	*transaction
	table   description
	sortKey string
	where   string
	args    []any
}

func (t *transaction) selection(table description, view View) selection {
	s := selection{transaction: t, table: table, sortKey: rowID}
	if len(view.Filters) > maxFilters {
		s.fail(fault.New(fault.TooLarge, "A view has at most %d filters", maxFilters))
	}
	conditions := []string{"true"}
	if start := view.Range.Start; !start.IsZero() {
		conditions = append(conditions, "time >= "+s.bind(wholeSecond(start)))
	}
	if end := view.Range.End; !end.IsZero() {
		conditions = append(conditions, "time < "+s.bind(wholeSecond(end)))
	}
	if view.Sort != "" || len(conditions) > 1 {
		column := s.column(cmp.Or(view.Sort, record.TimeColumn))
		s.sortKey = table.ordered(column, sqlite.Quote(column.Name))
	}
	for _, filter := range view.Filters {
		conditions = append(conditions, s.filter(filter))
	}
	if view.Search != "" {
		conditions = append(conditions, s.holding(view.Search, table.Columns...))
	}
	s.where = strings.Join(conditions, " AND ")
	return s
}

// wholeSecond rounds up.
func wholeSecond(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }

// rows returns the query for the columns and then the row id.
func (s *selection) rows(condition string, descending bool) string {
	direction := "ASC"
	if descending {
		direction = "DESC"
	}
	return fmt.Sprintf("SELECT %s, _rowid_ FROM main.%s WHERE %s AND %s ORDER BY %s %s, _rowid_ %[6]s",
		sqlite.Quote(columnNames(s.table.Columns)...), sqlite.Quote(s.table.name), condition, s.where, s.sortKey, direction)
}

// from is the part of a query that names the view's rows.
func (s *selection) from() string {
	return fmt.Sprintf(" FROM main.%s WHERE %s", sqlite.Quote(s.table.name), s.where)
}

func (s *selection) bind(value any) string {
	s.args = append(s.args, value)
	return fmt.Sprint("?", len(s.args))
}

func (s *selection) column(name string) record.Column {
	i, err := s.table.findColumn(name)
	s.fail(err)
	return s.table.Columns[i]
}

// ordered returns the SQL by which a value of a column sorts and compares.
func (t description) ordered(column record.Column, value string) string {
	if column.Type != record.Timestamp || t.Timezone == "" {
		return value
	}
	// The second in UTC, then the fraction, of which SQLite would keep three digits.
	return fmt.Sprintf("(datetime(substr(%s, 1, 19) || substr(%[1]s, -6)) || substr(%[1]s, 20, length(%[1]s) - 25))", value)
}

func (s *selection) filter(f Filter) string {
	column := s.column(f.Column)
	name := sqlite.Quote(column.Name)
	switch f.Operator {
	case IsNull:
		return name + " IS NULL"
	case NotNull:
		return name + " IS NOT NULL"
	case Contains:
		return s.holding(f.Value, column)
	}
	comparison, known := comparisons[f.Operator]
	if !known {
		s.fail(fault.New(fault.Invalid, "%q is not a way to compare", f.Operator))
	}
	return s.table.ordered(column, name) + " " + comparison + " " + s.table.ordered(column, s.operand(column, f.Value))
}

// cell reads a person's text as a value of a column's type.
func (s *selection) cell(b *record.Batch, column record.Column, text string) record.Cell {
	zone := s.zone(s.table)
	cell, fits := parseValue(b, text, column.Type, zone)
	if !fits && column.Type == record.Long {
		cell, fits = parseValue(b, text, record.Double, zone)
	}
	if !fits {
		s.fail(fault.New(fault.Invalid, "Column %s is a %s, and %.80q is not one", column.Name, column.Type, text))
	}
	return cell
}

// operand binds a person's text as a value of a column's type.
func (s *selection) operand(column record.Column, text string) string {
	var b record.Batch
	switch cell := s.cell(&b, column, text); cell.Kind {
	case record.Int, record.Bool:
		return s.bind(cell.Int())
	case record.Float:
		return "CAST(" + s.bind(text) + " AS REAL)"
	default:
		return s.bind(b.Value(cell).Text)
	}
}

// holding returns the condition that some column holds a text, in either case.
func (s *selection) holding(text string, columns ...record.Column) string {
	if len(text) > maxFilterBytes {
		s.fail(fault.New(fault.TooLarge, "A search has at most %d bytes", maxFilterBytes))
	}
	var test string
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		test = "GLOB " + s.bind(caselessGlob(text))
	} else {
		test = "LIKE " + s.bind("%"+likeEscaper.Replace(text)+"%") + ` ESCAPE '\'`
	}
	// A chain of ORs would nest too deep in a wide table.
	var cases strings.Builder
	for _, column := range columns {
		value := sqlite.Quote(column.Name)
		if column.Type == record.Boolean {
			value = "CASE " + value + " WHEN 1 THEN 'true' WHEN 0 THEN 'false' END"
		}
		fmt.Fprintf(&cases, "WHEN %s %s THEN true ", value, test)
	}
	return "CASE " + cases.String() + "END"
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// caselessGlob spells out both cases, since LIKE knows only those of ASCII.
func caselessGlob(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || strings.ContainsRune("*?[", r) {
			fmt.Fprintf(&pattern, "[%c%c%c]", r, unicode.ToLower(r), unicode.ToUpper(r))
		} else {
			pattern.WriteRune(r)
		}
	}
	return "*" + pattern.String() + "*"
}
