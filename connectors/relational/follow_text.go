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
	// due is as in connectors.Overlap.
	due int64
}

func newTextFollower(run *connectors.Run, cursor record.Cursor, column string, unique bool) *textFollower {
	t := &textFollower{unique: unique, due: rowsAhead(cursor)}
	if position, found := cursor[positionKey]; found {
		t.advance([]byte(position))
		run.Logf("Reading on from %s %q", column, position)
	}
	if !unique {
		run.Logf("Since %s is text and not the primary key, the source keeps 16 bytes for every row that it has loaded", column)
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
	if t.unique {
		return nil
	}
	// Without a Field, every row is remembered for good.
	return &connectors.Overlap{Position: record.LastMark, Due: t.due}
}
