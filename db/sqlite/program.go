package sqlite

import (
	"math"
	"slices"

	lib "modernc.org/sqlite/lib"

	"sluice/db/record"
)

// This file reaches into a compiled statement, past SQLite's API, for the two
// things that cost a third of an insert. Check it when upgrading the library.

// parameter is where a statement keeps a bound value.
type parameter lib.TMem

// parameters is valid until the next step, which may compile the statement again.
func (s *Stmt) parameters() []parameter {
	program := at[lib.TVdbe](s.handle)
	return array[parameter](program.FaVar, int(program.FnVar))
}

// set leaves what sqlite3_bind would, without its calls, locks and checks. It is
// for a statement at rest that is bound no other way, so that p owns no memory.
// A cell's text is read in place; set fails if that is past the given size.
func (p *parameter) set(cell record.Cell, text uintptr, size int) bool {
	switch cell.Kind {
	case record.Null:
		p.Fflags = lib.MEM_Null
	case record.Int, record.Bool:
		p.Fflags = lib.MEM_Int
		setInteger(&p.Fu, cell.Int())
	case record.Float:
		p.Fflags, p.Fu.Fr = lib.MEM_Real, cell.Float()
		if math.IsNaN(p.Fu.Fr) {
			p.Fflags = lib.MEM_Null
		}
	default:
		start, end := cell.Bounds()
		p.Fflags, p.Fenc, p.Fz, p.Fn = lib.MEM_Str|lib.MEM_Static, lib.SQLITE_UTF8, text+uintptr(start), int32(end-start)
		return end <= size
	}
	return true
}

// packIndexes gives some indexes the hint that CREATE INDEX gives its own: start a
// new page when the last is full, in place of evening out the last three.
func (s *Stmt) packIndexes(rootPages []int64) {
	program := at[lib.TVdbe](s.handle)
	steps := array[lib.TVdbeOp](program.FaOp, int(program.FnOp))
	for i := range steps {
		if step := &steps[i]; step.Fopcode == lib.OP_OpenWrite {
			step.Fp5 &^= lib.OPFLAG_BULKCSR
			if slices.Contains(rootPages, int64(step.Fp2)) {
				step.Fp5 |= lib.OPFLAG_BULKCSR
			}
		}
	}
}
