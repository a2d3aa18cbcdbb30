package trino_test

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/db/record"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
)

// This file compares Sluice's answers with those that Trino gives to the same SQL,
// over tables with the same rows in Trino's own types.

// answer is a query's result or its error. Values are as Trino's protocol has them.
type answer struct {
	Types []string `json:"types,omitempty"`
	Rows  [][]any  `json:"rows,omitempty"`
	Error string   `json:"error,omitempty"`
}

// askTrino speaks the protocol by itself, so that the judge shares no code with what it judges.
func askTrino(address, schema, sql string) (a answer) {
	catalog, name, _ := strings.Cut(schema, ".")
	request := must(http.NewRequest(http.MethodPost, address+"/v1/statement", strings.NewReader(sql)))
	for {
		request.Header = http.Header{
			"X-Trino-User": {"judge"}, "X-Trino-Time-Zone": {"UTC"}, "X-Trino-Catalog": {catalog}, "X-Trino-Schema": {name},
			"X-Trino-Client-Capabilities": {"PARAMETRIC_DATETIME"},
		}
		var page struct {
			NextURI string
			Columns []struct{ Type string }
			Data    [][]any
			Error   *struct{ Message string }
		}
		response, err := direct.RoundTrip(request)
		if err != nil {
			panic(err)
		}
		decoder := json.NewDecoder(response.Body)
		decoder.UseNumber()
		if err := cmp.Or(decoder.Decode(&page), response.Body.Close()); err != nil {
			panic(err)
		}
		if page.Error != nil {
			return answer{Error: fmt.Sprintf("%.150s", cmp.Or(page.Error.Message, "failed"))}
		}
		a.Rows = append(a.Rows, page.Data...)
		for _, column := range page.Columns[min(len(a.Types), len(page.Columns)):] {
			a.Types = append(a.Types, column.Type)
		}
		if page.NextURI == "" {
			return a
		}
		request = must(http.NewRequest(http.MethodGet, page.NextURI, nil))
	}
}

// result is Sluice's answer.
type result struct {
	columns []record.Column
	rows    [][]record.Value
	err     error
}

func (s *shop) ask(sql string) (r result) {
	q := sandbox.Query{Database: s.name, SQL: sql, Now: now, SplitFrom: s.splitFrom}
	if strings.HasPrefix(sql, "/* hive */") {
		q.Dialect = syntax.Hive
	}
	r.columns, r.err = s.Query(s.Context(), q, func(batch *record.Batch) error {
		for i := range batch.Len() {
			r.rows = append(r.rows, batch.Row(i))
		}
		return nil
	})
	return r
}

var sortsItsResult = regexp.MustCompile(`(?is)ORDER BY[^()]*(\([^()]*\)[^()]*)*$`)

// difference says how a result differs from Trino's answer, or returns "".
func (r result) difference(sql string, want answer) string {
	switch {
	case r.err != nil && want.Error != "":
		return ""
	case r.err != nil:
		return fmt.Sprintf("refused: %v", r.err)
	case want.Error != "":
		return fmt.Sprintf("answered, but Trino says: %s", want.Error)
	case len(r.rows) != len(want.Rows) || len(r.columns) != len(want.Types):
		return fmt.Sprintf("%d rows of %d columns, want %d of %d", len(r.rows), len(r.columns), len(want.Rows), len(want.Types))
	}
	for i, column := range r.columns {
		if column.Type != record.Untyped && column.Type != storedType(want.Types[i]) {
			return fmt.Sprintf("column %s is a %s, want %s", column.Name, column.Type, want.Types[i])
		}
	}
	left := slices.Clone(want.Rows)
	for _, got := range r.rows {
		firstOff := func(row []any) int {
			for i, value := range got {
				if !sameValue(value, row[i], want.Types[i]) {
					return i
				}
			}
			return -1
		}
		match := slices.IndexFunc(left, func(row []any) bool { return firstOff(row) < 0 })
		if match < 0 || match > 0 && sortsItsResult.MatchString(sql) {
			i := firstOff(left[0])
			return fmt.Sprintf("in the row of %q, %s is %q, want %v", got[0].Text, r.columns[i].Name, got[i].Text, left[0][i])
		}
		left = slices.Delete(left, match, match+1)
	}
	return ""
}

func storedType(trinoType string) record.Type {
	name, _, _ := strings.Cut(trinoType, "(")
	for stored, names := range map[record.Type]string{
		record.Long: "bigint integer smallint tinyint", record.Double: "double real decimal", record.Boolean: "boolean",
		record.Date: "date", record.Timestamp: "timestamp", record.JSON: "json array map row",
	} {
		if slices.Contains(strings.Fields(names), name) {
			return stored
		}
	}
	return record.String
}

func sameValue(got record.Value, want any, trinoType string) bool {
	if got.Kind == record.Null || want == nil {
		return got.Kind == record.Null && want == nil
	}
	text := fmt.Sprint(want)
	switch storedType(trinoType) {
	case record.Boolean:
		return (got.Text == "1") == want
	case record.Double:
		return nearly(got.Text, text)
	case record.Timestamp:
		return sameTime(got.Text, text)
	case record.JSON:
		return trinoType == "json" && got.Text == text || trinoType != "json" && sameJSON(decodeJSON(got.Text), want, trinoType)
	}
	if trinoType == "varbinary" {
		text = hex.EncodeToString(must(base64.StdEncoding.DecodeString(text)))
	}
	return got.Text == text
}

func decodeJSON(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // nil then differs from the other value
	return value
}

// sameTime takes either of the two hours that a zone's clocks show alike, since Trino does not say which it means.
func sameTime(got, want string) bool {
	ours, valid := types.ReadTime(got)
	theirs, _ := types.ReadTime(want)
	return valid && ours.Reading.Equal(theirs.Reading) && types.Reading(ours.In(time.UTC).In(types.Zone(theirs.Zone))).Equal(theirs.Reading)
}

// nearly allows for the order in which doubles are added.
func nearly(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && (x == y || math.Abs(x-y) <= 1e-9*max(math.Abs(x), 1e-3))
}

func sameJSON(got, want any, trinoType string) bool {
	same := func(got, want any) bool { return sameJSON(got, want, trinoType) }
	switch want := want.(type) {
	case []any:
		items, isArray := got.([]any)
		return isArray && slices.EqualFunc(items, want, same)
	case map[string]any:
		members, isObject := got.(map[string]any)
		for name, member := range want {
			isObject = isObject && same(members[name], member)
		}
		return isObject && len(members) == len(want)
	case string:
		if strings.Contains(trinoType, "json") && fmt.Sprint(got) == fmt.Sprint(decodeJSON(want)) {
			return true
		}
		if _, isNumber := got.(json.Number); isNumber && strings.Contains(trinoType, "decimal") {
			return nearly(fmt.Sprint(got), want)
		}
		return got == want || strings.Contains(trinoType, "timestamp") && sameTime(fmt.Sprint(got), want)
	case json.Number:
		number, isNumber := got.(json.Number)
		return isNumber && nearly(string(number), string(want))
	}
	return got == want
}

// sample is a table that both have.
type sample struct {
	name, zone, columns string
	rows                []row
	// native has the expression in Trino for each column whose type there is not the usual one.
	native map[string]string
}

var samples = []sample{
	{
		name:    "orders",
		columns: "id:long customer_id:long status:string qty:long price:double paid:boolean day:date created_at:timestamp amount:string tags:json props:json doc:json",
		native: map[string]string{
			"tags": "CAST(json_parse(%s) AS array(varchar))", "props": "CAST(json_parse(%s) AS map(varchar, varchar))", "doc": "CAST(%s AS varchar)",
		},
		rows: []row{
			{1, 10, "paid", 3, 19.99, true, "2026-01-31", "2026-01-31 23:59:59", "$1,204.50", `["new","gift"]`, `{"color":"red","size":"M"}`, `{"a":1,"items":[{"sku":"x","n":2}]}`, 1769903999},
			{2, 10, "Paid", 0, 0.5, true, "2026-02-28", "2026-02-28 00:00:00", "12", `[]`, `{}`, `{"a":2.50,"b":"é"}`, 1772236800},
			{3, 20, "refunded", -7, -2.5, false, "2024-02-29", "2026-03-08 07:30:00.25", "-3.75", `["gift","gift",null]`, `{"color":"blue"}`, `[1,2,3]`, 1772955000},
			{4, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, 1789948800},
			{5, 30, "", 12, 1204.5, false, "2026-09-21", "2026-09-21 14:13:20", " 7 ", `["été"]`, `{"size":"L"}`, `{"a":null,"b":true}`, 1790000000},
			{6, 20, "pending é_%", 3, 100.0, true, "2026-12-31", "2026-11-01 05:30:00", "n/a", `["b","a","c"]`, `{"color":"red"}`, `{"a":"7"}`, 1793511000},
			{7, 10, "paid", 4000000000, 0.001, nil, "2027-01-03", "2026-09-21 00:00:00", "1e3", `["new"]`, `{"color":null}`, `"text"`, 1789948800},
			{8, 99, " a,b,,c ", 1, 33.335, true, "1969-12-31", "1969-12-31 23:59:59.999", "2026-03-04", `["x y"]`, `{"Color":"green"}`, `{"z":{"y":[true]},"a":-1}`, -1},
		},
	},
	{
		name: "customers", columns: "id:long name:string country:string site:string",
		rows: []row{
			{10, "Ada Ørsted", "NO", "https://shop.example/a/b%20c?utm_source=mail&q=a+b#top", 1767225600},
			{20, "bob", "JP", "http://localhost:8080", 1767225601},
			{30, "Chloé", nil, "not a url", 1767225602},
			{40, "dan", "JP", nil, 1767225603},
		},
	},
	{
		name: "events", zone: "America/New_York", columns: "id:long customer_id:long kind:string seen_at:timestamp",
		native: map[string]string{"seen_at": "at_timezone(CAST(%s AS timestamp(3) with time zone), 'America/New_York')"},
		rows: []row{
			{1, 10, "view", "2026-03-07 12:00:00-05:00", 1772902800},
			{2, 10, "cart", "2026-03-08 03:30:00-04:00", 1772955000},
			{3, 10, "view", "2026-11-01 01:30:00-04:00", 1793511000},
			{4, 20, "view", "2026-11-01 01:15:00-05:00", 1793513700},
			{5, 20, "buy", "2026-09-20 20:00:00-04:00", 1789948800},
			{6, 20, nil, nil, 1789948900},
			{7, 30, "view", "2026-12-31 23:59:59.5-05:00", 1798779599},
		},
	},
}

func (s *shop) loadSamples() {
	for _, table := range samples {
		s.load(storage.Plan{Table: table.name, Mode: record.Append, Timezone: table.zone}, chunk{table.columns, table.rows})
	}
}

// samplesSchema is where Trino has the samples.
const samplesSchema = "memory.default"

func createSamples(address string) error {
	usual := map[string]string{"long": "bigint", "string": "varchar", "timestamp": "timestamp(3)"}
	for _, table := range samples {
		var selects, rows []string
		for i, column := range strings.Fields(table.columns + " time:long") {
			name, kind, _ := strings.Cut(column, ":")
			template := cmp.Or(table.native[name], "CAST(%s AS "+cmp.Or(usual[kind], kind)+")")
			selects = append(selects, fmt.Sprintf(template+" AS %s", fmt.Sprintf("r[%d]", i+1), name))
		}
		for _, values := range table.rows {
			texts := make([]string, len(values))
			for i, value := range values {
				texts[i] = strings.Replace(fmt.Sprintf("'%v'", value), "'<nil>'", "NULL", 1)
			}
			rows = append(rows, "ARRAY["+strings.Join(texts, ", ")+"]")
		}
		sql := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s AS SELECT %s FROM (VALUES %s) AS t (r)", table.name, strings.Join(selects, ", "), strings.Join(rows, ", "))
		if a := askTrino(address, samplesSchema, sql); a.Error != "" {
			return fmt.Errorf("%s: %s", table.name, a.Error)
		}
	}
	return nil
}
