package relational

import (
	"fmt"

	"sluice/connectors"
	"sluice/db/record"
)

// textFollower needs the rows sorted by the server, since only it knows the column's collation.
type textFollower struct {
	// position is nil before the first value.
	position []byte
	// unique says that the column is the primary key, so it has no ties and no NULL.
	unique bool
	// from and due are as in connectors.Overlap.
	from record.Mark
	due  int64
}

func newTextFollower(run *connectors.Run, p plan, column string, unique bool) *textFollower {
	t := &textFollower{unique: unique, from: record.FirstMark, due: rowsAhead(p.cursor)}
	position, found := p.cursor[positionKey]
	if found && !p.catchesUp {
		// This run needs to know only the rows that are read more than once.
		t.from = record.LastMark
	}
	if found {
		t.advance([]byte(position))
		run.Logf("Reading on from %s %q", column, position)
	}
	if !unique {
		run.Logf("Since %s is text and not the primary key, each run takes 8 bytes of memory for every row that the source has loaded", column)
	}
	return t
}

func (t *textFollower) where(dialect Dialect, column string) selection {
	switch {
	case t.position == nil:
		return selection{}
	case t.unique:
		return selection{fmt.Sprintf(" WHERE %s > %s", column, dialect.Parameter), []string{string(t.position)}}
	}
	return selection{fmt.Sprintf(" WHERE %s >= %s OR %[1]s IS NULL", column, dialect.Parameter), []string{string(t.position)}}
}

func (t *textFollower) advance(value []byte) { t.position = append([]byte{}, value...) }

func (t *textFollower) finish(cursor record.Cursor) *connectors.Overlap {
	if t.position != nil {
		cursor[positionKey] = string(t.position)
	}
	// Without a Field, every row lies at one end of the scale.
	return &connectors.Overlap{ReadOnce: t.unique, From: t.from, Position: record.LastMark, Due: t.due}
}
