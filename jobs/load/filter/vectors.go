package filter

import (
	"slices"

	"sluice/db/record"
)

func find(b *record.Batch, name string) int {
	return slices.IndexFunc(b.Vectors, func(v record.Vector) bool { return v.Name == name })
}

// arrange moves some vectors to the front, in the given order. The rest follow
// as they were, so that cutting them off leaves their memory for reuse.
func arrange(b *record.Batch, first []int) {
	old := slices.Clone(b.Vectors)
	moved := make([]bool, len(old))
	b.Vectors = b.Vectors[:0]
	for _, i := range first {
		b.Vectors, moved[i] = append(b.Vectors, old[i]), true
	}
	for i, vector := range old {
		if !moved[i] {
			b.Vectors = append(b.Vectors, vector)
		}
	}
}

// keepOnly leaves some vectors, in the given order.
func keepOnly(b *record.Batch, kept []int) {
	arrange(b, kept)
	b.Vectors = b.Vectors[:len(kept)]
}

// remove drops the vectors whose name is unwanted.
func remove(b *record.Batch, unwanted func(name string) bool) {
	var kept []int
	for i, vector := range b.Vectors {
		if !unwanted(vector.Name) {
			kept = append(kept, i)
		}
	}
	keepOnly(b, kept)
}

// declare puts fields first, with their types, adding those that the batch lacks.
func declare(b *record.Batch, fields []record.Field) {
	if len(fields) == 0 {
		return
	}
	first := make([]int, len(fields))
	for i, field := range fields {
		first[i] = find(b, field.Name)
		if first[i] < 0 {
			first[i] = b.AddVector(field)
		}
		b.Vectors[first[i]].Field = field
		if field.Type == record.JSON {
			quoteStrings(b, b.Vectors[first[i]].Cells)
		}
	}
	arrange(b, first)
}

// quoteStrings spells strings as JSON, so that one which holds JSON stays a string.
func quoteStrings(b *record.Batch, cells []record.Cell) {
	for row, cell := range cells {
		if cell.Kind == record.Text {
			cells[row] = b.Store(record.Nested, b.AppendJSON(nil, cell))
		}
	}
}
