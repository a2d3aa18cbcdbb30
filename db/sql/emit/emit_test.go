package emit_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sluice/db/fault"
	"sluice/db/record/recordtest"
	"sluice/db/sql/emit"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

// These tests take text through the whole front end. What queries answer is tested in db/trino.

type catalog map[string]*plan.Table

func (c catalog) Table(_, name string) (*plan.Table, error) { return c[name], nil }
func (c catalog) TableNames(string) []string                { return nil }

var tables = func() catalog {
	c := catalog{}
	for name, spec := range map[string]string{
		"orders":    "id:long customer_id:long status:string qty:long price:double paid:boolean day:date created_at:timestamp amount:string tags:json props:json doc:json",
		"customers": "id:long name:string country:string site:string",
		"events":    "id:long customer_id:long kind:string seen_at:timestamp",
	} {
		c[name] = &plan.Table{Database: "shop", Name: name, Size: 1, RowID: "_rowid_"}
		for _, column := range recordtest.Columns(spec) {
			zone := map[string]string{"events": "Asia/Tokyo"}[name]
			c[name].Columns = append(c[name].Columns, plan.TableColumn{Name: column.Name, Type: types.OfColumn(column, zone), AsText: true})
		}
	}
	for name, sql := range map[string]string{"paid": "SELECT id, price FROM orders WHERE paid", "loop": "SELECT * FROM loop", "stale": "SELECT gone FROM orders"} {
		c[name] = &plan.Table{Database: "shop", Name: name, View: sql}
	}
	return c
}()

func compile(ctx context.Context, sql string, dialect syntax.Dialect, parameters ...syntax.Expr) (*plan.Plan, error) {
	statement, err := syntax.Parse(sql, dialect)
	if err != nil || statement.Query() == nil {
		return nil, err
	}
	p, err := plan.Check(ctx, statement, statement.Query(), plan.Options{Catalog: tables, Database: "shop", Parameters: parameters})
	if err == nil {
		_, err = emit.ForSQLite(p, p.Env(ctx, 1<<20), 1)
	}
	if err == nil {
		_, _, err = emit.ForTrino(p, "lake")
	}
	return p, err
}

func TestAPlanHasItsColumnsAndWhatItReads(t *testing.T) {
	const sql = `WITH customers AS (SELECT name FROM customers) SELECT p.price * ? AS cost, date(e.seen_at), name FROM paid p, any.shop.events e, customers LIMIT ?`
	p, err := compile(t.Context(), sql, syntax.Trino, &syntax.Literal{Kind: syntax.Number, Text: "2"}, &syntax.Literal{Kind: syntax.Number, Text: "5"})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, column := range p.Columns {
		got = append(got, column.Name+":"+string(column.Type.Stored()))
	}
	for _, read := range p.Reads {
		got = append(got, fmt.Sprint(read.Name, read.Used))
	}
	const want = "cost:double date(e.seen_at):date name:string customers[name] paid[price] orders[paid id price] events[seen_at]"
	if strings.Join(got, " ") != want || *p.Limit != 5 {
		t.Errorf("got %s, with the limit %d", got, *p.Limit)
	}
}

func TestWhatCannotBeWrittenIsRefusedQuickly(t *testing.T) {
	nested := func(open, inner, close string, count int) string {
		return strings.Repeat(open, count) + inner + strings.Repeat(close, count)
	}
	for sql, want := range map[string]string{
		"SELECT * FROM loop":                    "line 1:15: in the view loop, the view loop reads itself",
		"SELECT 1\nFROM stale":                  "line 2:6: in the view stale, there is no column gone",
		"SELECT ?":                              "has no value",
		"SELECT '" + nested("x", "", "", 1<<20): "may have 1.0 MiB",

		"SELECT " + nested("(", "1", ")", 100_000):                  "nested more than",
		"SELECT " + nested("NOT ", "true", "", 100_000):             "nested more than",
		"SELECT " + nested("", "1", "+1", 100_000):                  "nested more than",
		"SELECT " + nested("", "tags", "[1]", 100_000):              "nested more than",
		"SELECT 1" + nested("", "", " UNION SELECT 1", 50_000):      "nested more than",
		"SELECT 1 FROM orders" + nested("", "", ", orders", 50_000): "nested more than",
		"SELECT CAST(1 AS " + nested("array(", "int", ")", 50_000):  "nested more than",

		"SELECT " + nested("nullif(", "id", ", 0)", 60) + " FROM orders":                                                                  "too large",
		"SELECT " + nested("transform(ARRAY[1], x -> reduce(x, 0, (a, b) -> ", "1", ", a -> a))", 60):                                     "does not take",
		"SELECT " + nested("reduce(tags, 0, (a, b) -> 1.5 + ", "1", ", a -> a)", 60) + " FROM orders":                                     "too large",
		"SELECT " + nested("(SELECT nullif(", "1", ", 0))", 60):                                                                           "too large",
		nested("SELECT * FROM (", "SELECT 1 a", ") GROUP BY CUBE (a, a, a)", 30):                                                          "too large",
		nested("SELECT (a, a) AS a FROM (", "SELECT 1 a", ")", 60):                                                                        "too large",
		nested("SELECT *, * FROM (", "SELECT 1 a", ")", 60):                                                                               "2000 columns",
		"SELECT 1 FROM orders GROUP BY CUBE (id" + nested("", "", ", id", 50) + ")":                                                       "64 grouping sets",
		"SELECT " + nested("replace(", "'aa'", ", 'a', 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa')", 2) + " || rpad('', 1000000000, 'x')": "a value may have",
	} {
		if _, err := compile(t.Context(), sql, syntax.Trino); fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70s: got %v, want %q", sql, err, want)
		}
	}
}

func writtenQueries(t testing.TB) (lines []string) {
	for _, name := range []string{"queries", "mistakes", "lenient"} {
		file, err := os.ReadFile("../../trino/testdata/" + name + ".sql")
		if err != nil {
			t.Fatal(err)
		}
		lines = slices.AppendSeq(lines, strings.Lines(string(file)))
	}
	return lines
}

func mustNotBreak(t *testing.T, sql string) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("%s\npanics: %v", sql, cause)
		}
	}()
	for _, dialect := range []syntax.Dialect{syntax.Trino, syntax.Hive} {
		if _, err := compile(t.Context(), sql, dialect); err != nil && fault.KindOf(err) != fault.Invalid {
			t.Errorf("%s\n%v", sql, err)
		}
	}
}

var scrambles = flag.Int("scrambles", 1500, "how many scrambled queries to check")

// Swapping words between queries reaches further into the checker than changing bytes does.
func TestScrambledQueriesAreCheckedOrRefused(t *testing.T) {
	word := regexp.MustCompile(`'[^']*'|[\w.]+|[^\w\s]+`)
	lines, random := writtenQueries(t), rand.New(rand.NewPCG(1, 0))
	all := word.FindAllString(strings.Join(lines, ""), -1)
	for range *scrambles {
		words := word.FindAllString(lines[random.IntN(len(lines))]+" 1", -1)
		words = words[:len(words)-1]
		for range min(1+random.IntN(2), len(words)) {
			at, from := random.IntN(len(words)), random.IntN(len(all)-4)
			words = slices.Replace(words, at, at+1, all[from:from+[]int{0, 1, 1, 1, 1, 4}[random.IntN(6)]]...)
		}
		mustNotBreak(t, strings.Join(words, " "))
	}
}

func FuzzFrontEnd(f *testing.F) {
	for _, line := range writtenQueries(f) {
		f.Add(line)
	}
	f.Fuzz(mustNotBreak)
}
