package load

import (
	"context"
	"hash/maphash"
	"slices"

	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/browse"
)

// mostKeys bounds the memory that forecasting a merge takes.
const mostKeys = 1_000_000

// mergeKeys holds the hashes of an input's keys, to tell what a merge would update.
type mergeKeys struct {
	columns []string
	// inTable says of each hash whether a row of the table has been found to have it.
	inTable map[uint64]bool
	seed    maphash.Seed
}

func newMergeKeys() *mergeKeys {
	return &mergeKeys{inTable: map[uint64]bool{}, seed: maphash.MakeSeed()}
}

func (k *mergeKeys) tooMany() bool { return len(k.inTable) > mostKeys }

func (k *mergeKeys) take(c *chunk) {
	if !k.tooMany() {
		k.columns = slices.Clone(c.keys)
		k.each(&c.stored, c.columns, func(hash uint64) { k.inTable[hash] = false })
	}
}

// match counts the table's rows that have one of the keys, and the keys that no row has.
func (k *mergeKeys) match(ctx context.Context, db *storage.Database, table *storage.Table) (updated, added int64, err error) {
	added = int64(len(k.inTable))
	err = db.Scan(ctx, table.Name, browse.View{}, func(batch *record.Batch) error {
		columns := make([]record.Column, len(batch.Vectors))
		for i, vector := range batch.Vectors {
			columns[i].Name = vector.Name
		}
		k.each(batch, columns, func(hash uint64) {
			if found, sent := k.inTable[hash]; sent {
				updated++
				if !found {
					k.inTable[hash] = true
					added--
				}
			}
		})
		return nil
	})
	return updated, added, err
}

// each hashes the key of every row. A batch that lacks a key's column has none.
func (k *mergeKeys) each(batch *record.Batch, columns []record.Column, visit func(hash uint64)) {
	var keys [][]record.Cell
	for _, name := range k.columns {
		i := slices.IndexFunc(columns, func(c record.Column) bool { return c.Name == name })
		if i < 0 {
			return
		}
		keys = append(keys, batch.Vectors[i].Cells)
	}
	var hash maphash.Hash
	hash.SetSeed(k.seed)
	for row := range batch.Len() {
		hash.Reset()
		for _, cells := range keys {
			switch cell := cells[row]; {
			case cell.HasText():
				maphash.WriteComparable(&hash, maphash.Bytes(k.seed, batch.Bytes(cell)))
			case cell.Kind == record.Bool:
				maphash.WriteComparable(&hash, record.IntCell(cell.Int()))
			case cell.Kind == record.Float && cell.Float() == float64(int64(cell.Float())):
				// The load may widen the table's longs.
				maphash.WriteComparable(&hash, record.IntCell(int64(cell.Float())))
			default:
				maphash.WriteComparable(&hash, cell)
			}
		}
		visit(hash.Sum64())
	}
}
