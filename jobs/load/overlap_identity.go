package load

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"sluice/db/record"
	"sluice/db/storage"
)

// recordFields are the vectors of one batch by which its records are known.
type recordFields struct {
	all, key []record.Vector
	// earlier lacks the field that a record may have gained.
	earlier []record.Vector
	// followed is the place in all of the overlap's Field, or -1.
	followed int
}

func (o *overlap) fieldsOf(b *record.Batch) recordFields {
	all := slices.SortedFunc(slices.Values(b.Vectors), func(a, b record.Vector) int { return strings.Compare(a.Name, b.Name) })
	return recordFields{
		all:      all,
		key:      slices.DeleteFunc(slices.Clone(all), func(v record.Vector) bool { return !slices.Contains(o.Key, v.Name) }),
		earlier:  slices.DeleteFunc(slices.Clone(all), func(v record.Vector) bool { return v.Name == o.Gained }),
		followed: slices.IndexFunc(all, func(v record.Vector) bool { return v.Name == o.Field }),
	}
}

// sighting is what the source's memory says of one record.
type sighting struct {
	line int64
	mark record.Mark
	// id is a hash of the key if the record is keyed, and else of all its values.
	id    storage.Identity
	keyed bool
	// values is a hash of all its values, where one is needed.
	values storage.Identity
	// versions is how often a merge has remembered the id.
	versions int
	// loaded says that an earlier run took the record, and wasRefused that one refused it as it is now, as invalid or as an erased person's.
	loaded, wasRefused bool
}

func (o *overlap) recognise(b *record.Batch, fields recordFields, row int) sighting {
	// Rows that lack their key would all look the same.
	s := sighting{line: b.Lines[row], keyed: len(fields.key) > 0 && len(fields.key) == len(o.Key) &&
		!slices.ContainsFunc(fields.key, func(v record.Vector) bool { return v.Cells[row].Kind == record.Null })}
	if !s.keyed {
		// Each occurrence answers for one row, so that two identical events stay two.
		s.id = o.identity(b, fields.all, row)
		s.loaded = o.seen.mark(s.id.Short()) || len(fields.earlier) < len(fields.all) && o.seen.mark(o.identity(b, fields.earlier, row).Short())
		s.values = s.id
		s.wasRefused = !s.loaded && o.seen.mark(asRefused(s.values).Short())
		return s
	}
	s.id = o.identity(b, fields.key, row)
	s.versions = o.seen.count(s.id.Short())
	s.loaded = s.versions > 0
	if o.merging || !s.loaded && (o.mayRefuse || o.seen.len() > 0) {
		s.values = o.identity(b, fields.all, row)
		s.wasRefused = o.seen.count(asRefused(s.values).Short()) > 0
	}
	if o.merging {
		// Only the key's last version counts as loaded, since an edit may bring back an earlier one.
		s.loaded = o.seen.count(version(s.values, s.versions).Short()) > 0
	}
	return s
}

// mark places a row. One that is off the scale may be read by any later run.
func (o *overlap) mark(b *record.Batch, fields recordFields, row int) record.Mark {
	if o.ReadOnce {
		return record.FirstMark
	}
	if fields.followed < 0 {
		return record.LastMark
	}
	cell := fields.all[fields.followed].Cells[row]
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

// version is the identity of some values as the nth that a key has had.
func version(values storage.Identity, n int) storage.Identity {
	return xxh3.Hash128Seed(values[:], uint64(n)).Bytes()
}

// asRefused is the identity of values that were refused.
func asRefused(values storage.Identity) storage.Identity {
	return xxh3.Hash128Seed(values[:], math.MaxUint64).Bytes()
}
