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
	output := p.request.Output
	isAnswered := output.Force || output.Mode == record.Append || output.Mode == record.Merge || p.request.skipsHeldRowsOfFiles()
	if len(p.files) < 2 || c.void || !p.request.hasPeoplesFiles() || isAnswered {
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

// overlapping returns two files that have rows in common that chance does not explain, or of which one starts with the other.
func (f *fileRows) overlapping() (earlier, later int, found bool) {
	lastFile := make(map[uint64]int, f.sampled)
	repeats := make([]int64, len(f.byFile))
	isShared := func(row uint64) bool {
		_, met := lastFile[row]
		return met
	}
	// Among many files some end alike by chance, so a seam counts only if no row is shared anywhere else.
	var all commonRows
	var seam [2]int
	for later, rows := range f.byFile {
		all.atEnds += countAtEnds(rows, isShared)
		var common map[int]commonRows
		common, repeats[later] = commonWithEarlier(rows, later, lastFile)
		for earlier, both := range common {
			others := f.byFile[earlier]
			shorter, longer := min(len(rows), len(others)), max(len(rows), len(others))
			both.rows, both.others, both.repeats = int64(shorter), int64(longer), max(repeats[earlier], repeats[later])
			if slices.Equal(rows[:shorter], others[:shorter]) || shorter > 1 && both.isNoChance() {
				return earlier, later, true
			}
			all.shared += both.shared
			// Files that start alike and then differ do not follow one another.
			if rows[0] != others[0] {
				all.longestRun, seam = both.longestRun, [2]int{earlier, later}
			}
		}
	}
	return seam[0], seam[1], all.isSeam()
}

// commonWithEarlier compares a file's rows with those of the files that last had them, and enters them in lastFile.
func commonWithEarlier(rows []uint64, file int, lastFile map[uint64]int) (common map[int]commonRows, repeats int64) {
	const none = -1
	common = map[int]commonRows{}
	previous := none
	for _, row := range rows {
		earlier, met := lastFile[row]
		lastFile[row] = file
		switch {
		case !met:
			previous = none
		case earlier == file:
			repeats++
		default:
			both := common[earlier]
			if earlier != previous {
				both.run = 0
			}
			both.add(true, false)
			common[earlier], previous = both, earlier
		}
	}
	return common, repeats
}

// filesShareRows asks before two files are loaded that overlap, as two exports of one list do.
func filesShareRows(_ context.Context, c *Case) (*Risk, error) {
	earlier, later, found := c.pass.fileRows.overlapping()
	if !found || c.Sampled {
		return nil, nil
	}
	files := c.pass.files
	risk := newRisk(HeldFile, Ask, "%s and %s have rows in common, as two exports of one list do, and those rows would be there twice. "+
		"If so, leave one out", files[earlier].Name, files[later].Name)
	if c.Request.SkipHeld {
		risk = risk.withRemedy(fault.Choose("Choose other files", "in.path_match_pattern"))
	}
	if c.Request.Output.Mode == "" {
		return risk.withRemedy(mergeOnAKey, fault.Set("Load the rows in common once", "out.skip_held_rows", "true"), keepAsHistory), nil
	}
	return risk.withRemedy(mergeOnAKey, LoadAnyway), nil
}
