package load

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load/convert"
)

// overlap keeps a source from adding a record that it has loaded before. It asks the source's
// memory and not the table, so a row that was removed from there stays out. A nil one skips nothing.
type overlap struct {
	connectors.Overlap
	// merging lets through a record whose values changed under the same key, as
	// after two edits in one second. A merge cannot double it.
	merging bool
	// onOwnKey says that the merge is on the records' own key, so that no edit moves one to another row.
	onOwnKey bool
	// dated says that a merge compares the times of records that share a key, for which it needs the loaded ones too.
	dated bool
	// mayRefuse says that a load may commit without some of its records, which are invalid or of erased people.
	mayRefuse bool
	// renews says that what this load remembers takes the place of the source's memory.
	renews bool
	seen   hashes
	times  *convert.TimeReader
	text   []byte
	keep   []bool
	// passed has the records of the present batch that were let through.
	passed []sighting

	// taken counts the pass's records that were not loaded before, and matched the others.
	taken, matched int64
	// late counts those taken that were stored and lie where earlier runs had read, and lateKeyless those of them without a key.
	late, lateKeyless int64
}

// outgrown is how many identities for each row of its table a merge may have, before a catch-up renews them. Each edit adds two.
const outgrown = 4

func newOverlap(ctx context.Context, request Request, database *storage.Database, table *storage.Table) (*overlap, error) {
	// A row that was skipped as seen would be taken for absent.
	if request.Overlap == nil || request.Source == "" || request.Deletes.byWholeRead() {
		return nil, nil
	}
	o := &overlap{
		Overlap: *request.Overlap, merging: request.Output.Mode == record.Merge, mayRefuse: request.SkipInvalid || request.erased != nil,
		dated: request.comparesTimes(), renews: request.StartsOver, times: convert.NewTimeReader("", time.UTC, ""),
	}
	o.onOwnKey = o.merging && request.Fetch != nil && slices.EqualFunc(request.Fetch.Key, request.Output.MergeKeys, strings.EqualFold)
	if table == nil || request.StartsOver {
		return o, nil
	}
	seen, err := database.Seen(ctx, table.Name, request.Source, o.From)
	o.seen = newHashes(seen)
	o.renews = o.merging && o.RereadsAll() && o.seen.len() > outgrown*table.Rows
	return o, err
}

// updatesOnly reports whether some of a merge's records may be kept from adding rows.
func (o *overlap) updatesOnly() bool { return o != nil && o.merging && o.seen.len() > 0 }

func (o *overlap) rewind() {
	if o != nil {
		o.seen.unmarkAll()
		o.taken, o.matched, o.late, o.lateKeyless = 0, 0, 0, 0
	}
}

// skip removes the records that are loaded already and returns how many. It notes in the chunk which of the rest may only update a row.
func (o *overlap) skip(c *chunk) (skipped int64) {
	c.updateOnly, c.witnesses = c.updateOnly[:0], c.witnesses[:0]
	if o == nil {
		return 0
	}
	b := &c.source
	fields := o.fieldsOf(b)
	o.keep, o.passed = o.keep[:0], o.passed[:0]
	for row := range b.Len() {
		s := o.recognise(b, fields, row)
		if s.loaded || s.wasRefused {
			o.matched++
		} else {
			o.taken++
		}
		passes := o.passes(s)
		if !passes && s.loaded && o.dated {
			passes, c.witnesses = true, append(c.witnesses, s.line)
		}
		o.keep = append(o.keep, passes)
		if !passes {
			skipped++
			continue
		}
		s.mark = o.mark(b, fields, row)
		o.passed = append(o.passed, s)
		// An edit that is dated as new is a new record, and brings its row back.
		if s.loaded || o.onOwnKey && s.versions > 0 && o.isLate(s.mark) {
			c.updateOnly = append(c.updateOnly, s.line)
		}
	}
	if skipped > 0 {
		b.Keep(o.keep)
		b.Skipped += skipped
	}
	return skipped
}

func (o *overlap) passes(s sighting) bool {
	switch {
	case s.loaded:
		// Its record may have gone back to this state, or an older version that was just taken must be overwritten.
		return o.merging && (o.RereadsAll() || o.InOrder && o.taken > 0)
	case s.wasRefused:
		// The table may have been changed to take it, or an erasure lifted.
		return o.RereadsAll()
	}
	return true
}

// isLate reports whether earlier runs have read at a mark. Every run reads the rows that are off the scale.
func (o *overlap) isLate(mark record.Mark) bool { return mark <= o.Position || mark == record.LastMark }

// settle counts the records that skip let through, and notes in the chunk those to remember. The chunk's rejects are sorted.
func (o *overlap) settle(c *chunk) {
	c.remember = nil
	if o == nil {
		return
	}
	for _, s := range o.passed {
		if _, stored := slices.BinarySearch(c.stored.Lines, s.line); stored && !s.loaded && !s.wasRefused && o.isLate(s.mark) {
			o.late++
			if !s.keyed {
				o.lateKeyless++
			}
		}
		if o.renews {
			s.loaded, s.wasRefused, s.versions = false, false, 0
		}
		if !s.loaded && (o.ForGood || s.mark >= o.Remember) {
			o.remember(c, s)
		}
	}
}

// remember keeps the identities that later runs need to know a record.
func (o *overlap) remember(c *chunk, s sighting) {
	_, rejected := slices.BinarySearchFunc(c.source.Rejects, s.line, func(r record.Reject, line int64) int { return cmp.Compare(r.Line, line) })
	_, present := slices.BinarySearch(c.source.Lines, s.line)
	switch refused := rejected || !present; {
	case refused && s.wasRefused:
	case refused:
		// Its key stays unknown, so that it is loaded once it has been mended.
		o.note(c, s.mark, asRefused(s.values))
	case s.keyed && o.merging && (s.mark >= o.Remember || !o.onOwnKey):
		// The key is remembered with each version, which numbers them and lets the source go on to append.
		o.note(c, s.mark, s.id, version(s.values, s.versions+1))
	case s.versions == 0:
		o.note(c, s.mark, s.id)
	}
}

// remembered is the identities of a chunk's rows of one day, and the greatest of their marks.
type remembered struct {
	ids    []storage.Identity
	newest record.Mark
}

// note keeps the days apart, so that a later run is told of just those records that it reads again.
// Those that only a catch-up reads again all go together.
func (o *overlap) note(c *chunk, mark record.Mark, ids ...storage.Identity) {
	var day record.Mark
	if mark < o.Remember {
		day = record.FirstMark
	} else if !o.Counter {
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

// rememberFrom is the least mark that any later run reads again.
func (o *overlap) rememberFrom() record.Mark {
	if o.ForGood {
		return record.FirstMark
	}
	return o.Remember
}

// due is the least number of loaded records that come again, unless they have changed or gone.
func (o *overlap) due() int64 {
	if o.CatchesUp {
		return o.seen.len()
	}
	return max(o.Due, 1)
}
