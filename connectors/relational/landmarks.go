package relational

import (
	"slices"

	"github.com/zeebo/xxh3"
)

// A row whose key was loaded before passes for an edit of that row. To notice a table whose integer key has
// started again or gone back, a cursor keeps landmarks: hashes of its first rows and of its last.
type landmarks struct {
	First ending `json:"first_rows"`
	Last  ending `json:"last_rows"`
}

const landmarkRows, landmarkColumns = 10, 32

// ending is the rows at one end of a table.
type ending struct {
	Least    int64            `json:"least"`
	Greatest int64            `json:"greatest"`
	Columns  []landmarkColumn `json:"telling_columns"`
	// Rows has for each key a byte of each column's hash.
	Rows map[int64][]byte `json:"hashes"`
}

type landmarkColumn struct {
	Name string `json:"name"`
	// Unique says that each of the rows has another value.
	Unique bool `json:"unique,omitempty"`
}

func hashByte(value string) byte { return byte(xxh3.HashString(value)) }

// ending describes rows by their times and by the columns that tell them apart. Any edit moves the time of last change.
func (k keyedRows) ending(rows [][]string) ending {
	end := ending{Least: k.key(rows[0]), Greatest: k.key(rows[len(rows)-1]), Rows: map[int64][]byte{}}
	for _, row := range rows {
		end.Rows[k.key(row)] = nil
	}
	for i, column := range k.columns {
		values := map[string]bool{}
		for _, row := range rows {
			values[row[i]] = true
		}
		tells := len(values) > 1 || column.Kind == Timestamp && !values[""]
		if !tells || i == k.follow.index || slices.Contains(changeNames, plainName(column.Name)) || len(end.Columns) == landmarkColumns {
			continue
		}
		end.Columns = append(end.Columns, landmarkColumn{column.Name, len(values) == max(2, len(rows))})
		for _, row := range rows {
			end.Rows[k.key(row)] = append(end.Rows[k.key(row)], hashByte(row[i]))
		}
	}
	return end
}

// change is how a row differs from the landmark with its key.
type change struct {
	key           int64
	same, changed int
	// These say whether a column of that kind is among the same, or among the changed.
	keepsTime, keepsUnique, changesUnique bool
	// newValues has the hashes of the changed columns.
	newValues []byte
}

func (e ending) changeTo(key int64, columns []Column, row []string) change {
	c := change{key: key}
	for i, column := range e.Columns {
		switch at := indexOf(columns, column.Name); {
		case at < 0:
		case hashByte(row[at]) == e.Rows[key][i]:
			c.same++
			c.keepsTime = c.keepsTime || columns[at].Kind == Timestamp && row[at] != ""
			c.keepsUnique = c.keepsUnique || column.Unique
		default:
			c.changed++
			c.changesUnique = c.changesUnique || column.Unique
			c.newValues = append(c.newValues, hashByte(row[at]))
		}
	}
	// Once all its columns are gone, nothing shows that this is the same row.
	if c.same+c.changed == 0 {
		c.changed = len(e.Columns)
	}
	return c
}

func (c change) isNone() bool { return c.changed == 0 }

// mayBeAnotherRow reports any change, unless the row keeps a time, such as that of its creation, and half of its values.
func (c change) mayBeAnotherRow() bool { return c.changed > 0 && (!c.keepsTime || c.changed > c.same) }

// areOtherRows reports that most rows have new values in all their unique columns or, without those, in most others.
// One edit of them all gives them the same values.
func areOtherRows(changes []change) bool {
	others, kept := map[string]bool{}, 0
	for _, c := range changes {
		if c.mayBeAnotherRow() && !c.keepsUnique && (c.changesUnique || c.changed > max(1, c.same)) {
			others[string(c.newValues)] = true
		} else {
			kept++
		}
	}
	return isMost(len(others), kept)
}

func areMost(changes []change, test func(change) bool) bool {
	rest := len(slices.DeleteFunc(slices.Clone(changes), test))
	return isMost(len(changes)-rest, rest)
}

func isMost(some, rest int) bool { return some > max(1, 2*rest) }
