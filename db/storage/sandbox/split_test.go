package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/db/record"
	"sluice/db/record/recordtest"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
)

const (
	always = 1
	never  = math.MaxInt64
)

// visits is a database whose every table has the columns of t. Memory is so short that a few thousand groups fill a part's.
type visits struct {
	*testing.T
	*Runner
	writer *sqlite.Conn
}

func newVisits(t *testing.T, rows int) *visits {
	d := Database{Name: "site", Path: filepath.Join(t.TempDir(), "site.sqlite"), Explain: func(err error) error { return err }}
	d.TableNames = func(context.Context) ([]string, error) { return nil, nil }
	d.Table = func(_ context.Context, name string) (*plan.Table, error) {
		table := &plan.Table{Database: d.Name, Name: name, Size: 1, RowID: "_rowid_"}
		for _, c := range recordtest.Columns("n:long city:string code:string price:double doc:json seen:timestamp") {
			table.Columns = append(table.Columns, plan.TableColumn{Name: c.Name, Type: types.OfColumn(c, "America/New_York"), AsText: true, Indexed: c.Name == "time"})
		}
		return table, nil
	}
	v := &visits{T: t, Runner: New(func(context.Context, string) (Database, error) { return d, nil }, time.Now, time.Minute)}
	v.limits.Memory = 12 << 20
	v.ok(os.WriteFile(d.Path, nil, 0o600))
	var err error
	v.writer, err = sqlite.Open(d.Path, sqlite.ReadWrite)
	v.ok(err)
	t.Cleanup(v.writer.Close)
	v.ok(v.writer.Exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
		CREATE TABLE t (n INTEGER, city TEXT, code TEXT, price REAL, doc TEXT, seen TEXT, time INTEGER); CREATE INDEX by_time ON t (time);
		WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < ?1)
		INSERT INTO t SELECT i, '["Lyon", "", "a\u0000b", "a", "Évry", null]' ->> (i % 6), 'visitor-' || (i * 7919 % (?1 / 2)), nullif(i % 1009 - 500, 3) / 10.0,
			'{"v":' || ('[1, 1.0, -0.0, 0, "1", null, 2.5, 9007199254740993, 9007199254740992.0, 9223372036854775807, -9223372036854775808]' -> (i % 11)) || '}',
			'["2026-11-01 01:30:00-04:00", "2026-11-01 01:15:00-05:00", "2026-11-01 01:15:00.5-05:00", "2026-03-07 12:00:00-05:00", null]' ->> (i % 5), i / 3 FROM r`, rows))
	return v
}

func (v *visits) ok(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

// answer returns a query's rows or its error, and how many pages its parts read.
func (v *visits) answer(sql string, splitFrom int64) (text string, pages int64) {
	v.ok(v.running.Acquire(v.Context(), 1))
	q := &fileQuery{execution: &execution{Runner: v.Runner, query: Query{Database: "site", SQL: sql, SplitFrom: splitFrom}}}
	defer q.close()
	v.ok(q.check(v.Context()))
	v.ok(q.prepare(v.Context()))
	var rows []string
	var batch record.Batch
	for more := true; more; {
		var err error
		more, err = q.result.fill(&batch, q.stmt)
		if err != nil {
			rows = []string{q.explain(q.program.Explain(err)).Error()}
			break
		}
		for i := range batch.Len() {
			rows = append(rows, recordtest.Render(batch.Row(i)))
		}
	}
	for _, helper := range q.helpers {
		pages += helper.CacheMisses()
	}
	return strings.Join(rows, ";"), pages
}

func TestSplitQueriesAnswerAsOthersDo(t *testing.T) {
	v := newVisits(t, 24_000)
	for _, sql := range []string{
		"SELECT city, count(*), count(price), sum(n), sum(price), avg(n), avg(price), min(code), max(price), max_by(code, n), bool_and(n > 9) FROM t GROUP BY 1",
		"SELECT code, count(*), sum(price), min(city), min_by(city, n), count(DISTINCT city) FROM t GROUP BY 1",
		"SELECT rpad('', 300, 'x') || code, city, max(rpad('', n / 200, 'y')) FROM t WHERE n % 3 = 0 GROUP BY 1, 2",
		"SELECT count(DISTINCT code), approx_distinct(price), count(DISTINCT n) FILTER (WHERE price > 0), count(*) FILTER (WHERE city = 'a') FROM t",
		"SELECT count(*), min(n) FROM t GROUP BY doc ->> 'v'",
		"SELECT price, min(doc ->> 'v'), count(DISTINCT doc ->> 'v') FROM t GROUP BY 1",
		"SELECT to_unixtime(k), count(*) FROM (SELECT if(n % 2 = 0, seen, seen AT TIME ZONE 'UTC') AS k FROM t) GROUP BY k",
		"SELECT city, min(seen), max(seen), count(DISTINCT seen) FROM t GROUP BY 1",
		"SELECT city, n % 2, grouping(city), sum(n) FROM t GROUP BY ROLLUP (city, n % 2) HAVING count(*) > 1",
		"SELECT sum(n), count(*), max(city) FROM t WHERE n < 0",
		"SELECT city, count(*) FROM t WHERE time > 99999 GROUP BY 1",
		"SELECT city, count(*), sum(n) FROM t WHERE time BETWEEN 7 AND 8 GROUP BY 1",
		"WITH late AS (SELECT upper(city) AS c, time AS at, n FROM t WHERE time >= 100) SELECT c, sum(n) FROM late WHERE at < 5001 AND at > 50 GROUP BY 1",
		"SELECT sum(t.n * g.size) FROM t JOIN (SELECT code, count(*) AS size FROM t GROUP BY 1) g ON g.code = t.code",
		"WITH g AS (SELECT city, sum(n) AS s FROM t GROUP BY 1) SELECT a.city, b.s, rank() OVER (ORDER BY a.s) FROM g a JOIN g b ON a.s < b.s ORDER BY 1, 2",
		"SELECT count(*) FROM t WHERE n > (SELECT avg(n) FROM t)",
		"SELECT sum(if(n = 2, 1e16, if(n = 23000, -1e16, 0.25e0))), sum(infinity() * n), avg(9223372036854775807 - n) FROM t",
		"SELECT city, sum(9223372036854775807 - n) FROM t GROUP BY 1",
		"SELECT city, sum(n / (n - 20000)) FROM t GROUP BY 1",
		"SELECT sum(CAST(if(n % 6000 = 5999, code, '1') AS bigint)) FROM t",
		"SELECT sum(100 / (n - 7)) FILTER (WHERE n <> 7) FROM t",
	} {
		want, _ := v.answer(sql, never)
		if got, pages := v.answer(sql, always); got != want || pages == 0 {
			t.Errorf("%s\nread %d pages in parts, and gave\n%.300q, want\n%.300q", sql, pages, got, want)
		}
	}
}

func TestIndexesAreStillUsed(t *testing.T) {
	v := newVisits(t, 24_000)
	_, all := v.answer("SELECT city, count(*) FROM t GROUP BY 1", always)
	if _, some := v.answer("SELECT city, count(*) FROM t WHERE time > 10 AND TD_TIME_RANGE(time, 4000, 4100) GROUP BY 1", always); some == 0 || some > all/8 {
		t.Errorf("an 80th of the times took %d pages of %d", some, all)
	}
	for _, sql := range []string{
		"SELECT count(*) FROM t", "SELECT min(time), max(time) FROM t WHERE n > 1", "SELECT time, count(*) FROM t GROUP BY 1 LIMIT 1",
		"SELECT sum(n) FROM t WHERE time = 5", "SELECT sum(n) FROM t WHERE time < 5 OR time > 7990",
	} {
		if _, pages := v.answer(sql, always); pages > 0 {
			t.Errorf("%s was split", sql)
		}
	}
}

func TestPartsReadWhatOtherProgramsWrote(t *testing.T) {
	v := newVisits(t, 100)
	v.ok(v.writer.Exec(`UPDATE t SET _rowid_ = -9223372036854775808, time = 8.5 WHERE n = 1; UPDATE t SET _rowid_ = 9223372036854775807, time = 'late' WHERE n = 2;
		UPDATE t SET price = 'free' WHERE n = 3`))
	for sql, want := range map[string]string{
		"SELECT sum(n) FROM t": "5050", "SELECT sum(n) FROM t WHERE time >= 0": "5050", "SELECT sum(n) FROM t WHERE time < 99": "5048",
		"SELECT sum(price) FROM t": "line 1:8: a column of numbers holds text",
	} {
		if got, _ := v.answer(sql, always); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %s", sql, got)
		}
	}
}

func TestPartsShareOneSnapshot(t *testing.T) {
	v := newVisits(t, 100)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() {
		var err error
		for err == nil && ctx.Err() == nil {
			err = v.writer.Exec("UPDATE t SET n = n + 1")
			// Between commits there must be time to begin.
			_, _ = v.writer.Int("SELECT count(*) FROM t a, t b WHERE a.n < b.n")
		}
		stopped <- err
	}()
	for range 60 {
		if got, _ := v.answer("SELECT (SELECT sum(n) FROM t) - 100 * (SELECT n - 1 FROM t LIMIT 1)", always); got != "5050" {
			t.Errorf("got %s", got)
		}
	}
	stop()
	v.ok(<-stopped)
}

func TestPartsAreConfined(t *testing.T) {
	v := newVisits(t, 2000)
	v.limits.TempFiles = 3 << 20
	v.ok(v.writer.Exec("CREATE TABLE _sluice_hidden AS SELECT * FROM t"))
	const slow = "SELECT sum(cardinality(transform(sequence(n, 9000), a -> cardinality(filter(sequence(n, 9000), b -> a = b))))) FROM t"
	for want, q := range map[string]Query{
		// Each part alone would stay within this one.
		"3.0 MiB of temporary files": {SQL: "SELECT count(*) FROM t GROUP BY rpad(CAST(n AS varchar), 1000, 'x')"},
		"out of memory":              {SQL: "SELECT count(*) FROM t GROUP BY rpad(code, 4000000, 'x')"},
		"only your tables":           {SQL: "SELECT sum(n) FROM _sluice_hidden"},
		"time limit":                 {SQL: slow, Timeout: 50 * time.Millisecond},
	} {
		q.Database, q.SplitFrom = "site", always
		if _, err := v.Runner.Run(t.Context(), q, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	many := Query{Database: "site", SQL: "SELECT rpad('', 9000, 'x'), n FROM t GROUP BY n", SplitFrom: always}
	if _, err := v.Runner.Run(ctx, many, func(*record.Batch) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query: %v", err)
	}
	v.ok(v.running.Acquire(t.Context(), maxQueries))
}
