package load

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/db/storage"
)

// loadedLines returns the line of the last row that a file had when it was loaded. grown
// says that the file is now those very bytes and then more whole lines, which hold all its new rows.
func loadedLines(ctx context.Context, file format.File, earlier storage.LoadedFile, settings format.Settings) (last int64, grown bool) {
	if earlier.Size == 0 || file.Size <= earlier.Size || !addsWholeLines(file, earlier.Size) {
		return 0, false
	}
	start := startOf(file, earlier.Size)
	if described, err := describe(ctx, start, true); err != nil || described.Hash != earlier.Hash {
		return 0, false
	}
	rows, last, err := countRows(ctx, start, settings, math.MaxInt64)
	if err != nil {
		return 0, false
	}
	// More lines can change how the first are read, as when one JSON document becomes several.
	rowsNow, _, err := countRows(ctx, file, settings, last)
	return last, err == nil && rowsNow == rows
}

// addsWholeLines is false if a file's last line was unfinished at an earlier size, or is now.
func addsWholeLines(file format.File, size int64) bool {
	content, err := file.Open()
	if err != nil {
		return false
	}
	defer content.Close()
	isLineEnd := func(at int64) bool {
		var one [1]byte
		n, _ := content.ReadAt(one[:], at)
		return bytes.ContainsAny(one[:n], "\r\n")
	}
	// Some writers start each line with the end of the one before.
	if isLineEnd(size - 1) {
		return isLineEnd(file.Size - 1)
	}
	return isLineEnd(size)
}

// countRows counts a file's rows up to a line, and returns the line of the last of them.
func countRows(ctx context.Context, file format.File, settings format.Settings, through int64) (rows, last int64, err error) {
	reader, err := format.Open(file, settings)
	if err != nil {
		return 0, 0, err
	}
	defer reader.Close()
	var b record.Batch
	for ctx.Err() == nil {
		if err := reader.Read(&b); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, 0, err
		}
		for _, line := range b.Lines {
			if line > through {
				return rows, last, nil
			}
			rows, last = rows+1, line
		}
	}
	return rows, last, ctx.Err()
}

// skipThrough removes a batch's records up to a line, and returns how many.
func skipThrough(b *record.Batch, last int64) (skipped int64) {
	if last == 0 {
		return 0
	}
	before := b.Len() + len(b.Rejects)
	keep := make([]bool, b.Len())
	for row, line := range b.Lines {
		keep[row] = line > last
	}
	b.Keep(keep)
	b.Rejects = slices.DeleteFunc(b.Rejects, func(r record.Reject) bool { return r.Line <= last })
	skipped = int64(before - b.Len() - len(b.Rejects))
	b.Skipped += skipped
	return skipped
}
