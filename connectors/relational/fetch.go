package relational

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
	"sluice/db/record"
)

// fetch is one run on an open session.
type fetch struct {
	Dialect
	run     *connectors.Run
	session Session
	// increment is nil unless the run moves a cursor.
	increment *increment
}

func (f *fetch) read(ctx context.Context) (result connectors.Result, err error) {
	f.run.Progress("Waiting for the first row", 0, 0)
	sql, args := f.statement(), []string(nil)
	if err := f.check(ctx, sql); err != nil {
		return result, err
	}
	if f.run.Options.Bool(connectors.Incremental) {
		increment, err := f.planIncrement(ctx, sql)
		if err != nil {
			return result, err
		}
		if f.run.Sample == 0 {
			f.increment = increment
			sql, args = increment.narrow(f.Dialect, sql)
		}
	}
	rows, err := f.session.Query(ctx, sql, args...)
	if err != nil {
		return result, err
	}
	result.Fields = fields(rows.Columns())
	name := cmp.Or(f.run.Options[tableOption], queryOption)
	err = remote.WritePart(f.run.Spool, name, func(part io.Writer) error { return f.copy(part, rows, result.Fields) })
	if err == nil && f.increment != nil {
		f.increment.tellLimits(f.run)
		result.Cursor, result.Overlap = f.increment.result()
	}
	return result, err
}

// statement puts each piece of the user's SQL on lines of its own, as it may end in a comment.
func (f *fetch) statement() string {
	values := f.run.Options
	if query := values[queryOption]; query != "" {
		return strings.TrimRight(query, "; \t\r\n")
	}
	table := f.quote(values[tableOption])
	if schema := values[schemaOption]; schema != "" {
		table = f.quote(schema) + "." + table
	}
	sql := "SELECT " + cmp.Or(values[selectOption], "*") + "\nFROM " + table
	if where := values[whereOption]; where != "" {
		sql += "\nWHERE (" + where + "\n)"
	}
	if order := values[orderOption]; order != "" {
		sql += "\nORDER BY " + order
	}
	if f.run.Sample > 0 {
		sql += fmt.Sprint("\nLIMIT ", f.run.Sample)
	}
	return sql
}

// check admits only what is valid both alone and as a subquery. That leaves out
// what a read-only transaction still allows, such as writing a file on the server.
func (f *fetch) check(ctx context.Context, sql string) error {
	values := f.run.Options
	if err := f.session.Parse(ctx, sql); err != nil {
		refusal := f.Explain(err)
		if fault.KindOf(refusal) == fault.NotFound && values[schemaOption] == "" && strings.Contains(values[tableOption], ".") {
			return fault.Field(tableOption, "%w. Give the schema's name as %s, and the table's alone here", refusal, schemaOption)
		}
		return err
	}
	err := f.session.Parse(ctx, "SELECT EXISTS (\n"+sql+"\n)")
	if err != nil && fault.KindOf(f.Explain(err)) == fault.Invalid {
		return fault.New(fault.Invalid, "a source runs one SELECT statement that only reads, with nothing after its semicolon, and this is not one")
	}
	return err
}

// copy writes rows as JSON Lines.
func (f *fetch) copy(part io.Writer, rows Rows, fields []record.Field) error {
	const progressRows = 2000
	columns := rows.Columns()
	if len(columns) == 0 {
		return fault.New(fault.Invalid, "the result has no columns")
	}
	keys := make([][]byte, len(fields))
	for i, field := range fields {
		keys[i] = append(appendString([]byte{','}, []byte(field.Name)), ':')
	}
	keys[0][0] = '{'
	var line []byte
	told := make([]bool, len(columns))
	for n := int64(1); f.run.Sample == 0 || n <= int64(f.run.Sample); n++ {
		row, err := rows.Next()
		if row == nil {
			return err
		}
		line = line[:0]
		for i, value := range row {
			line = columns[i].Kind.AppendJSON(append(line, keys[i]...), value)
			if columns[i].Kind.infinite(value) && !told[i] {
				told[i] = true
				f.run.Logf("Column %s holds %s, which only text can store. Give it type: string in out.column_options, or select nullif(%[1]s, '%[2]s')", fields[i].Name, value)
			}
		}
		line = append(line, '}', '\n')
		if len(line) > record.MaxRecordBytes {
			return ErrRowTooLarge
		}
		if _, err := part.Write(line); err != nil {
			return err
		}
		if f.increment != nil {
			f.increment.see(row)
		}
		if n%progressRows == 0 {
			f.run.Progress(humanize.Comma(n)+" rows fetched", n, 0)
		}
	}
	return nil
}

// ErrRowTooLarge refuses a row that the load would.
var ErrRowTooLarge = fault.New(fault.TooLarge, "a row is larger than the limit of %s; leave out its largest column with %s",
	humanize.IBytes(record.MaxRecordBytes), selectOption)

// small reads a whole result, and returns its columns and the first value of each row.
func (f *fetch) small(ctx context.Context, sql string, args ...string) (columns []Column, firsts []string, err error) {
	rows, err := f.session.Query(ctx, sql, args...)
	if err != nil {
		return nil, nil, err
	}
	for {
		row, err := rows.Next()
		if row == nil {
			return rows.Columns(), firsts, err
		}
		firsts = append(firsts, string(row[0]))
	}
}
