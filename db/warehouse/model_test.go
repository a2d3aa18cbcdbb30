package warehouse

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/db/record"
)

// model is the simplest table that could work. Values are the text shown.
type model struct {
	columns []string
	rows    []map[string]string
}

func (m model) load(mode record.Mode, input model) model {
	if mode == record.ReplaceOnNewData && len(input.rows) == 0 && m.columns != nil {
		return m
	}
	next := model{columns: slices.Clone(m.columns)}
	if mode == record.Replace || mode == record.ReplaceOnNewData {
		next.columns = nil
	}
	next.columns = slices.Compact(slices.Sorted(slices.Values(append(next.columns, input.columns...))))
	for _, r := range m.rows {
		if !mode.Replaces() {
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
	var text strings.Builder
	fmt.Fprintln(&text, m.columns)
	for _, r := range m.rows {
		for _, column := range m.columns {
			text.WriteString(r[column] + ",")
		}
		text.WriteString("\n")
	}
	return text.String()
}

func (s *shop) stored() model {
	tables := must(s.db.Tables(s.Context()))
	if len(tables) == 0 {
		return model{}
	}
	page := must(s.db.Browse(s.Context(), "t", View{Limit: maxPageRows}))
	s.equal(tables[0].Rows, strconv.Itoa(len(page.Rows)))
	m := model{columns: slices.Sorted(slices.Values(columnNames(page.Columns)))}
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
				value := map[record.Type]any{record.Long: n, record.String: fmt.Sprintf("%03d", n)}[column.Type]
				if rows[i] = append(rows[i], value); value != nil {
					r[column.Name] = fmt.Sprint(value)
				}
			}
			input.rows = append(input.rows, r)
		}
		input.columns = append(input.columns, columnNames(written)...)
		s.ok(load.Write(s.Context(), written, batchOf(rows...)))
	}
	return input
}

func TestRandomLoadsMatchAModel(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, random := newShop(t), rand.New(rand.NewPCG(seed, 0))
			var want model
			for range 60 {
				mode := record.Modes[random.IntN(len(record.Modes))]
				load := must(s.writer.Begin(t.Context(), into(mode, "id")))
				input := s.writeRandom(load, random)
				if random.IntN(5) == 0 {
					load.Rollback()
				} else {
					s.commit(load, loaded(len(input.rows)))
					want = want.load(mode, input)
				}
				switch random.IntN(15) {
				case 0:
					s.reopen()
				case 1:
					s.tidyNow()
				case 2:
					s.equal(s.writer.DeleteTable(t.Context(), "t") == nil, fmt.Sprint(want.columns != nil))
					want = model{}
				}
				s.equal(s.stored(), want.String())
			}
			s.equal(texts(s.outside(), "PRAGMA integrity_check"), "[ok]")
		})
	}
}
