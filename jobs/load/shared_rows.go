package load

import (
	"context"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
)

// mostSampled bounds the memory that comparing a load's files takes.
const mostSampled = 1 << 18

// fileRows has hashes of each file's rows. A large load keeps those whose low bits are zero, and so the same rows of each file.
type fileRows struct {
	byFile  [][]uint64
	sampled int
	lowBits uint64
}

// noteRows keeps a chunk's rows, if the load has several files that nobody has meant as a history.
func (p *pass) noteRows(c *chunk) {
	mode := p.request.Output.Mode
	if len(p.files) < 2 || c.void || !p.request.hasUnforcedFiles() || mode == record.Append || mode == record.Merge {
		return
	}
	f := &p.fileRows
	if f.byFile == nil {
		f.byFile = make([][]uint64, len(p.files))
	}
	names, all := record.ColumnNames(c.columns), nameSet{}
	for _, name := range names {
		all.claim(name)
	}
	rows := f.sample(hashRows(&c.stored, names, all))
	f.byFile[c.file] = append(f.byFile[c.file], rows...)
	f.sampled += len(rows)
	if f.sampled <= mostSampled {
		return
	}
	f.lowBits, f.sampled = f.lowBits<<1|1, 0
	for file, rows := range f.byFile {
		f.byFile[file] = f.sample(rows)
		f.sampled += len(f.byFile[file])
	}
}

func (f *fileRows) sample(rows []uint64) []uint64 {
	return slices.DeleteFunc(rows, func(row uint64) bool { return row&f.lowBits != 0 })
}

// overlapping returns two files of which one has most of the other's rows, or starts with them all.
func (f *fileRows) overlapping() (earlier, later int, found bool) {
	lastFile := make(map[uint64]int, f.sampled)
	shared, repeats := map[int]int64{}, make([]int64, len(f.byFile))
	for later, rows := range f.byFile {
		clear(shared)
		for _, row := range rows {
			if file, met := lastFile[row]; met {
				shared[file]++
			}
			lastFile[row] = later
		}
		repeats[later] = shared[later]
		for earlier, both := range shared {
			others := f.byFile[earlier]
			shorter, longer := min(len(rows), len(others)), max(len(rows), len(others))
			startAlike := slices.Equal(rows[:shorter], others[:shorter])
			shareMost := shorter > 1 && both >= mostOf(int64(shorter), int64(longer), max(repeats[earlier], repeats[later]))
			if earlier != later && (startAlike || shareMost) {
				return earlier, later, true
			}
		}
	}
	return 0, 0, false
}

// filesShareRows asks before two files are loaded of which one has most of the rows of the other, as two exports of one list do.
func filesShareRows(_ context.Context, c *Case) (*Risk, error) {
	earlier, later, found := c.pass.fileRows.overlapping()
	if !found || c.Sampled {
		return nil, nil
	}
	files := c.pass.files
	risk := newRisk(HeldFile, Ask, "%s and %s have so many rows in common that they may be two exports of one list, and those rows would be there twice. "+
		"If so, leave the older one out", files[earlier].Name, files[later].Name)
	if c.Request.SkipHeld {
		risk = risk.withRemedy(fault.Choose("Choose other files", "in.path_match_pattern"))
	}
	if c.Request.Output.Mode == "" {
		return risk.withRemedy(mergeOnAKey, keepAsHistory), nil
	}
	return risk.withRemedy(mergeOnAKey, LoadAnyway), nil
}
