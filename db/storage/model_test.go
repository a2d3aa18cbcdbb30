package storage

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/browse"
)

// model is the simplest table that could work. Values are the text shown.
type model struct {
	columns []string
	rows    []map[string]string
}

func (m model) load(plan Plan, input model) model {
	mode := plan.Mode
	if mode == record.ReplaceOnNewData && len(input.rows) == 0 && m.columns != nil {
		return m
	}
	next := model{columns: slices.Clone(m.columns)}
	if mode == record.Replace || mode == record.ReplaceOnNewData {
		next.columns = nil
	}
	next.columns = slices.Compact(slices.Sorted(slices.Values(append(next.columns, input.columns...))))
	for _, r := range m.rows {
		arrives := slices.ContainsFunc(input.rows, func(other map[string]string) bool { return other["id"] == r["id"] })
		if !mode.Replaces() && (arrives || !plan.DeleteAbsent) {
			next.rows = append(next.rows, maps.Clone(r))
		}
	}
	for i, r := range input.rows {
		sameKey := func(other map[string]string) bool { return mode == record.Merge && other["id"] == r["id"] }
		if slices.ContainsFunc(input.rows[i+1:], sameKey) {
			continue
		}
		if !slices.ContainsFunc(next.rows, sameKey) {
			next.rows = append(next.rows, r)
		}
		for _, old := range next.rows {
			for _, column := range input.columns {
				if sameKey(old) {
					old[column] = r[column]
				}
			}
		}
	}
	return next
}

func (m model) String() string {
	lines := make([]string, len(m.rows))
	for i, r := range m.rows {
		for _, column := range m.columns {
			lines[i] += r[column] + ","
		}
	}
	// A merge does not say where among its new rows a repeated key goes.
	slices.Sort(lines)
	return fmt.Sprintln(m.columns) + strings.Join(lines, "\n")
}

func (s *shop) stored() model {
	tables := must(s.db.Tables(s.Context()))
	if len(tables) == 0 {
		return model{}
	}
	page := must(s.db.Browse(s.Context(), "t", browse.View{Limit: browse.MaxPageRows}))
	s.equal(tables[0].Rows, strconv.Itoa(len(page.Rows)))
	m := model{columns: slices.Sorted(slices.Values(record.ColumnNames(page.Columns)))}
	for _, values := range page.Rows {
		r := map[string]string{}
		for i, value := range values {
			r[page.Columns[i].Name] = value.Text
		}
		m.rows = append(m.rows, r)
	}
	return m
}

// writeRandom writes a few batches, each with its own columns.
func (s *shop) writeRandom(load *Load, random *rand.Rand) (input model) {
	for range 1 + random.IntN(3) {
		written := columns("id:long")
		for _, name := range []string{"a", "b", "c"} {
			if random.IntN(2) == 0 {
				written = append(written, record.Column{Name: name, Type: []record.Type{record.Untyped, record.String}[random.IntN(2)]})
			}
		}
		random.Shuffle(len(written), func(i, j int) { written[i], written[j] = written[j], written[i] })
		rows := make([]row, []int{0, 0, 1, 5, 40}[random.IntN(5)])
		for i := range rows {
			r := map[string]string{}
			for _, column := range written {
				n := random.IntN(60)
				if isTime(column) {
					n %= 2
				}
				value := map[record.Type]any{record.Long: n, record.String: fmt.Sprintf("%03d", n%2)}[column.Type]
				rows[i] = append(rows[i], value)
				if value != nil {
					r[column.Name] = fmt.Sprint(value)
				}
			}
			input.rows = append(input.rows, r)
		}
		input.columns = append(input.columns, record.ColumnNames(written)...)
		s.ok(load.Write(s.Context(), written, batchOf(rows...)))
	}
	return input
}

// state is all that undo must bring back.
type state struct {
	model
	cursor record.Cursor
	seen   int
	files  int
}

func (s *shop) state(m model) string {
	ctx := s.Context()
	now := state{
		model: m, cursor: must(s.db.Position(ctx, "t", "s")).Cursor,
		seen: len(must(s.db.Seen(ctx, "t", "s", 0))), files: len(must(s.db.Files(ctx, "t"))),
	}
	return now.String()
}

func (s state) String() string { return fmt.Sprintln(s.cursor, s.seen, s.files, s.model) }

// loadRandom commits or abandons a load, and returns what it should leave.
func (s *shop) loadRandom(random *rand.Rand, now state) (next state, entry Entry) {
	plan := into(record.Modes[min(random.IntN(len(record.Modes)+3), len(record.Modes)-1)], "id")
	plan.Source, plan.CursorVersion = "s", must(s.db.Position(s.Context(), "t", "s")).Version
	plan.DeleteAbsent = plan.Mode == record.Merge && random.IntN(3) == 0
	load := must(s.writer.Begin(s.Context(), plan))
	input := s.writeRandom(load, random)
	s.ok(load.Remember(s.Context(), []Identity{{1}}, 1))
	if random.IntN(6) == 0 {
		load.Rollback()
		return now, Entry{}
	}
	next = state{model: now.load(plan, input), cursor: record.Cursor{"at": fmt.Sprint(random.Int())}, seen: now.seen + 1, files: now.files + 1}
	if plan.Mode.Replaces() && (plan.Mode != record.ReplaceOnNewData || len(input.rows) > 0) {
		next.files = 1
	}
	outcome := loaded(len(input.rows))
	outcome.Cursor, outcome.Files = next.cursor, []LoadedFile{{Name: "f"}}
	types := s.columnTypes()
	entry = s.commit(load, outcome)
	s.equal(entry.State == Idle, fmt.Sprint(next.model.String() == now.model.String() && types == s.columnTypes()))
	return next, entry
}

func TestRandomLoadsAndUndosMatchAModel(t *testing.T) {
	type step struct {
		entryID int64
		before  state
		types   string
	}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, random, ctx := newShop(t), rand.New(rand.NewPCG(seed, 0)), t.Context()
			var want state
			var steps []step
			undone := 0
			for range 90 {
				types := s.columnTypes()
				did := func(entryID int64, next state) {
					if entryID != 0 {
						steps, want = append(steps, step{entryID, want, types}), next
					}
				}
				switch action := random.IntN(20); {
				case action < 9:
					next, entry := s.loadRandom(random, want)
					if entry.State == Idle {
						want = next
					} else {
						did(entry.ID, next)
					}
				case action < 15 && len(steps) > 0:
					last := steps[len(steps)-1]
					if must(s.db.Reversal(ctx, last.entryID)).State == Final {
						steps = nil
						break
					}
					must(s.writer.Undo(ctx, last.entryID, ""))
					want, steps, undone = last.before, steps[:len(steps)-1], undone+1
					s.equal(s.columnTypes(), last.types)
				case action == 15 && want.columns != nil:
					s.ok(s.writer.DeleteTable(ctx, "t"))
					did(must(s.db.DeletedTables(ctx))[0].ID, state{})
				case action == 16 && want.columns != nil:
					s.ok(s.writer.SetCursor(ctx, "t", "s", nil))
					did(s.newest(), state{model: want.model, files: want.files})
				case action == 17 && want.columns != nil:
					// The same id is the same row in every version.
					id := fmt.Sprint(random.IntN(60))
					must(s.writer.Erase(ctx, listOf("t.id="+id)))
					want.model = want.without(id)
					for i := range steps {
						steps[i].before.model = steps[i].before.without(id)
					}
				case action == 18:
					s.reopen()
				case want.columns != nil:
					s.ok(s.writer.RenameTable(ctx, "t", "u", false))
					s.tidyNow()
					s.ok(s.writer.RenameTable(ctx, "u", "t", false))
				}
				s.equal(s.state(s.stored()), want.String())
			}
			s.equal(undone > 5, "true")
			s.equal(texts(s.outside(), "PRAGMA integrity_check"), "[ok]")
		})
	}
}

func (m model) without(id string) model {
	return model{m.columns, slices.DeleteFunc(slices.Clone(m.rows), func(r map[string]string) bool { return r["id"] == id })}
}

// columnTypes has the logical types and the declared ones, in order.
func (s *shop) columnTypes() string {
	return must(readTable(s.Context(), s.db, "t", func(conn *sqlite.Conn, t description) (string, error) {
		return fmt.Sprint(spec(t.Columns), texts(conn, "SELECT type FROM pragma_table_info('t')")), nil
	}))
}

func (s *shop) newest() int64 { return must(s.db.Ledger(s.Context(), "t", 0, 1)).Newest }
