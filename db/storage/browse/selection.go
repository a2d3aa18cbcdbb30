package browse

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/storage/value"
)

const (
	maxFilters     = 50
	maxSearchBytes = 2000
)

var comparisons = map[Operator]string{Equal: "=", NotEqual: "IS DISTINCT FROM", Less: "<", AtMost: "<=", Greater: ">", AtLeast: ">="}

// engine writes the SQL in which SQLite and Trino differ. They quote names alike.
type engine interface {
	operand(v record.Value) string
	// holding is the condition that some column holds a text, in either case.
	holding(text string, columns []record.Column) string
	// inUTC respells a whole second with an offset as one in UTC.
	inUTC(moment string) string
}

// selection is a view in SQL. It remembers its first error.
type selection struct {
	Table
	engine engine
	where  string
	// sortKey is that of the view's column, or of time.
	sortKey string
	err     error
}

func (s *selection) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *selection) compile(view View) {
	if len(view.Filters) > maxFilters {
		s.fail(fault.New(fault.TooLarge, "A view has at most %d filters", maxFilters))
	}
	sorted := s.column(cmp.Or(view.Sort, record.TimeColumn))
	s.sortKey = s.ordered(sorted, sqlite.Quote(sorted.Name))
	conditions := []string{"true"}
	if start := view.Range.Start; !start.IsZero() {
		conditions = append(conditions, fmt.Sprint("time >= ", wholeSecond(start)))
	}
	if end := view.Range.End; !end.IsZero() {
		conditions = append(conditions, fmt.Sprint("time < ", wholeSecond(end)))
	}
	for _, filter := range view.Filters {
		conditions = append(conditions, s.filter(filter))
	}
	if view.Search != "" {
		conditions = append(conditions, s.search(view.Search, s.Columns...))
	}
	s.where = strings.Join(conditions, " AND ")
}

// wholeSecond rounds up.
func wholeSecond(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }

func (s *selection) columnList() string { return sqlite.Quote(record.ColumnNames(s.Columns)...) }

func (s *selection) column(name string) record.Column {
	i, err := naming.FindColumn(s.Name, s.Columns, name)
	s.fail(err)
	return s.Columns[i]
}

// ordered returns the SQL by which a value of a column sorts and compares.
func (s *selection) ordered(column record.Column, sql string) string {
	if column.Type != record.Timestamp || s.Timezone == "" {
		return sql
	}
	// The second in UTC, then the fraction, of which either engine would keep three digits.
	second := s.engine.inUTC(fmt.Sprintf("substr(%s, 1, 19) || substr(%[1]s, -6)", sql))
	return fmt.Sprintf("(%s || substr(%s, 20, length(%[2]s) - 25))", second, sql)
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
		return s.search(f.Value, column)
	}
	comparison, known := comparisons[f.Operator]
	if !known {
		s.fail(fault.New(fault.Invalid, "%q is not a way to compare", f.Operator))
	}
	if column.Type != record.String {
		f.Value = strings.TrimSpace(f.Value)
	}
	day, err := time.Parse(time.DateOnly, f.Value)
	if err != nil || column.Type != record.Timestamp && !column.IsTime() {
		return s.compare(column, comparison, f.Value)
	}
	return s.compareWithDay(column, f.Operator, day)
}

func (s *selection) compare(column record.Column, comparison, text string) string {
	if moment, isTime := value.ParseTime(text, time.UTC); isTime && column.IsTime() {
		text = strconv.FormatInt(moment.Unix(), 10)
	}
	operand, err := value.Operand(column, text, s.Timezone)
	s.fail(err)
	return s.ordered(column, sqlite.Quote(column.Name)) + " " + comparison + " " + s.ordered(column, s.engine.operand(operand))
}

// compareWithDay takes a date for the whole of its day, in the zone in which the column is shown.
func (s *selection) compareWithDay(column record.Column, operator Operator, day time.Time) string {
	start, end := day.Format(time.DateOnly), day.AddDate(0, 0, 1).Format(time.DateOnly)
	switch operator {
	case Less:
		return s.compare(column, "<", start)
	case AtMost:
		return s.compare(column, "<", end)
	case Greater:
		return s.compare(column, ">=", end)
	case AtLeast:
		return s.compare(column, ">=", start)
	}
	within := s.compare(column, ">=", start) + " AND " + s.compare(column, "<", end)
	if operator == NotEqual {
		return "NOT coalesce(" + within + ", false)"
	}
	return within
}

func (s *selection) search(text string, columns ...record.Column) string {
	if len(text) > maxSearchBytes {
		s.fail(fault.New(fault.TooLarge, "A search has at most %d bytes", maxSearchBytes))
		return "false"
	}
	return s.engine.holding(text, columns)
}
