package sqlite

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/db/record"
)

func upTo(last int) string {
	return fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) ", last)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, script string) *Conn {
	c, err := Open(":memory:", ReadWrite)
	check(t, err)
	t.Cleanup(c.Close)
	check(t, c.Exec(script))
	return c
}

func TestValuesRoundTrip(t *testing.T) {
	type values struct {
		N    int64
		S    string
		B    []byte
		At   time.Time
		List []string
	}
	want := values{math.MinInt64, "a\x00é", []byte{0, 255}, time.Date(1969, 1, 2, 3, 4, 5, 6000, time.UTC), []string{"x"}}
	got, err := Collect(open(t, ""), func(v *values) []any { return []any{&v.N, &v.S, &v.B, &v.At, JSON{&v.List}} },
		"SELECT ?, ?, ?, ?, ?", want.N, want.S, want.B, want.At, JSON{want.List})
	if err != nil || !reflect.DeepEqual(got, []values{want}) {
		t.Fatal(got, err)
	}
}

func TestBatchesRoundTrip(t *testing.T) {
	c := open(t, `CREATE TABLE t (a, "b""")`)
	inserter := c.NewInserter("t", []string{"a", `b"`})
	defer inserter.Close()
	var want [][]record.Value
	// The first batch has no text at all; later ones outgrow the buffer.
	for size, rows := range []int{1, rowsAtOnce - 1, 0, rowsAtOnce, 3*rowsAtOnce + 5} {
		var batch record.Batch
		batch.AddVector(record.Field{})
		batch.AddVector(record.Field{})
		for i := range rows {
			others := []record.Cell{{}, record.IntCell(math.MaxInt64 - int64(i)), record.FloatCell(0.1 * float64(i))}
			batch.Vectors[0].Cells = append(batch.Vectors[0].Cells, batch.Store(record.Text, []byte(strings.Repeat("é\x00", size*i))))
			batch.Vectors[1].Cells = append(batch.Vectors[1].Cells, others[i%3])
			batch.Lines = append(batch.Lines, 0)
			want = append(want, batch.Row(i))
		}
		write(t, inserter, &batch)
	}

	stmt, err := c.Prepare("SELECT * FROM t")
	check(t, err)
	defer stmt.Close()
	got := record.Batch{Vectors: make([]record.Vector, 2)}
	check(t, stmt.each(nil, func() error { return stmt.AppendRow(&got, 0) }))
	if got.Len() != len(want) {
		t.Fatalf("got %d rows, want %d", got.Len(), len(want))
	}
	for i := range want {
		if !slices.Equal(got.Row(i), want[i]) {
			t.Fatalf("row %d is %v, want %v", i, got.Row(i), want[i])
		}
	}
}

func TestWatchStopsAStatement(t *testing.T) {
	c := open(t, "")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	stop := c.Watch(ctx)
	err := c.Exec(upTo(math.MaxInt) + "SELECT i FROM n WHERE i = 1")
	stop()
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	check(t, c.Exec("SELECT 1"))
}

func TestLimitsHoldForOneConnection(t *testing.T) {
	const tables = "CREATE TABLE shown (a); CREATE TABLE hidden (a)"
	confined, free := open(t, tables), open(t, tables)
	confined.Confine(Limits{Memory: 8 << 20, TempFiles: 8 << 20, Value: 1 << 20, SQL: 1000}, func(c Column) bool { return c.Table != "hidden" })
	for sql, want := range map[string]Code{
		"SELECT * FROM hidden":         Denied,
		"INSERT INTO shown VALUES (1)": Denied,
		"ATTACH '' AS other":           Denied,
		"SELECT zeroblob(2000000)":     TooBig,
		upTo(2000) + "SELECT json_group_array(hex(zeroblob(5000))) FROM n": NoMemory,
		upTo(4000) + "SELECT i, zeroblob(5000) FROM n ORDER BY -i":         Full,
	} {
		if err := confined.Exec(sql); CodeOf(err) != want {
			t.Errorf("%s: got %v, want code %d", sql, err, want)
		}
		check(t, free.Exec(sql))
		// What the failure used is given back: this sort needs over half of the file space.
		check(t, confined.Exec(upTo(1000)+"SELECT i, zeroblob(5000) FROM n ORDER BY -i"))
	}
	check(t, confined.ExecTrusted("ATTACH '' AS other"))
	if err := confined.Exec("DETACH other"); CodeOf(err) != Denied {
		t.Errorf("after Attach: %v", err)
	}
}

func TestTheLimitOnSQLSparesTheSchema(t *testing.T) {
	long := strings.Repeat("x", 2000)
	c := open(t, "CREATE TABLE t (a, "+long+"); INSERT INTO t (a) VALUES (7); PRAGMA writable_schema = RESET")
	c.Confine(Limits{Memory: 1 << 26, TempFiles: 1 << 20, Value: 1 << 20, SQL: 1000}, func(Column) bool { return true })
	expect(t, c, "SELECT a FROM t", 7)
	if _, err := c.Int("SELECT " + long + " FROM t"); CodeOf(err) != TooBig {
		t.Fatalf("long SQL gave %v", err)
	}
}
