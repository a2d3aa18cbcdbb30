package groups

import (
	"bytes"
	"context"
	"encoding/binary"

	"sluice/db/sqlite"
)

// readAhead is the bytes that are read of a run at a time.
const readAhead = 16 << 10

// Merged is the groups of several runs, in the order of their keys.
type Merged struct {
	ctx     context.Context
	readers []reader
	// winners is a tournament among the readers. The one with the least key is at 1, and each is at its index past the middle.
	winners []int32
	// room is the memory that the readers may still take.
	room int

	key, shown, lastValue []byte
	keys                  []sqlite.Cell
	states                []states
}

// reader is at one record of a run.
type reader struct {
	Run
	buffer, unread []byte
	key, rest      []byte
	ended          bool
}

// Merge joins runs, which are in the order of their rows, with up to limit bytes of them in memory.
func Merge(ctx context.Context, shape Shape, runs []Run, limit int) (*Merged, error) {
	m := &Merged{
		ctx: ctx, readers: make([]reader, len(runs)), room: limit,
		keys: make([]sqlite.Cell, len(shape.Keys)), states: newStates(shape, new(int)),
	}
	m.winners = make([]int32, 2*len(runs))
	for i, run := range runs {
		m.readers[i].Run, m.winners[len(runs)+i] = run, int32(i)
		if err := m.read(&m.readers[i]); err != nil {
			return nil, err
		}
	}
	for match := len(runs) - 1; match > 0; match-- {
		m.play(match)
	}
	return m, nil
}

// Next moves to the next group.
func (m *Merged) Next() (bool, error) {
	r := m.least()
	if r.ended {
		return false, nil
	}
	m.key, m.shown, m.lastValue = append(m.key[:0], r.key...), append(m.shown[:0], r.rest...), m.lastValue[:0]
	rest := m.shown
	for i := range m.keys {
		m.keys[i], rest = readCell(rest)
	}
	for _, states := range m.states {
		states.clear()
		states.start()
	}
	for ; !r.ended && bytes.HasPrefix(r.key, m.key); r = m.least() {
		m.take(r)
		if err := m.advance(); err != nil {
			return false, err
		}
	}
	return true, nil
}

// take adds a record to the group.
func (m *Merged) take(r *reader) {
	switch value := r.key[len(m.key):]; {
	case len(value) == 0:
		rest := r.rest
		for range m.keys {
			_, rest = readCell(rest)
		}
		for _, states := range m.states {
			rest = states.merge(rest)
		}
	case !bytes.Equal(value, m.lastValue):
		number, _ := readNumber(value)
		m.states[number-1].(*counts).all[0]++
		m.lastValue = append(m.lastValue[:0], value...)
	}
}

// Cell returns one column of the group.
func (m *Merged) Cell(column int) (sqlite.Cell, error) {
	if column < len(m.keys) {
		return m.keys[column], nil
	}
	return m.states[column-len(m.keys)].result()
}

func (m *Merged) least() *reader { return &m.readers[m.winners[1]] }

// advance moves the least reader on.
func (m *Merged) advance() error {
	place := len(m.readers) + int(m.winners[1])
	err := m.read(m.least())
	for match := place / 2; match > 0; match /= 2 {
		m.play(match)
	}
	return err
}

// play lets the earlier run win a tie.
func (m *Merged) play(match int) {
	first, second := m.winners[2*match], m.winners[2*match+1]
	first, second = min(first, second), max(first, second)
	a, b := &m.readers[first], &m.readers[second]
	if a.ended || !b.ended && bytes.Compare(b.key, a.key) < 0 {
		first = second
	}
	m.winners[match] = first
}

func (m *Merged) read(r *reader) error {
	if len(r.unread) == 0 && r.size == 0 {
		r.ended = true
		return nil
	}
	if err := m.fill(r, recordHeader); err != nil {
		return err
	}
	keyEnd := recordHeader + int(binary.LittleEndian.Uint32(r.unread))
	end := keyEnd + int(binary.LittleEndian.Uint32(r.unread[4:]))
	if err := m.fill(r, end); err != nil {
		return err
	}
	r.key, r.rest, r.unread = r.unread[recordHeader:keyEnd], r.unread[keyEnd:end], r.unread[end:]
	return nil
}

// fill has at least so many bytes unread.
func (m *Merged) fill(r *reader, wanted int) error {
	if len(r.unread) >= wanted {
		return nil
	}
	if m.ctx.Err() != nil {
		return context.Cause(m.ctx)
	}
	if wanted > len(r.buffer) {
		size := max(wanted, readAhead)
		m.room -= size - len(r.buffer)
		if m.room < 0 {
			return errMemory
		}
		r.buffer = make([]byte, size)
	}
	kept := copy(r.buffer, r.unread)
	more := min(int64(len(r.buffer)-kept), r.size)
	r.unread = r.buffer[:kept+int(more)]
	_, err := r.from.ReadAt(r.unread[kept:], r.offset)
	r.offset, r.size = r.offset+more, r.size-more
	return err
}
