//go:build linux

package faults

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
)

type row struct{ id, value int }

// rows are the content of a table or of a load. They are never changed in place.
type rows []row

// digestSQL is rows.digest in SQL. Its values are random, so a lost, doubled or altered row shows.
const digestSQL = `SELECT format('%d rows #%d', count(*), coalesce(sum((id * value) % 1000003 + CAST(note = 'n' || CAST(value AS varchar) AS integer)), 0)) FROM `

func (r rows) digest() string {
	sum := 0
	for _, row := range r {
		sum += row.id*row.value%1000003 + 1
	}
	return fmt.Sprintf("%d rows #%d", len(r), sum)
}

// loaded is the table after a load.
func (r rows) loaded(mode string, input rows) rows {
	switch {
	case mode == "append":
		return slices.Concat(r, input)
	case mode == "merge":
		last := map[int]int{}
		for _, row := range slices.Concat(r, input) {
			last[row.id] = row.value
		}
		var merged rows
		for id, value := range last {
			merged = append(merged, row{id, value})
		}
		slices.SortFunc(merged, func(a, b row) int { return a.id - b.id })
		return merged
	case mode == "replace_on_new_data" && len(input) == 0:
		return r
	}
	return input
}

func (r rows) csv() string {
	var text strings.Builder
	text.WriteString("id,value,note\n")
	for _, row := range r {
		fmt.Fprintf(&text, "%d,%d,n%[2]d\n", row.id, row.value)
	}
	return text.String()
}

// part is the rows as an import takes them.
func (r rows) part() string {
	var packed bytes.Buffer
	encoder := msgpack.NewEncoder(&packed)
	for _, row := range r {
		_ = encoder.Encode(struct { // plain values, to memory
			ID    int    `msgpack:"id"`
			Value int    `msgpack:"value"`
			Note  string `msgpack:"note"`
			Time  int    `msgpack:"time"`
		}{row.id, row.value, fmt.Sprint("n", row.value), 1_790_000_000})
	}
	return gzipped(packed.String())
}

func gzipped(plain string) string {
	var stored bytes.Buffer
	writer := gzip.NewWriter(&stored)
	_, _ = writer.Write([]byte(plain)) // to memory
	_ = writer.Close()
	return stored.String()
}

// dice make rows whose ids are new.
type dice struct {
	*rand.Rand
	lastID int
}

func newDice(seed, stream uint64) *dice { return &dice{Rand: rand.New(rand.NewPCG(seed, stream))} }

func (d *dice) rows(count int) (made rows) {
	for range count {
		d.lastID++
		made = append(made, row{d.lastID, 2 + d.IntN(1_000_000)})
	}
	return made
}

// someRows are mostly few, and now and then several batches.
func (d *dice) someRows() rows {
	return d.rows(1 + d.IntN(pick(d, 3, 30, 30, 300, 300, 300, 3000, 20_000)))
}

func pick[T any](d *dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// state is a table, and how many of the jobs that load it have succeeded.
type state struct {
	rows      rows
	successes int
	// undone tells an undo that changed no row from one that never happened.
	undone int
	// earlier are the tables that undo leads back to, the nearest last.
	earlier []earlier
}

type earlier struct {
	rows rows
	// load counts the table's successful jobs up to the one to undo.
	load int
	// idle counts the later loads that changed nothing, which are undone with it.
	idle int
}

func (s state) String() string { return describe(s.rows.digest(), s.successes, s.undone) }

func describe(digest string, successes, undone int) string {
	return fmt.Sprintf("%s after %d successful jobs, %d undone", digest, successes, undone)
}

// model follows a table that one client changes, one step at a time.
type model struct {
	table string
	now   state
	// next is what the table becomes if the step that has no answer yet took effect.
	next *state
	// passed holds the digest of all that the table may have held, for backups.
	passed []string
	// outcomes counts what became of the steps.
	outcomes map[string]int
}

func newModel(table string) model {
	return model{table: table, passed: []string{rows{}.digest()}, outcomes: map[string]int{}}
}

// change runs a step, which returns nil once Sluice has acknowledged it.
func (m *model) change(next state, step func() error) error {
	m.next, m.passed = &next, append(m.passed, next.rows.digest())
	err := step()
	if err == nil {
		m.now, m.next = next, nil
		m.outcomes["acknowledged"]++
	}
	return err
}

// settle accepts the table from before the cut-off step or from after it, and no other.
func (m *model) settle(seen observation) error {
	switch got := describe(seen.digest, seen.successes, seen.undone); {
	case got == m.now.String():
		if m.next != nil {
			m.outcomes["cut off, without effect"]++
		}
	case m.next != nil && got == m.next.String():
		m.now = *m.next
		m.outcomes["cut off, with its whole effect"]++
	default:
		return fmt.Errorf("it has %s, want %v or, with the step that was cut off, %v", got, m.now, m.next)
	}
	m.next = nil
	return nil
}

// backedUp checks the table in a backup that began after the last call of forget.
func (m *model) backedUp(seen observation) error {
	if !slices.Contains(m.passed, seen.digest) {
		return fmt.Errorf("it has %s, which is none of %q", seen.digest, m.passed)
	}
	return nil
}

func (m *model) forget()               { m.passed = []string{m.now.rows.digest()} }
func (m *model) tally() map[string]int { return m.outcomes }
