//go:build unix

package web_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/cmd/client"
	"sluice/connectors/option"
	"sluice/connectors/relational/testserver"
	"sluice/db/catalog"
	"sluice/handlers/api"
)

var lateSeeds = flag.Uint64("late-seeds", 1, "how many random histories each database server's incremental source goes through")

// sourceRow is a row of the source. Its id and at tell it from other versions.
type sourceRow struct{ id, at, v int }

func (r sourceRow) version() [2]int { return [2]int{r.id, r.at} }

// lateModel is a source that follows at, and what its table may lack.
type lateModel struct {
	*sluice
	random *rand.Rand
	in     option.Values
	sql    testserver.Session
	method string
	// source has the rows that there are, and past every one that there has been.
	source map[int]sourceRow
	past   []sourceRow
	table  []sourceRow
	// excused has the versions that the table once had and may lack, and banned those that it must.
	excused, banned map[[2]int]bool
	steps           []string
}

var lateMethods = map[string]client.Params{
	"append": {"mode": "append"}, "merge": {"mode": "merge", "merge_keys": "id"}, "follow": {"follow_deletes": true, "force": true},
}

func (d databaseServer) catchesUpAtRandom(t *testing.T) {
	for seed := range *lateSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { d.followsARandomHistory(t, seed) })
	}
}

func (d databaseServer) followsARandomHistory(t *testing.T, seed uint64) {
	name := fmt.Sprint("random", seed)
	m := &lateModel{random: rand.New(rand.NewPCG(seed, 0)), source: map[int]sourceRow{}, excused: map[[2]int]bool{}, banned: map[[2]int]bool{}}
	m.sluice, m.in, m.sql = d.open(t, option.Values{"table": name, "incremental": "true", "incremental_columns": "at", "lookback_values": "5"})
	m.sql("CREATE TABLE " + name + " (id int PRIMARY KEY, at int, v int)")
	m.put(sourceRow{0, 20, 0})
	m.method = []string{"merge", "append", "follow"}[seed%3]
	m.save(m.in, lateMethods[m.method])
	m.succeeded(m.run())
	m.post("/v3/database/create/other", nil)
	for step := 0; step < 12 && !t.Failed(); step++ {
		m.changeSource()
		m.changeSluice()
		m.runAndCompare(m.random.IntN(2) == 0)
	}
	if t.Failed() {
		t.Log(strings.Join(m.steps, ""))
	}
}

func (m *lateModel) note(step ...any) { m.steps = append(m.steps, fmt.Sprintln(step...)) }

func (m *lateModel) put(row sourceRow) {
	m.note("put", row)
	m.sql(fmt.Sprintf("DELETE FROM %s WHERE id = %d; INSERT INTO %[1]s (id, at, v) VALUES (%[2]d, %d, %d)", m.in["table"], row.id, row.at, row.v))
	m.source[row.id], m.past = row, append(m.past, row)
}

func (m *lateModel) changeSource() {
	for range m.random.IntN(5) {
		id, v, now := m.random.IntN(6), m.random.IntN(2), 20+len(m.past)
		switch m.random.IntN(5) {
		case 0:
			m.put(sourceRow{id, now, v})
		case 1:
			m.put(sourceRow{id, m.random.IntN(now), v})
		case 2:
			m.put(sourceRow{id, m.source[id].at, v})
		case 3:
			m.put(m.past[m.random.IntN(len(m.past))])
		case 4:
			m.note("delete at the source", id)
			m.sql(fmt.Sprintf("DELETE FROM %s WHERE id = %d", m.in["table"], id))
			delete(m.source, id)
		}
	}
}

func (m *lateModel) changeSluice() {
	switch m.random.IntN(12) {
	case 0, 1:
		id := m.random.IntN(6)
		m.note("delete", id)
		m.query(fmt.Sprint("DELETE FROM it WHERE id = ", id))
		for _, row := range m.table {
			if row.id == id {
				m.excused[row.version()], m.banned[row.version()] = true, m.method == "append"
			}
		}
	case 2, 3, 4:
		m.method = slices.Sorted(maps.Keys(lateMethods))[m.random.IntN(len(lateMethods))]
		m.note(m.method)
		m.must(m.update(client.Params{"in": m.in, "out": lateMethods[m.method], "force": true}))
		clear(m.banned)
	case 5:
		m.note("reset")
		m.must(m.update(client.Params{"config_diff": client.Params{}, "force": true}))
		clear(m.banned)
	case 6:
		m.note("move there and back")
		m.moveThereAndBack()
	case 7:
		m.note("add a column")
		m.sql(fmt.Sprintf("ALTER TABLE %s ADD COLUMN c%d int DEFAULT 1", m.in["table"], len(m.steps)))
	case 8:
		m.note("run and undo")
		m.clock.Advance(day)
		if _, err := m.undo(m.run()); err != nil {
			m.note(err)
		}
	}
}

func (m *lateModel) read() (rows []sourceRow) {
	for _, line := range m.query("SELECT id, at, v FROM it ORDER BY 1, 2") {
		var row sourceRow
		_, err := fmt.Sscanf(line, "%d,%d,%d", &row.id, &row.at, &row.v)
		m.must(err)
		rows = append(rows, row)
	}
	return rows
}

// runAndAnswer skips the rows that the table holds, if a run offers that.
func (m *lateModel) runAndAnswer() api.Job {
	job := m.run()
	if job.Status != catalog.Success && offers(job, "out.skip_held_rows") {
		m.note(job.Error)
		m.must(m.update(client.Params{"in": m.in, "out": client.Params{"mode": "append", "skip_held_rows": true}}))
		job = m.run()
		m.must(m.update(client.Params{"in": m.in, "out": lateMethods[m.method]}))
	}
	return job
}

func (m *lateModel) runAndCompare(catchesUp bool) {
	if catchesUp {
		m.clock.Advance(time.Duration(1+7*m.random.IntN(2)) * day)
	}
	before := m.read()
	job := m.runAndAnswer()
	m.table = m.read()
	m.note("run, catching up:", catchesUp, m.table)
	if job.Status != catalog.Success {
		if !offers(job, "out.merge_keys") || !slices.Equal(before, m.table) {
			m.Errorf("the run stopped: %s", job.Error)
		}
		return
	}
	// An append has a row for each version, and a merge one for each id.
	copies := func(rows []sourceRow, of sourceRow) int {
		return len(slices.DeleteFunc(slices.Clone(rows), func(r sourceRow) bool { return r.id != of.id || m.method == "append" && r.at != of.at }))
	}
	for _, row := range m.table {
		if copies(m.table, row) > max(copies(before, row), 1) || m.banned[row.version()] {
			m.Errorf("%v is doubled, or has come back", row)
		}
	}
	for _, row := range before {
		if kept := copies(m.table, row) > 0; !kept {
			maps.DeleteFunc(m.excused, func(version [2]int, _ bool) bool { return version[0] == row.id })
		} else if m.method != "append" && !slices.ContainsFunc(m.table, func(r sourceRow) bool { return r.version() == row.version() }) {
			m.excused[row.version()] = true
		}
	}
	for _, row := range m.source {
		lost := copies(m.table, row) == 0 && !m.excused[row.version()]
		stale := m.method != "append" && copies(m.table, row) > 0 && !slices.Contains(m.table, row)
		if catchesUp && (lost || stale) {
			m.Errorf("%v is missing", row)
		}
	}
}
