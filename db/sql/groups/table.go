package groups

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"sluice/db/sqlite"
)

const (
	// A last run of up to smallRun bytes stays in memory, so that few groups need no file.
	smallRun = 64 << 10
	// One row may take a table so many times past its limit.
	overrun = 8
	// entryBytes is what an entry takes beside its data: itself, its slots and its place in the order.
	entryBytes = 16 + 24 + 8
	// indexBits holds the index of any entry.
	indexBits = 24
)

// Table groups rows, and writes its groups to a file whenever they outgrow a limit.
type Table struct {
	shape Shape
	file  File
	limit int
	runs  []Run

	seed maphash.Seed
	// slots has a hash in the high half of each that is used, and an entry's index plus one in the low half.
	slots   []uint64
	entries []entry
	data    []byte
	states  []states
	groups  int32
	held    int

	key   []byte
	order []uint64
}

// entry is the place of a key, and of the cells that follow it. A distinct value has none, and no group.
type entry struct {
	start, keySize, size uint32
	group                int32
}

// NewTable returns a Table that holds about limit bytes.
func NewTable(shape Shape, file File, limit int) *Table {
	t := &Table{shape: shape, file: file, limit: min(limit, entryBytes<<(indexBits-1)), seed: maphash.MakeSeed(), slots: make([]uint64, 1<<8)}
	t.states = newStates(shape, &t.held)
	t.reset()
	return t
}

func (t *Table) reset() {
	clear(t.slots)
	t.entries, t.data, t.groups, t.held = t.entries[:0], t.data[:0], 0, 0
	for _, states := range t.states {
		states.clear()
	}
	if len(t.shape.Keys) == 0 {
		// There is then one group, even of no rows.
		t.group(nil)
	}
}

// Add takes a row.
func (t *Table) Add(row []sqlite.Cell) error {
	group, keySize := 0, 0
	if len(t.shape.Keys) > 0 {
		group = t.group(row)
		keySize = len(t.key)
	}
	for i, states := range t.states {
		if aggregate := &t.shape.Aggregates[i]; aggregate.Kind == CountDistinct && row[aggregate.Value.Index].Class != sqlite.NullClass {
			t.key = aggregate.Value.appendKey(binary.AppendUvarint(t.key[:keySize], uint64(i+1)), row)
			t.find()
		} else if err := states.add(group, row); err != nil {
			return err
		}
		if t.held > t.limit*overrun {
			return errMemory
		}
	}
	if t.held > t.limit {
		return t.spill(false)
	}
	return nil
}

// group returns the number of a row's group, and leaves its key in t.key.
func (t *Table) group(row []sqlite.Cell) int {
	t.key = t.key[:0]
	for _, in := range t.shape.Keys {
		t.key = in.appendKey(t.key, row)
	}
	e := t.find()
	if e.group < 0 {
		for _, in := range t.shape.Keys {
			t.data = appendCell(t.data, &row[in.Index])
		}
		for _, states := range t.states {
			states.start()
		}
		e.size, e.group = uint32(len(t.data))-e.start, t.groups
		t.groups++
		t.held += int(e.size - e.keySize)
	}
	return int(e.group)
}

// find returns the entry of t.key, which it adds if need be.
func (t *Table) find() *entry {
	hash, mask := maphash.Bytes(t.seed, t.key)>>32, uint64(len(t.slots)-1)
	i := hash & mask
	for ; t.slots[i] != 0; i = (i + 1) & mask {
		if t.slots[i]>>32 != hash {
			continue
		}
		if e := &t.entries[uint32(t.slots[i])-1]; bytes.Equal(t.keyOf(e), t.key) {
			return e
		}
	}
	size := uint32(len(t.key))
	t.entries = append(t.entries, entry{start: uint32(len(t.data)), keySize: size, size: size, group: -1})
	t.data = append(t.data, t.key...)
	t.held += entryBytes + len(t.key)
	t.slots[i] = hash<<32 | uint64(len(t.entries))
	if 2*len(t.entries) > len(t.slots) {
		t.doubleSlots()
	}
	return &t.entries[len(t.entries)-1]
}

func (t *Table) keyOf(e *entry) []byte { return t.data[e.start : e.start+e.keySize] }

func (t *Table) doubleSlots() {
	old := t.slots
	t.slots = make([]uint64, 2*len(old))
	mask := uint64(len(t.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := slot >> 32 & mask
		for t.slots[i] != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = slot
	}
}

// Runs ends the table's work.
func (t *Table) Runs() ([]Run, error) {
	err := t.spill(true)
	return t.runs, err
}

// spill empties the table into a run.
func (t *Table) spill(last bool) error {
	defer t.reset()
	t.order = t.order[:0]
	for i := range t.entries {
		t.order = append(t.order, uint64(i))
	}
	t.sort(t.order, 0)
	start := t.file.Size()
	var pending, rest []byte
	for _, place := range t.order {
		e := t.entryAt(place)
		rest = append(rest[:0], t.data[e.start+e.keySize:e.start+e.size]...)
		if e.group >= 0 {
			for _, states := range t.states {
				rest = states.write(rest, int(e.group))
			}
		}
		pending = appendRecord(pending, t.keyOf(e), rest)
		if len(pending) > smallRun {
			if _, err := t.file.Write(pending); err != nil {
				return err
			}
			pending = pending[:0]
		}
	}
	if last && t.file.Size() == start {
		t.runs = append(t.runs, Run{bytes.NewReader(pending), 0, int64(len(pending))})
		return nil
	}
	_, err := t.file.Write(pending)
	t.runs = append(t.runs, Run{t.file, start, t.file.Size() - start})
	return err
}

func (t *Table) entryAt(place uint64) *entry { return &t.entries[place&(1<<indexBits-1)] }

// sort orders entries whose keys agree up to an offset. Each place gets the next bytes of
// its key above the index, since numbers sort several times faster than keys do.
func (t *Table) sort(places []uint64, offset int) {
	const few, deep, step = 4, 200, 8 - indexBits/8
	if len(places) <= few || offset > deep {
		slices.SortFunc(places, func(a, b uint64) int { return bytes.Compare(t.keyOf(t.entryAt(a)), t.keyOf(t.entryAt(b))) })
		return
	}
	for i, place := range places {
		var next [8]byte
		key := t.keyOf(t.entryAt(place))
		copy(next[:], key[min(offset, len(key)):])
		places[i] = binary.BigEndian.Uint64(next[:])>>indexBits<<indexBits | place&(1<<indexBits-1)
	}
	slices.Sort(places)
	for len(places) > 0 {
		alike := 1
		for alike < len(places) && places[alike]>>indexBits == places[0]>>indexBits {
			alike++
		}
		if alike > 1 {
			t.sort(places[:alike], offset+step)
		}
		places = places[alike:]
	}
}
