package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/browse"
	"sluice/db/storage/tally"
)

// What Output.RepeatedKeys can be.
const (
	StopOnRepeats = "stop"
	LastOfRepeats = "last"
)

// refusesRepeats reports whether a file must not have one key in rows that differ.
// Among a connector's records, the newest is the right one.
func (r Request) refusesRepeats() bool {
	return r.Output.Mode == record.Merge && !r.Records && r.Output.RepeatedKeys != LastOfRepeats
}

// origin is the storage.Plan's. A one-off has none, even if it leaves a cursor.
func (r Request) origin() string {
	if r.Source == r.LoadID {
		return r.Origin
	}
	return cmp.Or(r.Origin, r.Source)
}

// defaultTime is the storage.Plan's. It is zero if time is all that is stored of
// a field, since a real value may then equal the load's start.
func (t timePlan) defaultTime(start time.Time) time.Time {
	if t.from != nil && t.from == t.absorbed {
		return time.Time{}
	}
	return start
}

// keyTally is the sink that compares a merge's rows by key. It must be closed.
type keyTally struct {
	tally *tally.Tally
	start time.Time
	keys  []string
	// arrived has the columns of all chunks.
	arrived nameSet
}

func (k *keyTally) take(c *chunk) (err error) {
	if c.void {
		return nil
	}
	if k.tally == nil {
		k.keys, k.arrived = slices.Clone(c.keys), nameSet{}
		k.tally, err = tally.Open()
		if err != nil {
			return err
		}
	}
	for _, column := range c.columns {
		k.arrived.claim(column.Name)
	}
	rows := tally.Rows{Batch: &c.stored, Columns: c.columns, Keys: k.keys, File: c.file}
	if standIn := c.time.defaultTime(k.start); !standIn.IsZero() {
		rows.DefaultTime = record.IntCell(standIn.Unix())
	}
	return k.tally.AddArriving(rows)
}

func (k *keyTally) restart() error {
	k.close()
	return nil
}

func (k *keyTally) close() {
	k.tally.Close()
	k.tally = nil
}

// repeat returns why the rows cannot be merged, or nil if they can.
func (k *keyTally) repeat(ctx context.Context, files []format.File) (*Risk, error) {
	repeat, err := k.tally.FirstRepeat(ctx)
	if repeat == nil || err != nil {
		return nil, err
	}
	lines := make([]string, len(repeat.Lines))
	for i, line := range repeat.Lines {
		lines[i] = fmt.Sprint(line)
	}
	if more := repeat.Rows - int64(len(lines)); more > 0 {
		lines = append(lines, fmt.Sprint(more, " more"))
	}
	others := ""
	if repeat.Keys > 1 {
		others = ", and likewise " + count(repeat.Keys-1, "other key")
	}
	risk := newRisk(RepeatedKey, Refuse, "%s has the key %s = %.200s in rows that differ (lines %s and %s)%s. A merge would keep only the last of them",
		files[repeat.File].Name, strings.Join(k.keys, ", "), repeat.Key, strings.Join(lines[:len(lines)-1], ", "), lines[len(lines)-1], others)
	return risk.withRemedy(
		fault.Choose("Choose keys that tell the rows apart", "out.merge_keys"),
		fault.Set("Keep the last row of each key", "out.repeated_keys", LastOfRepeats),
	), nil
}

// compare reads the table, if there is one, and returns the counts that the merge would have.
func (k *keyTally) compare(ctx context.Context, scope Scope, origin string, counts record.Counts) (record.Counts, error) {
	if scope.Database == nil || scope.Table == nil {
		return k.tally.Count(ctx, counts)
	}
	filled, err := scope.Database.FilledBy(ctx, scope.Table.Name, origin)
	if err != nil {
		return counts, err
	}
	for _, name := range filled {
		k.arrived.claim(name)
	}
	err = scope.Database.Scan(ctx, scope.Table.Name, browse.View{}, func(batch *record.Batch) error {
		rows := tally.Rows{Batch: &record.Batch{Lines: batch.Lines, Data: batch.Data}, Keys: k.keys}
		for _, vector := range batch.Vectors {
			if k.arrived[vector.Name] {
				rows.Vectors = append(rows.Vectors, vector)
				rows.Columns = append(rows.Columns, record.Column{Name: vector.Name})
			}
		}
		return k.tally.AddStored(rows)
	})
	if err != nil {
		return counts, err
	}
	return k.tally.Count(ctx, counts)
}

// describeFields tells the commit which fields the input is known to have, so that it can tell which have vanished.
func (p *pass) describeFields(outcome *storage.Outcome) {
	declared := nameSet{}
	for _, f := range p.request.Shape.Fields {
		declared.claim(f.Name)
	}
	for _, column := range p.schema.existing {
		if declared[cmp.Or(column.Field, column.Name)] {
			outcome.Declared = append(outcome.Declared, column.Name)
		}
	}
	if slices.Contains([]string{format.JSON, format.JSONLines, format.MessagePack}, p.parser.Type) {
		outcome.Sparse = slices.ContainsFunc(p.schema.fields, func(f *field) bool { return !declared[f.input.Name] })
	}
}
