// Package object turns records of named values into rows.
package object

import (
	"sluice/db/fault"
	"sluice/db/record"
)

// MaxDepth bounds the nesting of a value. It is the most that SQLite's JSON functions read.
const MaxDepth = 1000

// Member is one named value of a record.
type Member struct {
	Name  []byte
	Value record.Cell
}

// Fields gives each name a vector, in the order in which the names turn up. A
// name that a record repeats gets another.
type Fields struct {
	names   []string
	vectors map[string][]int
	// order has the vector of each member of the last record, which the next is likely to share.
	order []int
}

// Start adds the vectors so far to an empty batch.
func (f *Fields) Start(b *record.Batch) {
	for _, name := range f.names {
		b.AddVector(record.Field{Name: name})
	}
}

// Add appends a record to the batch.
func (f *Fields) Add(b *record.Batch, line int64, members []Member) error {
	row := b.Len()
	for i := range members {
		member := &members[i]
		if i == len(f.order) {
			f.order = append(f.order, -1)
		}
		at := f.order[i]
		if at < 0 || f.names[at] != string(member.Name) || len(b.Vectors[at].Cells) > row {
			at = f.find(b, member.Name)
			if at >= record.MaxColumns {
				return TooWide(line)
			}
			// Only a name's first vector is remembered, so that a lone value always goes there.
			f.order[i] = f.vectors[f.names[at]][0]
		}
		vector := &b.Vectors[at]
		vector.Cells = append(vector.Cells, member.Value)
	}
	if len(members) < len(b.Vectors) {
		for i := range b.Vectors {
			if vector := &b.Vectors[i]; len(vector.Cells) == row {
				vector.Cells = append(vector.Cells, record.Cell{})
			}
		}
	}
	b.Lines = append(b.Lines, line)
	return nil
}

// find returns a vector of this name that the current row has not filled.
func (f *Fields) find(b *record.Batch, name []byte) int {
	for _, at := range f.vectors[string(name)] {
		if len(b.Vectors[at].Cells) == b.Len() {
			return at
		}
	}
	if f.vectors == nil {
		f.vectors = map[string][]int{}
	}
	field := record.Field{Name: string(name)}
	f.vectors[field.Name] = append(f.vectors[field.Name], len(f.names))
	f.names = append(f.names, field.Name)
	return b.AddVector(field)
}

// TooWide is the error for a record that passes the column limit.
func TooWide(line int64) error {
	return fault.New(fault.TooLarge, "the record on line %d brings the keys past the limit of %d columns; keep keys that vary inside one nested object", line, record.MaxColumns)
}
