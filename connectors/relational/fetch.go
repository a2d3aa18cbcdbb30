package relational

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
)

// fetch is one run on an open session.
type fetch struct {
	Dialect
	run     *connectors.Run
	session Session
	// copied counts the rows of the last statement that was spooled.
	copied int64
	// readingBack is set while the rows of a catch-up are read.
	readingBack bool
}

// Read fetches a source's table or query through an open session.
func (d Dialect) Read(ctx context.Context, run *connectors.Run, session Session) (connectors.Result, error) {
	f := &fetch{Dialect: d, run: run, session: session}
	return f.read(ctx)
}

func (f *fetch) read(ctx context.Context) (result connectors.Result, err error) {
	f.run.Progress("Waiting for the first row", 0, 0)
	all := f.statement()
	if err := f.check(ctx, all); err != nil {
		return result, err
	}
	p, err := f.plan(ctx, all)
	if err != nil {
		return result, err
	}
	if len(p.followed) > 0 && p.cursor != nil && f.run.Sample == 0 && f.catchUpIsDue() {
		f.run.Logf("Every row is read, to catch up with what the cursor has passed over")
		p = p.catchingUp()
	}
	return f.readPlanned(ctx, all, p)
}

func (f *fetch) readPlanned(ctx context.Context, all string, p plan) (result connectors.Result, err error) {
	var follow *increment
	if len(p.followed) > 0 {
		if follow, err = f.planIncrement(p); err != nil {
			return result, err
		}
	}
	result = connectors.Result{Key: p.key, Whole: f.run.Sample == 0, Reshaped: p.reshaped}
	name := cmp.Or(f.run.Options[tableOption], queryOption)
	if follow == nil || f.run.Sample > 0 {
		result.Fields, err = f.spool(ctx, f.run.Spool, name, nil, all)
		if p.layout != "" {
			result.Cursor = record.Cursor{layoutKey: p.layout}
		}
		return result, err
	}
	read := follow.where(f.Dialect, f.quote(follow.column))
	whole := read.clause == ""
	f.readingBack = p.catchesUp
	if result.Fields, err = f.spool(ctx, f.run.Spool, name, follow, follow.narrow(all, read), read.args...); err != nil {
		return result, err
	}
	f.readingBack = false
	follow.tellLimits(f.run)
	result.Cursor, result.Overlap = follow.result()
	result.Whole, result.Overlap.CatchesUp = whole, p.catchesUp
	result.Overlap.WithoutCatchUp = []fault.Remedy{skipLateRows}
	if follow.merges {
		result.Cursor[layoutKey] = p.layout
	}
	// Rows that leave can hide as many that come, so counting them does not make this needless.
	window.NoteCatchUp(f.run, result.Cursor, f.copied)
	// A list of primary keys counts the rows by itself. Any other key may be in several rows, which a merge makes one.
	listsRows := f.run.Keys != nil && slices.Equal(p.key, p.primary)
	var appeared bool
	if !listsRows {
		if appeared, err = f.countBehind(ctx, all, p, follow, result.Cursor); err != nil {
			return result, err
		}
	}
	startedAgain, err := f.startedAgain(ctx, all, p, follow, result.Cursor)
	switch {
	case err != nil:
		return result, err
	case f.run.Options.Bool(skipLateOption):
	case startedAgain && !follow.merges:
		return result, errStartedAgain(follow.column)
	case (appeared || startedAgain) && !p.catchesUp:
		return f.catchUpNow(ctx, all, p)
	}
	if f.run.Keys == nil {
		return result, nil
	}
	result.Cursor[inStepKey] = "true"
	if len(p.key) == 0 {
		return result, fault.Field(keyOption, "this is required to follow deletions, since no primary key is among the columns")
	}
	if whole {
		return result, nil
	}
	if err := f.listKeys(ctx, all, p.key); err != nil {
		return result, err
	}
	result.Listed = p.key
	if listsRows {
		result.Total = f.copied
	}
	return result, nil
}

// catchUpNow drops what was read, and reads again from where the source began.
func (f *fetch) catchUpNow(ctx context.Context, all string, p plan) (connectors.Result, error) {
	f.run.Logf("The source has rows that are older than the cursor and missing from the table, so every row is read again")
	if err := f.run.Spool.Clear(); err != nil {
		return connectors.Result{}, err
	}
	return f.readPlanned(ctx, all, p.catchingUp())
}

// listKeys reads the snapshot that the rows came from, so the two agree.
func (f *fetch) listKeys(ctx context.Context, all string, key []string) error {
	f.run.Progress("Listing keys", 0, 0)
	_, err := f.spool(ctx, f.run.Keys, "keys", nil, "SELECT "+f.quoteAll(key)+" FROM (\n"+all+"\n) AS source")
	return err
}

// spool writes a statement's rows as one part, and shows them to follow if it is set.
func (f *fetch) spool(ctx context.Context, to connectors.Spool, name string, follow *increment, sql string, args ...string) ([]record.Field, error) {
	rows, err := f.session.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	declared := fields(rows.Columns())
	return declared, remote.WritePart(to, name, func(part io.Writer) error { return f.copy(part, rows, declared, follow) })
}

// statement puts each piece of the user's SQL on lines of its own, as it may end in a comment.
func (f *fetch) statement() string {
	values := f.run.Options
	if query := values[queryOption]; query != "" {
		return strings.TrimRight(query, "; \t\r\n")
	}
	sql := "SELECT " + cmp.Or(values[selectOption], "*") + "\nFROM " + f.qualified(values[schemaOption], values[tableOption])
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
			return fault.Field(tableOption, "%w. Give the table's name alone here", refusal).
				WithRemedy(fault.Choose("Name the schema apart", "in."+schemaOption))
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
func (f *fetch) copy(part io.Writer, rows Rows, fields []record.Field, follow *increment) error {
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
	f.copied = 0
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
				f.run.Log(fault.Notef("Column %s holds %s, which only text can store. To load it as null, select nullif(%[1]s, '%[2]s')", fields[i].Name, value).
					WithRemedy(fault.Set("Store it as text", fault.ColumnKey(fields[i].Name, "type"), "string")))
			}
		}
		line = append(line, '}', '\n')
		if len(line) > record.MaxRecordBytes {
			return ErrRowTooLarge
		}
		if _, err := part.Write(line); err != nil {
			return err
		}
		f.copied = n
		if follow != nil {
			follow.see(row)
		}
		if n%progressRows == 0 {
			f.run.Progress(humanize.Comma(n)+" rows fetched", n, 0)
		}
	}
	return nil
}

// ErrRowTooLarge refuses a row that the load would.
var ErrRowTooLarge = fault.New(fault.TooLarge, "a row is larger than the limit of %s", humanize.IBytes(record.MaxRecordBytes)).
	WithRemedy(fault.Choose("Leave out its largest column", "in."+selectOption))
