package value

import (
	"fmt"

	"sluice/db/record"
	"sluice/db/sqlite"
)

// Args are the arguments of a SQLite statement that is being written.
type Args []any

// AddText binds a text, and returns the SQL that stands for it.
func (a *Args) AddText(text string) string {
	*a = append(*a, text)
	return fmt.Sprint("?", len(*a))
}

// Add returns the SQL for an Operand, as it would be stored.
func (a *Args) Add(v record.Value) string {
	switch v.Kind {
	case record.Int:
		return v.Text
	case record.Bool:
		// SQLite would take the word for a column of that name.
		return "('true' = " + a.AddText(v.Text) + ")"
	case record.Float:
		return "CAST(" + a.AddText(v.Text) + " AS REAL)"
	}
	return a.AddText(v.Text)
}

// Scan reads a query's first columns in batches, of which the last may be empty.
func Scan(conn *sqlite.Conn, query string, args Args, columns []record.Column, emit func(*record.Batch) error) error {
	stmt, err := conn.Prepare(query)
	if err != nil {
		return err
	}
	defer stmt.Close()
	err = stmt.Bind(args...)
	var batch record.Batch
	for more, line := true, int64(1); more && err == nil; {
		batch.Reset()
		for _, column := range columns {
			batch.AddVector(record.Field{Name: column.Name, Type: column.Type})
		}
		for ; more && err == nil && !batch.Full(); line++ {
			more, err = stmt.Step()
			if more {
				err = stmt.AppendRow(&batch, line)
			}
		}
		if err == nil {
			RestoreKinds(&batch, columns)
			err = emit(&batch)
		}
	}
	return err
}
