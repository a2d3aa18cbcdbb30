package syntax

import (
	"fmt"
	"strings"
	"testing"
)

// describe writes a statement's body with the text of its query or expressions.
func describe(s Statement) string {
	name := func(n TableName) string { return n.Catalog + "." + n.Database + "." + n.Table }
	switch b := s.Body.(type) {
	case *CreateTable:
		if b.Query == nil {
			return fmt.Sprint("table ", name(b.Name), b.IfNotExists, b.Columns[1].Name, b.Columns[1].Type.Name, b.Columns[1].Type.Sizes)
		}
		return fmt.Sprint("table ", name(b.Name), b.OrReplace, len(b.Properties), b.NoData, s.Text(b.Query))
	case *CreateView:
		return fmt.Sprint("view ", name(b.Name), b.OrReplace, b.Materialized, s.Text(b.Query))
	case *Insert:
		return fmt.Sprint("insert ", name(b.Name), b.Columns, s.Text(b.Query))
	case *Delete:
		return "delete " + name(b.Name) + s.Text(b.Filter)
	case *Drop:
		return fmt.Sprint("drop ", name(b.Name), b.View, b.IfExists)
	case *Show:
		return fmt.Sprint("show ", b.What, name(b.Name), b.Like != nil)
	case *Prepare:
		return fmt.Sprint("prepare ", b.Name, b.Statement.Parameters, s.Text(b.Statement))
	case *Execute:
		return fmt.Sprint("execute ", b.Name, b.SQL, len(b.Using))
	}
	return strings.TrimPrefix(fmt.Sprintf("%T%[1]v", s.Body), "*syntax.")
}

func TestAScriptHasItsStatements(t *testing.T) {
	cases := [][2]string{
		{"CREATE OR REPLACE TABLE a WITH (x = 1) AS (SELECT ';') WITH NO DATA", "table ..atrue 1 true(SELECT ';')"},
		{`create table if not exists "Shop".b (id bigint, total decimal(10, 2) COMMENT 'net')`, "table .shop.btruetotaldecimal[10 2]"},
		{"CREATE MATERIALIZED VIEW td.shop.v AS WITH x AS (SELECT 1) SELECT * FROM x -- why\n", "view td.shop.vfalse trueWITH x AS (SELECT 1) SELECT * FROM x"},
		{"INSERT INTO a (x, Y) VALUES (1, 2), (3, 4)", "insert ..a[x y]VALUES (1, 2), (3, 4)"},
		{"INSERT INTO a (SELECT 1)", "insert ..a[](SELECT 1)"},
		{"DELETE FROM a WHERE (x) > 1 OR y", "delete ..a(x) > 1 OR y"},
		{"DROP VIEW IF EXISTS v", "drop ..vtrue true"},
		{"SHOW TABLES FROM td.shop LIKE 'a%'", "show tablestd.shop.true"},
		{"DESCRIBE input", "show columns..inputfalse"},
		{"DESCRIBE OUTPUT q", "DescribePrepared&{q true}"},
		{"PREPARE q FROM SELECT ? + ?", "prepare q2SELECT ? + ?"},
		{"EXECUTE IMMEDIATE 'SELECT ''?'', ?' USING DATE '2026-03-04'", "execute SELECT '?', ?1"},
		{"DEALLOCATE PREPARE q", "Deallocate&{q}"},
		{"USE td.shop", "Use&{td shop}"},
	}
	var script string
	for _, c := range cases {
		script += c[0] + ";;\n"
	}
	statements, err := ParseScript(script, Trino)
	if err != nil || len(statements) != len(cases) {
		t.Fatal(len(statements), err)
	}
	for i, c := range cases {
		if got := describe(statements[i]); got != c[1] {
			t.Errorf("%s: got %s", c[0], got)
		}
	}
	if _, err := ParseScript(script+"SELECT 'é', FROM t", Trino); err == nil || !strings.HasPrefix(err.Error(), "line 16:13: ") {
		t.Errorf("a mistake in the last statement: %v", err)
	}
}
