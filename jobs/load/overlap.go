package load

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"sluice/connectors"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load/convert"
)

// overlap skips the records that earlier runs of a source loaded. A nil one skips none.
type overlap struct {
	connectors.Overlap
	// merging lets through a record whose values changed under the same key, as
	// after two edits in one second. A merge cannot double it.
	merging bool
	// catchesUp is as in Fetch.
	catchesUp bool
	// seen is sorted, with repeats. used[i] counts the rows that matched the run starting at i.
	seen  []storage.Identity
	used  []int32
	times *convert.TimeReader
	text  []byte
	keep  []bool

	// taken counts the pass's rows that were not loaded before, and matched the others.
	taken, matched int64
	// late counts those taken that lie where earlier runs had read, and lateKeyless those of them without a key.
	late, lateKeyless int64
}

func newOverlap(described connectors.Overlap, seen []storage.Identity, merging bool) *overlap {
	slices.SortFunc(seen, compareIdentities)
	return &overlap{Overlap: described, merging: merging, seen: seen, used: make([]int32, len(seen)), times: convert.NewTimeReader("", time.UTC, "")}
}

func compareIdentities(a, b storage.Identity) int { return bytes.Compare(a[:], b[:]) }

func (o *overlap) rewind() {
	if o != nil {
		clear(o.used)
		o.taken, o.matched, o.late, o.lateKeyless = 0, 0, 0, 0
	}
}

// skip removes the rows that are loaded already and returns how many. It notes
// in the chunk those of the rest that a later run will read again.
func (o *overlap) skip(c *chunk) (skipped int64) {
	c.remember, c.placed = nil, nil
	if o == nil {
		return 0
	}
	b := &c.source
	all := slices.SortedFunc(slices.Values(b.Vectors), func(a, b record.Vector) int { return strings.Compare(a.Name, b.Name) })
	key := slices.DeleteFunc(slices.Clone(all), func(v record.Vector) bool { return !slices.Contains(o.Key, v.Name) })
	earlier := slices.DeleteFunc(slices.Clone(all), func(v record.Vector) bool { return v.Name == o.Gained })
	markAt := slices.IndexFunc(all, func(v record.Vector) bool { return v.Name == o.Field })
	o.keep = o.keep[:0]
	for row := range b.Len() {
		// Rows that lack their key would all look the same.
		keyed := len(key) > 0 && len(key) == len(o.Key) &&
			!slices.ContainsFunc(key, func(v record.Vector) bool { return v.Cells[row].Kind == record.Null })
		vectors := all
		if keyed {
			vectors = key
		}
		ids := append(make([]storage.Identity, 0, 2), o.identity(b, vectors, row))
		wanted := ids[0]
		if keyed && o.merging {
			// Only the key's last version counts as loaded, since an edit may bring back an earlier one.
			// The key is remembered with each, which numbers them and lets the source go on to append.
			values, versions := o.identity(b, all, row), o.count(ids[0])
			wanted, ids = version(values, versions), append(ids, version(values, versions+1))
		}
		loaded := o.use(wanted, keyed)
		if !loaded && !keyed && len(earlier) < len(all) {
			loaded = o.use(o.identity(b, earlier, row), false)
		}
		// A row that was taken may be an older version of this one, which must then be merged over it.
		if o.merging && o.InOrder && o.taken > 0 {
			loaded = false
		}
		o.keep = append(o.keep, !loaded)
		if loaded {
			skipped++
			continue
		}
		mark := record.LastMark
		if markAt >= 0 {
			mark = o.mark(b, all[markAt].Cells[row])
		}
		o.countTaken(mark, keyed)
		if mark >= o.Remember {
			o.remember(c, ids, mark)
		}
		if o.catchesUp && keyed && markAt >= 0 && mark >= o.From {
			c.placed = append(c.placed, b.Lines[row])
		}
	}
	o.matched += skipped
	if skipped > 0 {
		b.Keep(o.keep)
		b.Skipped += skipped
	}
	return skipped
}

func (o *overlap) countTaken(mark record.Mark, keyed bool) {
	o.taken++
	// Every run reads the rows that are off the scale.
	if mark > o.Position && mark != record.LastMark {
		return
	}
	o.late++
	if !keyed {
		o.lateKeyless++
	}
}

// beyond counts the rows that were taken from where no earlier run had read.
func (o *overlap) beyond() int64 {
	if o == nil {
		return 0
	}
	return o.taken - o.late
}

// remembered is the identities of a chunk's rows of one day, and the greatest of their marks.
type remembered struct {
	ids    []storage.Identity
	newest record.Mark
}

// remember keeps the days apart, so that a later run is told of just those records that it reads again.
func (o *overlap) remember(c *chunk, ids []storage.Identity, mark record.Mark) {
	var day record.Mark
	if !o.Counter {
		day = mark / record.Mark((24 * time.Hour).Microseconds())
	}
	if c.remember == nil {
		c.remember = map[record.Mark]remembered{}
	}
	group, found := c.remember[day]
	if !found {
		group.newest = mark
	}
	c.remember[day] = remembered{append(group.ids, ids...), max(group.newest, mark)}
}

// due is the least number of loaded records that come again, unless they have changed or gone.
func (o *overlap) due() int64 {
	if o.AllDue {
		return int64(len(o.seen))
	}
	return max(o.Due, 1)
}

// mark places a row. One whose cell is off the scale may be read by any later run.
func (o *overlap) mark(b *record.Batch, cell record.Cell) record.Mark {
	if o.Counter {
		o.text = b.AppendText(o.text[:0], cell)
		if n, err := strconv.ParseInt(string(o.text), 10, 64); err == nil {
			return record.Mark(n)
		}
	} else if t, ok := o.times.Read(b, cell); ok {
		return record.MarkOf(t)
	}
	return record.LastMark
}

// identity hashes the names, kinds and texts of a row's values. Identities are
// stored, so this must not change.
func (o *overlap) identity(b *record.Batch, vectors []record.Vector, row int) storage.Identity {
	o.text = o.text[:0]
	for _, vector := range vectors {
		cell := vector.Cells[row]
		if cell.Kind == record.Null {
			continue
		}
		o.text = append(binary.AppendUvarint(o.text, uint64(len(vector.Name))), vector.Name...)
		start := len(o.text)
		o.text = b.AppendText(append(o.text, byte(cell.Kind)), cell)
		o.text = binary.BigEndian.AppendUint32(o.text, uint32(len(o.text)-start))
	}
	return xxh3.Hash128(o.text).Bytes()
}

func version(values storage.Identity, n uint64) storage.Identity {
	return xxh3.Hash128Seed(values[:], n).Bytes()
}

func (o *overlap) count(id storage.Identity) (n uint64) {
	for i, _ := slices.BinarySearchFunc(o.seen, id, compareIdentities); i < len(o.seen) && o.seen[i] == id; i++ {
		n++
	}
	return n
}

// use reports whether an identity was loaded. Without a key each occurrence
// answers for one row, so that two identical events stay two.
func (o *overlap) use(id storage.Identity, keyed bool) bool {
	first, found := slices.BinarySearchFunc(o.seen, id, compareIdentities)
	if !found || keyed {
		return found
	}
	next := first + int(o.used[first])
	if next == len(o.seen) || o.seen[next] != id {
		return false
	}
	o.used[first]++
	return true
}
