package bulk

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/load/filter"
	"sluice/jobs/load/part"
)

// latestTime is the end of the year 9999.
const latestTime = 253402300799

var messagePack = format.Settings{Type: format.MessagePack}

// request appends the valid records of some parts to a table.
func request(files []format.File, table, loadID string, timeRequired bool) load.Request {
	return load.Request{
		Files: files, Parser: messagePack, Table: table, LoadID: loadID, SkipInvalid: true, Untracked: true,
		Amend: func(b *record.Batch) { checkTimes(b, timeRequired) },
	}
}

// checkTimes holds the records that a client made to the protocol's rule for time.
func checkTimes(b *record.Batch, required bool) {
	at := slices.IndexFunc(b.Vectors, func(v record.Vector) bool { return v.Name == record.TimeColumn })
	if at < 0 {
		at = b.AddVector(record.Field{Name: record.TimeColumn})
	} else if b.Vectors[at].Field == part.Time {
		return // prepare has checked them
	}
	b.Vectors[at].Field = part.Time
	var invalid filter.Rejection
	for row, cell := range b.Vectors[at].Cells {
		cell = wholeSeconds(b, cell)
		b.Vectors[at].Cells[row] = cell
		switch {
		case cell.Kind == record.Null && required:
			invalid.Add(b, row, record.TimeColumn, "the record has no time")
		case cell.Kind != record.Null && (cell.Kind != record.Int || cell.Int() < 0 || cell.Int() > latestTime):
			invalid.Add(b, row, record.TimeColumn, fmt.Sprintf("%.40s is not a number of Unix seconds from 0 to %d", b.AppendJSON(nil, cell), latestTime))
		}
	}
	invalid.RemoveFrom(b)
}

// wholeSeconds floors a time that has a fraction or is written as text. Any other cell stays as it is.
func wholeSeconds(b *record.Batch, cell record.Cell) record.Cell {
	if cell.Kind != record.Float && !cell.HasText() {
		return cell
	}
	seconds, err := strconv.ParseFloat(string(b.AppendText(nil, cell)), 64)
	if inRange := seconds >= 0 && seconds <= latestTime; err != nil || !inRange {
		return cell
	}
	return record.IntCell(int64(seconds))
}

// checkRecords reads a part to its end, and returns what stopped that.
func checkRecords(file format.File, stopped func() error) error {
	if _, err := part.LabelOf(file); err != nil {
		return err
	}
	reader, err := format.Open(file, messagePack)
	if err != nil {
		return err
	}
	defer reader.Close()
	for b := new(record.Batch); err == nil; {
		err = errors.Join(reader.Read(b), stopped())
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
