package load

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
)

// opening is how one file of a load starts, and how long it is.
type opening struct {
	file     int
	firstRow uint64
	rows     int64
}

// noteRows keeps the opening of each file, from the batches that are read.
func (p *parsing) noteRows(file int, b *record.Batch) {
	if b.Len() == 0 {
		return
	}
	if len(p.openings) == 0 || p.openings[len(p.openings)-1].file != file {
		p.openings = append(p.openings, opening{file: file, firstRow: (&rowChain{}).add(b, 0)})
	}
	p.openings[len(p.openings)-1].rows += int64(b.Len())
}

// fileExtendsAnother asks before two files are loaded of which one starts with all the rows
// of the other, as a later export of the same list does. Only files with the same first row are read again.
func fileExtendsAnother(ctx context.Context, c *Case) (*Risk, error) {
	request, p := c.Request, c.pass
	if c.Sampled || request.Records || request.Untracked || request.Output.Force || request.Output.mode() == record.Merge {
		return nil, nil
	}
	// The table has the start of a grown file already, so that is not loaded.
	openings := slices.DeleteFunc(slices.Clone(p.openings), func(o opening) bool { return request.loadedLines[p.files[o.file].Name] > 0 })
	slices.SortStableFunc(openings, func(a, b opening) int {
		return cmp.Or(cmp.Compare(a.firstRow, b.firstRow), cmp.Compare(a.rows, b.rows))
	})
	shorter := map[uint64]string{}
	for i, o := range openings {
		likeLast := i > 0 && openings[i-1].firstRow == o.firstRow
		likeNext := i+1 < len(openings) && openings[i+1].firstRow == o.firstRow
		if !likeLast && !likeNext {
			continue
		}
		file := p.files[o.file]
		start, whole, err := findStart(ctx, file, request.Parser, shorter)
		if err != nil {
			return nil, err
		}
		if start != "" {
			risk := newRisk(HeldFile, Ask, "%s starts with all the rows of %s in this load, so those would be there twice. "+
				"If it is the later version, leave %[2]s out", file.Name, start)
			if request.SkipHeld {
				risk = risk.withRemedy(fault.Choose("Choose other files", "in.path_match_pattern"))
			}
			return risk.withRemedy(mergeOnAKey, LoadAnyway), nil
		}
		shorter[whole] = file.Name
	}
	return nil, nil
}

// findStart returns the name of a shorter file whose rows a file starts with, or else the hash of all its rows.
func findStart(ctx context.Context, file format.File, settings format.Settings, shorter map[uint64]string) (start string, whole uint64, err error) {
	reader, err := format.Open(file, settings)
	if err != nil {
		return "", 0, err
	}
	defer reader.Close()
	var b record.Batch
	var chain rowChain
	for ctx.Err() == nil {
		if err := reader.Read(&b); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", 0, err
		}
		for row := range b.Len() {
			if name, found := shorter[chain.add(&b, row)]; found {
				return name, 0, nil
			}
		}
	}
	return "", chain.hash, ctx.Err()
}

// rowChain hashes rows one after another.
type rowChain struct {
	hash uint64
	text []byte
}

// add returns the hash of all the rows so far.
func (c *rowChain) add(b *record.Batch, row int) uint64 {
	c.text = c.text[:0]
	for _, vector := range b.Vectors {
		if cell := vector.Cells[row]; cell.Kind != record.Null {
			c.text = append(append(c.text, vector.Name...), 0)
			c.text = append(b.AppendText(c.text, cell), 0)
		}
	}
	c.hash = xxh3.HashSeed(c.text, c.hash)
	return c.hash
}
