package relational

import (
	"bytes"
	"io"
	"time"

	"sluice/connectors"
	"sluice/db/record"
)

// Spelling writes rows as text.
type Spelling struct {
	Null, True, False string
	// Start, Between and End frame the values of a row, and Quote encloses each that is not null.
	Start, Between, End, Quote string
}

// Tabbed is what both servers' bulk loads read by default.
var Tabbed = Spelling{Null: `\N`, True: "1", False: "0", Between: "\t", End: "\n"}

// escapes has the letter that follows a backslash in place of a byte.
var escapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r', '\'': '\'', 0: '0'}

// AppendRow spells one row of a batch. Times are in UTC.
func (s Spelling) AppendRow(text []byte, batch *record.Batch, row int) ([]byte, error) {
	text = append(text, s.Start...)
	for i := range batch.Vectors {
		vector := &batch.Vectors[i]
		cell := vector.Cells[row]
		if i > 0 {
			text = append(text, s.Between...)
		}
		if cell.Kind == record.Null {
			text = append(text, s.Null...)
			continue
		}
		text = append(text, s.Quote...)
		switch {
		case cell.Kind == record.Bool && cell.Int() != 0:
			text = append(text, s.True...)
		case cell.Kind == record.Bool:
			text = append(text, s.False...)
		case cell.Kind == record.Float && vector.Type != record.String:
			// A whole double then fits a column of integers too.
			text = bytes.TrimSuffix(batch.AppendText(text, cell), []byte(".0"))
		case !cell.HasText():
			text = batch.AppendText(text, cell)
		case vector.Type == record.Timestamp && len(batch.Bytes(cell)) > len(time.DateTime):
			instant, err := record.Microseconds(vector.Name, batch.Bytes(cell))
			if err != nil {
				return nil, err
			}
			text = instant.AppendFormat(text, time.DateTime+".999999")
		default:
			text = appendEscaped(text, batch.Bytes(cell))
		}
		text = append(text, s.Quote...)
	}
	return append(text, s.End...), nil
}

func appendEscaped(text, value []byte) []byte {
	plain := 0
	for i, c := range value {
		if escapes[c] != 0 {
			text = append(text, value[plain:i]...)
			text = append(text, '\\', escapes[c])
			plain = i + 1
		}
	}
	return append(text, value[plain:]...)
}

// Stream has load read all the rows of a delivery, while they are spelled on another goroutine.
func (s Spelling) Stream(delivery connectors.Delivery, load func(io.Reader) error) error {
	reader, writer := io.Pipe()
	spelled := make(chan error, 1)
	go func() {
		var text []byte
		var failure error
		stopped := delivery.Each(func(batch *record.Batch) error {
			text = text[:0]
			for row := range batch.Len() {
				if text, failure = s.AppendRow(text, batch, row); failure != nil {
					return failure
				}
			}
			_, err := writer.Write(text)
			return err
		})
		writer.CloseWithError(stopped)
		spelled <- stopped
	}()
	err := load(reader)
	reader.Close()
	// A driver turns its reader's error into text, so the original is taken from here.
	if stopped := <-spelled; stopped != nil && (err == nil || stopped != io.ErrClosedPipe) { //nolint:errorlint // The pipe returns it bare.
		return stopped
	}
	return err
}
