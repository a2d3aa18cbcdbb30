package groups

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"sluice/db/sqlite"
)

// states holds one aggregate of each group. Groups are numbered from 0, as they are started.
type states interface {
	// start adds a group, and clear drops all.
	start()
	clear()
	add(group int, row []sqlite.Cell) error
	// write appends a group's state. Merge takes that of later rows off the front of data, and adds it to the first group.
	write(data []byte, group int) []byte
	merge(data []byte) (rest []byte)
	// result is that of the first group.
	result() (sqlite.Cell, error)
}

// newStates returns those of each aggregate. They count their bytes in held, which clear leaves to the caller.
func newStates(shape Shape, held *int) []states {
	all := make([]states, len(shape.Aggregates))
	for i, aggregate := range shape.Aggregates {
		switch aggregate.Kind {
		case Sum, Average:
			all[i] = &sums{Aggregate: aggregate, held: held}
		case Least, Greatest:
			all[i] = &extremes{Aggregate: aggregate, held: held}
		default:
			all[i] = &counts{Aggregate: aggregate, held: held}
		}
	}
	return all
}

// counts leaves a CountDistinct at 0, for Merge to count.
type counts struct {
	Aggregate
	held *int
	all  []int64
}

func (c *counts) start() { c.all, *c.held = append(c.all, 0), *c.held+8 }
func (c *counts) clear() { c.all = c.all[:0] }

func (c *counts) add(group int, row []sqlite.Cell) error {
	if c.Kind == CountRows || c.Kind == Count && row[c.Value.Index].Class != sqlite.NullClass {
		c.all[group]++
	}
	return nil
}

func (c *counts) write(data []byte, group int) []byte {
	return binary.AppendUvarint(data, uint64(c.all[group]))
}

func (c *counts) merge(data []byte) []byte {
	count, rest := readNumber(data)
	c.all[0] += int64(count)
	return rest
}

func (c *counts) result() (sqlite.Cell, error) {
	return sqlite.Cell{Class: sqlite.IntegerClass, Int: c.all[0]}, nil
}

// sum adds whole numbers in 128 bits, so that only the total can overflow, and doubles by Neumaier's method, as SQLite does.
type sum struct {
	wholes, doubles uint64
	low, high       uint64
	total, lost     float64
}

func (s *sum) addWhole(low, high uint64) {
	var carry uint64
	s.low, carry = bits.Add64(s.low, low, 0)
	s.high += high + carry
}

func (s *sum) addDouble(x float64) {
	total := s.total + x
	// This is exactly what the rounding lost, whichever of the two is larger.
	added := total - s.total
	s.lost += (s.total - (total - added)) + (x - added)
	s.total = total
}

func (s *sum) fits() bool { return int64(s.high) == int64(s.low)>>63 }

func (s sum) double() float64 {
	s.addDouble(float64(int64(s.high)) * (1 << 64))
	s.addDouble(float64(s.low>>32) * (1 << 32))
	s.addDouble(float64(uint32(s.low)))
	if math.IsNaN(s.lost) || math.IsInf(s.lost, 0) {
		return s.total
	}
	return s.total + s.lost
}

type sums struct {
	Aggregate
	held *int
	all  []sum
}

func (s *sums) start() { s.all, *s.held = append(s.all, sum{}), *s.held+48 }
func (s *sums) clear() { s.all = s.all[:0] }

func (s *sums) add(group int, row []sqlite.Cell) error {
	switch cell, state := &row[s.Value.Index], &s.all[group]; cell.Class {
	case sqlite.IntegerClass:
		state.wholes++
		state.addWhole(uint64(cell.Int), uint64(cell.Int>>63))
	case sqlite.RealClass:
		state.doubles++
		state.addDouble(cell.Real)
	case sqlite.TextClass, sqlite.BlobClass:
		return s.Mistake("a column of numbers holds text, which another program must have put there")
	case sqlite.NullClass:
	}
	return nil
}

func (s *sums) write(data []byte, group int) []byte {
	state := &s.all[group]
	data = binary.AppendUvarint(binary.AppendUvarint(data, state.wholes), state.doubles)
	if state.wholes > 0 {
		data = binary.AppendUvarint(binary.AppendUvarint(data, state.low), state.high)
	}
	if state.doubles > 0 {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(state.total))
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(state.lost))
	}
	return data
}

func (s *sums) merge(data []byte) []byte {
	state := &s.all[0]
	wholes, data := readNumber(data)
	doubles, data := readNumber(data)
	state.wholes += wholes
	state.doubles += doubles
	if wholes > 0 {
		var low, high uint64
		low, data = readNumber(data)
		high, data = readNumber(data)
		state.addWhole(low, high)
	}
	if doubles > 0 {
		state.addDouble(math.Float64frombits(binary.LittleEndian.Uint64(data)))
		state.lost += math.Float64frombits(binary.LittleEndian.Uint64(data[8:]))
		data = data[16:]
	}
	return data
}

func (s *sums) result() (sqlite.Cell, error) {
	switch state := &s.all[0]; {
	case state.wholes+state.doubles == 0:
		return sqlite.Cell{Class: sqlite.NullClass}, nil
	case s.Kind == Average:
		return sqlite.Cell{Class: sqlite.RealClass, Real: state.double() / float64(state.wholes+state.doubles)}, nil
	case state.doubles > 0:
		return sqlite.Cell{Class: sqlite.RealClass, Real: state.double()}, nil
	case state.fits():
		return sqlite.Cell{Class: sqlite.IntegerClass, Int: int64(state.low)}, nil
	}
	return sqlite.Cell{}, s.Mistake(Overflow)
}

// Overflow is the message for a sum of whole numbers that does not fit.
const Overflow = "bigint overflow in a sum; cast its values to double"

// extreme is the place of a key, and of the cell that follows it. The key is empty until a row has come.
type extreme struct{ start, keySize, size, room uint32 }

type extremes struct {
	Aggregate
	held *int
	all  []extreme
	data []byte
	// candidate is reused for each row.
	candidate []byte
}

func (e *extremes) start() { e.all, *e.held = append(e.all, extreme{}), *e.held+16 }
func (e *extremes) clear() { e.all, e.data = e.all[:0], e.data[:0] }

func (e *extremes) add(group int, row []sqlite.Cell) error {
	if row[e.By.Index].Class == sqlite.NullClass {
		return nil
	}
	e.candidate = e.By.appendKey(e.candidate[:0], row)
	if keySize := len(e.candidate); e.wins(group, e.candidate) {
		e.candidate = appendCell(e.candidate, &row[e.Value.Index])
		e.keep(group, e.candidate, keySize)
	}
	return nil
}

func (e *extremes) wins(group int, key []byte) bool {
	state := e.all[group]
	order := bytes.Compare(key, e.data[state.start:][:state.keySize])
	return state.keySize == 0 || order < 0 && e.Kind == Least || order > 0 && e.Kind == Greatest
}

func (e *extremes) keep(group int, kept []byte, keySize int) {
	state := &e.all[group]
	state.keySize, state.size = uint32(keySize), uint32(len(kept))
	if state.size <= state.room {
		copy(e.data[state.start:], kept)
		return
	}
	state.start, state.room = uint32(len(e.data)), state.size
	e.data = append(e.data, kept...)
	*e.held += len(kept)
}

func (e *extremes) write(data []byte, group int) []byte {
	state := e.all[group]
	return appendBytes(binary.AppendUvarint(data, uint64(state.keySize)), e.data[state.start:][:state.size])
}

func (e *extremes) merge(data []byte) []byte {
	keySize, data := readNumber(data)
	kept, rest := readBytes(data)
	if keySize > 0 && e.wins(0, kept[:keySize]) {
		e.all[0], e.data = extreme{}, e.data[:0]
		e.keep(0, kept, int(keySize))
	}
	return rest
}

func (e *extremes) result() (sqlite.Cell, error) {
	state := e.all[0]
	if state.keySize == 0 {
		return sqlite.Cell{Class: sqlite.NullClass}, nil
	}
	cell, _ := readCell(e.data[state.start+state.keySize:])
	return cell, nil
}
