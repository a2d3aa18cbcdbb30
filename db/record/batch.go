package record

import (
	"math"
	"strconv"
)

// Kind says what a cell holds. It is what the source said about the value, not
// the type of the column that the value ends in.
type Kind uint8

const (
	Null Kind = iota
	// Bare is text from a format without types, such as CSV: it may be anything.
	Bare
	// Text is text that the source marked as text, such as a JSON string.
	Text
	// Digits is a number that is still in its source spelling.
	Digits
	// Nested is the compact JSON text of an object or an array.
	Nested
	Bool
	Int
	Float
)

// Cell is one value in a batch. It holds no pointer, so the collector never
// scans a batch; text lives in the batch's Data. The zero Cell is null.
type Cell struct {
	Kind Kind
	size uint32
	bits uint64
}

// Span returns a cell whose text is Data[start:end].
func Span(kind Kind, start, end int) Cell {
	return Cell{Kind: kind, size: uint32(end - start), bits: uint64(start)}
}

func IntCell(n int64) Cell     { return Cell{Kind: Int, bits: uint64(n)} }
func FloatCell(f float64) Cell { return Cell{Kind: Float, bits: math.Float64bits(f)} }

func BoolCell(b bool) Cell {
	if b {
		return Cell{Kind: Bool, bits: 1}
	}
	return Cell{Kind: Bool}
}

// HasText reports whether the cell points into Data.
func (c Cell) HasText() bool { return c.Kind >= Bare && c.Kind <= Nested }

// Bounds returns where the cell's text lies in Data.
func (c Cell) Bounds() (start, end int) { return int(c.bits), int(c.bits) + int(c.size) }

// Int returns the value of an Int cell, or 0 or 1 for a Bool.
func (c Cell) Int() int64     { return int64(c.bits) }
func (c Cell) Float() float64 { return math.Float64frombits(c.bits) }

// Vector is one field's cells, one for each row of the batch.
type Vector struct {
	Field
	Cells []Cell
}

// Batch is a run of rows from one file, held by column: a filter then costs
// nothing for the columns it leaves alone, and a field can appear late. Its
// memory is reused from one fill to the next.
type Batch struct {
	Vectors []Vector
	// Lines has each row's line in the file, or its record number in a format
	// without lines.
	Lines []int64
	// Rejects are the records of this run that could not become rows.
	Rejects []Reject
	// Skipped counts the records of this run that were left out on purpose.
	Skipped int64
	// Data holds the text of all cells.
	Data []byte
}

const (
	batchCells = 32 << 10
	batchBytes = 512 << 10
)

// Len is the number of rows.
func (b *Batch) Len() int { return len(b.Lines) }

// Names returns the names of the vectors.
func (b *Batch) Names() []string {
	names := make([]string, len(b.Vectors))
	for i, vector := range b.Vectors {
		names[i] = vector.Name
	}
	return names
}

// Columns returns the names and types of the vectors.
func (b *Batch) Columns() []Column {
	columns := make([]Column, len(b.Vectors))
	for i, vector := range b.Vectors {
		columns[i] = Column{Name: vector.Name, Type: vector.Type}
	}
	return columns
}

// Full tells a reader to stop filling. It is what bounds a load's memory.
func (b *Batch) Full() bool {
	return (len(b.Lines)+len(b.Rejects))*max(len(b.Vectors), 8) >= batchCells || len(b.Data) >= batchBytes
}

// Reset empties the batch, vectors too, and keeps its memory.
func (b *Batch) Reset() {
	*b = Batch{Vectors: b.Vectors[:0], Lines: b.Lines[:0], Rejects: b.Rejects[:0], Data: b.Data[:0]}
}

// AddVector appends a vector that is null in the rows so far, and returns its
// index. It reuses the cells of a vector that Reset removed, so whoever drops
// a vector must not leave a second reference to live cells past len(Vectors).
func (b *Batch) AddVector(field Field) int {
	i := len(b.Vectors)
	var cells []Cell
	if i < cap(b.Vectors) {
		cells = b.Vectors[:i+1][i].Cells[:0]
	}
	b.Vectors = append(b.Vectors, Vector{Field: field, Cells: append(cells, make([]Cell, b.Len())...)})
	return i
}

// Store copies text into the batch and returns its cell.
func (b *Batch) Store(kind Kind, text []byte) Cell {
	start := len(b.Data)
	b.Data = append(b.Data, text...)
	return Span(kind, start, len(b.Data))
}

// Bytes returns the text of a cell that has some, valid until Reset.
func (b *Batch) Bytes(c Cell) []byte {
	start, end := c.Bounds()
	return b.Data[start:end]
}

// AppendText appends any cell as text; a null adds nothing.
func (b *Batch) AppendText(dst []byte, c Cell) []byte {
	switch c.Kind {
	case Null:
		return dst
	case Bool:
		return strconv.AppendBool(dst, c.bits == 1)
	case Int:
		return strconv.AppendInt(dst, c.Int(), 10)
	case Float:
		return appendFloat(dst, c.Float())
	default:
		return append(dst, b.Bytes(c)...)
	}
}

// Keep removes the rows for which keep is false.
func (b *Batch) Keep(keep []bool) {
	for i := range b.Vectors {
		b.Vectors[i].Cells = kept(b.Vectors[i].Cells, keep)
	}
	b.Lines = kept(b.Lines, keep)
}

func kept[T any](items []T, keep []bool) []T {
	out := items[:0]
	for i, item := range items {
		if keep[i] {
			out = append(out, item)
		}
	}
	return out
}

// appendFloat writes the shortest text that reads back as f, and keeps a whole
// value looking like a double.
func appendFloat(dst []byte, f float64) []byte {
	size := math.Abs(f)
	// Most doubles are prices and the like. Up to 15 digits, any that read back are the shortest.
	if millionths := uint64(size*1e6 + 0.5); size > 0 && size < 1e9 && float64(millionths)/1e6 == size {
		if f < 0 {
			dst = append(dst, '-')
		}
		dst = strconv.AppendUint(dst, millionths/1e6, 10)
		point := len(dst)
		dst = strconv.AppendUint(dst, 1e6+millionths%1e6, 10)
		dst[point] = '.'
		for len(dst) > point+2 && dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
		return dst
	}
	if size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
	if f == math.Trunc(f) {
		dst = append(dst, ".0"...)
	}
	return dst
}
