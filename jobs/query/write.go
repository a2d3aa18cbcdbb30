package query

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"sluice/db/sql/syntax"
	"sluice/db/storage"
)

// Action is what a statement that writes does.
type Action string

const (
	CreateTable   Action = "create_table"
	CreateView    Action = "create_view"
	CreateDerived Action = "create_derived"
	Insert        Action = "insert"
	Overwrite     Action = "overwrite"
	Delete        Action = "delete"
	Drop          Action = "drop"
	Refresh       Action = "refresh"
)

// Write is one statement of a script that writes.
type Write struct {
	Action Action `json:"action"`
	// Database is empty for the order's own.
	Database string `json:"database,omitempty"`
	Table    string `json:"table"`
	// Key ends its load id. It sums up the script to the end of the statement, so that
	// a later attempt, even at a script whose rest was mended, knows what is done.
	Key string `json:"key"`
	// Last is set if no statement follows it.
	Last bool `json:"last,omitempty"`
}

func (w Write) place(home string) storage.Place {
	return storage.Place{Database: cmp.Or(w.Database, home), Table: w.Table}
}

func (w Write) loadID(jobLoadID string) string { return jobLoadID + "-" + w.Key }

// step is a statement of a script. One that only reads has no Action.
type step struct {
	syntax.Statement
	Write
	// query is the part that gives or picks the rows, or nil.
	query *syntax.Query
}

// steps parses the order's SQL.
func (o Order) steps() ([]step, error) {
	statements, err := syntax.ParseScript(o.SQL, syntax.DialectOf(o.Engine))
	steps := make([]step, len(statements))
	soFar := sha256.New()
	for i, statement := range statements {
		steps[i] = stepOf(statement)
		fmt.Fprintln(soFar, statement.Text(statement))
		steps[i].Key, steps[i].Last = fmt.Sprintf("%.8x", soFar.Sum(nil)), i == len(statements)-1
		if steps[i].Database == o.Database {
			steps[i].Database = ""
		}
	}
	return steps, err
}

func stepOf(statement syntax.Statement) step {
	writing := func(action Action, name syntax.TableName, query *syntax.Query) step {
		if name.Database == "main" {
			name.Database = ""
		}
		return step{Statement: statement, Write: Write{Action: action, Database: name.Database, Table: name.Table}, query: query}
	}
	switch body := statement.Body.(type) {
	case *syntax.CreateTable:
		return writing(CreateTable, body.Name, body.Query)
	case *syntax.CreateView:
		if body.Materialized {
			return writing(CreateDerived, body.Name, body.Query)
		}
		return writing(CreateView, body.Name, body.Query)
	case *syntax.Insert:
		if body.Overwrite {
			return writing(Overwrite, body.Name, body.Query)
		}
		return writing(Insert, body.Name, body.Query)
	case *syntax.Delete:
		return writing(Delete, body.Name, body.Select(""))
	case *syntax.Drop:
		return writing(Drop, body.Name, nil)
	case *syntax.Refresh:
		return writing(Refresh, body.Name, nil)
	case *syntax.Query:
		return step{Statement: statement, query: body}
	}
	return step{Statement: statement}
}

// reading returns the statement with its query in place of its body. Positions stay those of the whole script.
func (s step) reading() *syntax.Statement {
	inner := s.Statement
	if s.query != nil {
		inner.Body = s.query
	}
	return &inner
}

// writes returns the statements that change something. SQL that does not parse has none.
func (o Order) writes() (writes []Write) {
	steps, _ := o.steps() // the job reports the mistake
	for _, step := range steps {
		if step.Action != "" && !o.DryRun {
			writes = append(writes, step.Write)
		}
	}
	return writes
}

// Changes reports whether running the order may change a table.
func (o Order) Changes() bool { return o.Into != nil || len(o.writes()) > 0 }

// LastAction is that of the last statement, and is empty if that only reads.
func (o Order) LastAction() Action {
	steps, _ := o.steps() // SQL that does not parse has none
	if len(steps) == 0 {
		return ""
	}
	return steps[len(steps)-1].Action
}
