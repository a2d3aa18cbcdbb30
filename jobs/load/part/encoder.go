package part

import (
	"bytes"
	"math"

	"sluice/connectors/format/msgpackfile"
	"sluice/db/record"
)

var timeKey = msgpackfile.Key(Time.Name)

// encoder gathers rows as MessagePack maps.
type encoder struct {
	*msgpackfile.Encoder
	// keys has each column's encoded name, and kinds the usual kind of its text.
	keys    [][]byte
	kinds   []record.Kind
	scratch []byte
}

func (e *encoder) start(rows Rows, label Label) {
	e.keys, e.kinds = e.keys[:0], e.kinds[:0]
	for _, column := range rows.Columns {
		e.keys, e.kinds = append(e.keys, msgpackfile.Key(column.Name)), append(e.kinds, label.kindOf(column.Name))
	}
}

func (e *encoder) add(rows *Rows, row int) {
	e.StartMap(len(rows.Columns) + 1)
	for i := range rows.Columns {
		column := &rows.Columns[i]
		e.Write(e.keys[i])
		if cell := e.choose(rows.Batch, column.Source[row], column.Converted[row]); cell.HasText() {
			e.text(rows.Batch.Bytes(cell), cell.Kind, e.kinds[i])
		} else {
			e.Cell(rows.Batch, cell)
		}
	}
	e.Write(timeKey)
	e.Cell(rows.Batch, record.IntCell(rows.Time[row].Int()))
}

// choose returns the converted cell if it spells the source's text.
func (e *encoder) choose(b *record.Batch, source, converted record.Cell) record.Cell {
	if source.Kind != record.Bare && source.Kind != record.Digits || converted.Kind == record.Null || converted.HasText() {
		return source
	}
	text := b.Bytes(source)
	if converted.Kind == record.Float {
		switch point := bytes.IndexByte(text, '.'); {
		case point < 0 && math.Abs(converted.Float()) < 1e15:
			converted = record.IntCell(int64(converted.Float()))
		case source.Kind == record.Bare && len(text)-point == len(".000"):
			return source // a thousand and more, in a column with decimal commas
		}
	}
	e.scratch = b.AppendText(e.scratch[:0], converted)
	if bytes.Equal(e.scratch, text) {
		return converted
	}
	return source
}

func (e *encoder) text(text []byte, kind, usual record.Kind) {
	if kind != usual || len(text) > 0 && isTextKind(record.Kind(text[0])) {
		e.scratch = append(append(e.scratch[:0], byte(kind)), text...)
		text = e.scratch
	}
	e.Text(text)
}
