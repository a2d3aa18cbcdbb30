package derived

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"sluice/db/storage"
)

// A row whose n is 13 makes the first of these fail.
var definitions = []struct{ database, name, columns, sql string }{
	{"shop", "sums", "k, n, share", "SELECT k, sum(n) n, sum(100 / (n - 13)) share FROM a GROUP BY k"},
	{"shop", "joined", "k, n, m", "SELECT s.k, s.n, v.n m FROM sums s LEFT JOIN picked v ON v.k = s.k"},
	{"reports", "overall", "joined, direct", "SELECT (SELECT sum(n + m) FROM shop.joined) joined, (SELECT count(*) FROM shop.a) direct"},
	{"shop", "last", "n", "SELECT direct n FROM reports.overall UNION ALL SELECT n FROM b"},
}

func TestEveryDerivedTableEndsEqualToItsQuery(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			b, random := newBench(t), rand.New(rand.NewPCG(seed, 1))
			b.sql("CREATE TABLE a (k bigint, n bigint); CREATE TABLE b (k bigint, n bigint); CREATE VIEW picked AS SELECT k, n FROM b")
			for _, d := range definitions {
				b.sql(fmt.Sprintf("CREATE MATERIALIZED VIEW %s.%s AS %s", d.database, d.name, d.sql))
			}
			for step := range 60 {
				b.act(random)
				if step%6 == 5 {
					b.expectTrue(false)
				}
			}
			b.sql("CREATE TABLE IF NOT EXISTS a (k bigint, n bigint); CREATE TABLE IF NOT EXISTS b (k bigint, n bigint); DELETE FROM a WHERE n = 13; " +
				"CREATE VIEW IF NOT EXISTS picked AS SELECT k, n FROM b")
			b.expectTrue(true)
		})
	}
}

// act does one thing at random. Many fail, as when a table is gone, which is part of the test.
func (b *bench) act(random *rand.Rand) {
	table := []string{"a", "b"}[random.IntN(2)]
	row := fmt.Sprintf("SELECT %d k, %d n", random.IntN(3), 8+random.IntN(8))
	switch random.IntN(14) {
	case 0, 1, 2:
		b.try("INSERT INTO " + table + " " + row)
	case 3:
		b.try("CREATE OR REPLACE TABLE " + table + " AS " + row)
	case 4:
		b.try(fmt.Sprintf("DELETE FROM %s WHERE k = %d", table, random.IntN(3)))
	case 5:
		b.try("INSERT INTO " + table + " " + row + "; INSERT INTO " + table + " VALUES ('not a number', 1)")
	case 6, 7:
		_ = b.undo([]string{"a", "b", "picked"}[random.IntN(3)])
	case 8:
		_ = b.change("shop", func(w *storage.Writer) error { return w.SwapTables(b.t.Context(), "a", "b") })
	case 9:
		b.try(fmt.Sprintf("CREATE OR REPLACE VIEW picked AS SELECT k, n FROM %s WHERE n > %d", table, 8+random.IntN(4)))
	case 10:
		b.try("DROP TABLE " + table)
	case 11:
		b.try("CREATE TABLE IF NOT EXISTS a AS " + row + "; CREATE TABLE IF NOT EXISTS b AS " + row)
	case 12:
		// The next change races with the rebuilds that this starts.
		must(b.look(b.t.Context(), manner{}))
	case 13:
		must(b.look(b.t.Context(), manner{}))
		b.close()
		b.open()
	}
}

// expectTrue settles, and then finds each derived table equal to its query, or else marked as failed.
func (b *bench) expectTrue(allWork bool) {
	b.t.Helper()
	must(b.Settle(b.t.Context()))
	for _, d := range definitions {
		state := b.state(d.database, d.name)
		stored := must(b.rows(d.database, "SELECT "+d.columns+" FROM "+d.name))
		want, err := b.rows(d.database, d.sql)
		switch {
		case err != nil && state.Freshness == Failed && !allWork:
		case err != nil || stored != want:
			b.t.Fatalf("%s is %s and has %q, but its query gives %q, %v", d.name, state.Freshness, stored, want, err)
		case state.Freshness != Fresh && (state.Freshness != Stale || allWork):
			b.t.Fatalf("%s is %s: %s", d.name, state.Freshness, state.Job.Error)
		}
	}
}
