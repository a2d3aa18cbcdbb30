//go:build unix

package main

import (
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	_ "github.com/trinodb/trino-go-client/trino"
)

// timedQueries read the same in every dialect. They give only whole numbers and plain words, which all programs print alike.
var timedQueries = []struct{ name, sql string }{
	{"5 groups", "SELECT length(city), min(id), count(*), sum(quantity), CAST(round(avg(price)) AS bigint) FROM t GROUP BY city ORDER BY 2"},
	{"350 groups, filtered", "SELECT min(id), count(*), sum(quantity) FROM t WHERE price > 250 GROUP BY day ORDER BY 1"},
	{"a group for most rows", "SELECT email, sum(quantity) FROM t GROUP BY email ORDER BY 2 DESC, 1 LIMIT 10"},
	{"a sum of some rows", "SELECT count(*), sum(quantity) FROM t WHERE latitude > 0 AND note LIKE '%gift%'"},
	{"the top ten", "SELECT id, email FROM t ORDER BY price DESC, id LIMIT 10"},
}

// answerer is one way to ask the loaded table.
type answerer struct {
	name string
	ask  func(query string) (answer string, u usage)
}

// queries has the shell read Sluice's own file, and fails unless every answer is the shell's.
func (b *bench) queries(in input) {
	if !b.only.MatchString("queries") {
		return
	}
	in = b.generate(in)
	alone, served := b.scratch(), b.scratch()
	b.cli(alone, loadArguments(in)...)
	b.cli(served, loadArguments(in)...)
	s := b.serve(served)
	defer s.stop()
	answerers := []answerer{
		{"sqlite3", func(query string) (string, usage) {
			return b.sql(filepath.Join(alone, "databases", "bench.sqlite"), query)
		}},
		{"sluice query", func(query string) (string, usage) {
			return b.cli(alone, "query", "-d", "bench", "-w", "-f", "csv", query)
		}},
		s.trinoClient(),
	}
	if duck := b.duckDB(); b.has("queries", duck) {
		duck.run(alone, in)
		answerers = append(answerers, answerer{duck.name, func(query string) (string, usage) { return b.duckSQL(alone, query) }})
	}
	for _, q := range timedQueries {
		b.compareAnswers("queries: "+q.name, humanize.Comma(int64(in.rows)), q.sql, answerers)
	}
}

func (b *bench) compareAnswers(work, rows, query string, answerers []answerer) {
	separators := strings.NewReplacer(",", "|", "\r", "")
	usages := make([][]usage, len(answerers))
	var want string
	for range b.runs {
		for i, a := range answerers {
			got, u := a.ask(query)
			usages[i] = append(usages[i], u)
			if i == 0 {
				want = got
			} else if separators.Replace(got) != want {
				b.Fatalf("%s: %s gave another answer than the shell:\n got %s\nwant %s", work, a.name, got, want)
			}
		}
	}
	for i, a := range answerers {
		b.result(work, rows, a.name, usages[i], usages[0])
	}
}

// trinoClient asks as a BI tool does.
func (s *server) trinoClient() answerer {
	address, err := url.Parse(s.url + "?catalog=sluice&schema=bench")
	s.must(err)
	address.User = url.User(s.key())
	db, err := sql.Open("trino", address.String())
	s.must(err)
	s.Cleanup(func() { _ = db.Close() })
	return answerer{"Trino's Go client", func(query string) (string, usage) {
		began := time.Now()
		rows, err := db.QueryContext(s.Context(), query)
		s.must(err)
		defer rows.Close()
		return s.linesOf(rows), usage{wall: time.Since(began)}
	}}
}

func (b *bench) linesOf(rows *sql.Rows) string {
	columns, err := rows.Columns()
	b.must(err)
	cells, into := make([]string, len(columns)), make([]any, len(columns))
	for i := range cells {
		into[i] = &cells[i]
	}
	var lines []string
	for rows.Next() {
		b.must(rows.Scan(into...))
		lines = append(lines, strings.Join(cells, "|"))
	}
	b.must(rows.Err())
	return strings.Join(lines, "\n")
}
