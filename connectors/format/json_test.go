package format

import (
	"reflect"
	"strings"
	"testing"

	"sluice/db/record"
)

func TestJSON(t *testing.T) {
	const two = "a / 1 / 2"
	check(t, []example{
		{name: "lines", data: "{\"a\":1}\r\n\n{\"a\":2}", want: two},
		{name: "array", data: "[\n{\"a\":1},\n{\"a\":2}\n]\n", want: two},
		{name: "arrays on lines", data: "[{\"a\":1}]\n[{\"a\":2}]\n", want: two},
		{name: "indented run", data: "{\n \"a\": 1\n}\n{\n \"a\": 2\n}", want: two},
		{name: "array named as lines", data: `[{"a":1},{"a":2}]`, want: two, settings: Settings{Type: JSONLines}},
		{name: "envelope", data: `{"meta":{"n":2},"data":[{"a":1},{"a":2}],"next":null}`, want: two},
		{name: "deep envelope", data: `{"response":{"orders":[{"a":1},{"a":2}]}}`, want: two},
		{name: "pages", data: `{"x":{"y":[{"a":1}]}}` + "\n" + `{"x":{"y":null}}{"z":0,"x":{"y":{"a":2}}}`, want: two, settings: Settings{Root: "$.x.y"}},
		{name: "empty envelope", data: `{"data":[]}`, want: ""},
		{name: "root is missing", data: `{"x":[{"a":1}]}`, want: "error: nothing at /y", settings: Settings{Root: "/y"}},
		{name: "whole object", data: `{"data":[{"a":1}]}`, want: `data / [{"a":1}]`, settings: Settings{Root: "/"}},
		{name: "a record may be no envelope", data: `{"id":7,"items":[{"a":1},{"a":2}]}`, want: `id|items / 7|[{"a":1},{"a":2}] ?root`},
		{name: "nor is a line", data: `{"items":[{"a":1}]}`, want: `items / [{"a":1}]`, settings: Settings{Type: JSONLines}},
		{name: "rows as arrays", data: `[["a","b"],["x",1],["y"]]`, want: "a|b / x|1 / y|~"},
		{name: "rows on lines", data: "[\"a\",\"b\"]\n[\"x\",1]\n5\n[null,[2]]\n", want: "a|b / x|1 / ~|[2] !3"},
		{name: "rows without names", data: `[[1,"x"],[2,"y"]]`, want: "c0|c1 / 1|x / 2|y"},
		{name: "rows of a sheet", data: `{"range":"A1:B3","values":[["a"],["1"],["2"]]}`, want: two},
		{name: "rows beside their names", data: `{"columns":["a"],"index":[0,1],"data":[[1],[2]]}`, want: two},
		{name: "rows beside described columns", data: `{"fields":[{"name":"a"}],"rows":[[1],[2]]}`, want: two},
		{name: "points are no rows", data: `{"kind":"line","points":[[1,2]]}`, want: "kind|points / line|[[1,2]]"},
		{name: "keyed by id", data: `{"u1":{"a":1},"u2":{"a":2,"b":[{},{}]}}`, want: "id|a|b / u1|1|~ / u2|2|[{},{}]"},
		{name: "keyed and indented", data: "{\n \"u1\": {\n  \"a\": 1\n },\n \"u2\": { \"a\": 2 }\n}\n", want: "id|a / u1|1 / u2|2"},
		{name: "rows indented", data: "{\"columns\": [ \"a\" ],\n \"data\": [\n  [\n   1\n  ],\n  [ 2 ]\n ]\n}", want: two},
		{name: "keyed by name", data: `{"ann":{"id":1},"bo":{"id":2},"cy":{"id":3}}`, want: "key|id / ann|1 / bo|2 / cy|3"},
		{name: "keyed in an envelope", data: `{"ok":true,"users":{"7":{"a":1},"8":{"a":2}}}`, want: "id|a / 7|1 / 8|2"},
		{name: "keyed by name in an envelope", data: `{"error":[],"result":{"x":{"a":1},"y":{"a":2},"z":{"a":3,"b":4}}}`, want: "id|a|b / x|1|~ / y|2|~ / z|3|4"},
		{name: "keyed beside their ids", data: `{"result":{"ids":[7,8],"7":{"a":1},"8":{"a":2}}}`, want: `ids|7|8 / [7,8]|{"a":1}|{"a":2} ?record_shape`},
		{name: "links are no records", data: `{"data":[],"links":{"self":{"a":1},"first":{"a":1},"last":{"a":1}}}`, want: ""},
		{name: "nor are a record's parts", data: `{"n":1,"sizes":{"s":{"a":1},"m":{"a":2},"l":{"a":3}}}`, want: `n|sizes / 1|{"s":{"a":1},"m":{"a":2},"l":{"a":3}}`},
		{name: "keyed or one record", data: `{"from":{"a":1},"to":{"a":2}}`, want: `from|to / {"a":1}|{"a":2} ?record_shape`},
		{name: "keyed beside a count", data: `{"n":2,"7":{"a":1},"8":{"a":2}}`, want: `n|7|8 / 2|{"a":1}|{"a":2} ?record_shape`},
		{name: "lines are not keyed", data: `{"u1":{"a":1},"u2":{"a":2}}` + "\n{}", want: `u1|u2 / {"a":1}|{"a":2} / ~|~`},
		{name: "long integers", data: `{"ref":9100000000000000001}` + "\n" + `{"ref":[ 9100000000000000003, "a b" ]}`, want: `ref / 9100000000000000001 / [9100000000000000003,"a b"]`},
		{name: "late and reordered keys", data: `{"a":1}{"b":2,"a":3}{}`, want: "a|b / 1|~ / 3|2 / ~|~"},
		{name: "repeated key", data: `{"a":1,"a":2}{"b":0,"a":3}`, want: "a|a|b / 1|2|~ / 3|~|0"},
		{name: "escapes", data: `{"\u00e9":"\ud83d\ude00\n\"\/"}`, want: "é / 😀\n\"/"},
		{name: "half a pair", data: `[{"a":"\ud83d"},{"a":2}]`, want: "a / 2 !1"},
		{name: "bad lines", data: "{\"a\":1}\n{\"b\":\n{\"a\":2}\n[1]\n{\"c\":1} x\nnull\n{\"d\":01}\n", want: two + " !2 !4 !5 !6 !7"},
		{name: "bad first line", data: "{\"b\":tru}\n{\"a\":1}\n{\"a\":2}\n", want: two + " !1"},
		{name: "bad first line with a list", data: `{"items":[{"a":5},{"a":6}],"b":tru}` + "\n{\"a\":1}\n{\"a\":2}\n", want: two + " !1"},
		{name: "short first line", data: "{\"b\":\"x\n{\"a\":1}\n{\"a\":2}\n", want: two + " !1"},
		{name: "not objects", data: "[{\"a\":1},\n5,\n{\"a\":2}]", want: two + " !2"},
		{name: "not flattened", data: `[{"a":1}]`, want: " !1", settings: Settings{FlattenJSONArray: new(false)}},
		{name: "cut-off array", data: `[{"a":1},{"a":2}`, want: "error: cut off"},
		{name: "cut-off envelope", data: `{"data":[{"a":1},{"a":2}]`, want: "error: cut off"},
		{name: "cut-off line", data: "{\"a\":1}\n{\"a\":", want: "error: cut off on line 2"},
		{name: "trailing comma", data: "[{\"a\":1},\n]", want: "error: line 2 is not valid JSON: a comma comes right before ]"},
		{name: "comment", data: "[{\"a\":1},\n// b\n{\"a\":2}]", want: "error: line 2 is not valid JSON: JSON has no comments"},
		{name: "a comment above one object", settings: Settings{Type: JSON}, data: "// b\n{\"data\":[{\"a\":1}]}", want: "error: line 1 is not valid JSON: JSON has no comments"},
		{name: "printed by Python", data: `[{"a":None}]`, want: "error: json.dump"},
		{name: "NaN and Infinity", data: `[{"a":NaN,"b":[NaN,"NaN", -Infinity]}]`, want: `a|b / ~|[null,"NaN",-9e999]`},
		{name: "invalid escape", data: `[{"a":"x\qy"}]`, want: "error: invalid_string_escapes"},
		{name: "kept escape", data: `{"a":"x\qy\\z"}`, want: `a / x\qy\z`, settings: Settings{InvalidStringEscapes: "PASSTHROUGH"}},
		{name: "skipped escape", data: `{"a":["x\qy"]}`, want: `a / ["xy"]`, settings: Settings{InvalidStringEscapes: "skip"}},
		{name: "unescaped", data: `{"a":"x\uy\q"}`, want: "a / xuyq", settings: Settings{InvalidStringEscapes: "UNESCAPE"}},
	})
}

func TestJSONWrittenByColumn(t *testing.T) {
	const table = "a|b / 1|x / 2|~"
	byColumn := Settings{RecordShape: "columns"}
	check(t, []example{
		{name: "pandas", data: `{"a":{"0":1,"1":2},"b":{"0":"x","1":null}}`, want: table},
		{name: "one row", data: `{"q1":{"0":1},"q2":{"0":2},"q3":{"0":3}}`, want: "q1|q2|q3 / 1|2|3"},
		{name: "lists", data: "{\n \"a\": [\n  1,\n  2\n ],\n \"b\": [ \"x\", NaN ]\n}\n", want: table},
		{name: "nested values", data: `{"a":[1,2],"b":[{"c":1},{"c":2}]}`, want: `a|b / 1|{"c":1} / 2|{"c":2}`},
		{name: "in an envelope", data: `{"ok":true,"data":{"a":[1,2],"b":["x",null]}}`, want: table},
		{name: "beside records", data: `{"box":{"min":[0,0],"max":[1,1]},"orders":[{"a":1},{"a":2}]}`, want: "a / 1 / 2"},
		{name: "a record with addresses", data: `{"n":1,"of":{"from":{"a":"x","b":"y"},"to":{"a":"p","b":"q"}}}`, want: `n|of / 1|{"from":{"a":"x","b":"y"},"to":{"a":"p","b":"q"}}`},
		{name: "a record with lists", data: `{"id":7,"a":[1,2],"b":[3,4]}`, want: "id|a|b / 7|[1,2]|[3,4]"},
		{name: "lists of other lengths", data: `{"a":[1,2],"b":[3]}`, want: "a|b / [1,2]|[3]"},
		{name: "lines", data: `{"a":[1,2]}` + "\n" + `{"a":[3,4]}`, want: "a / [1,2] / [3,4]"},
		{name: "records by name", data: `{"ann":{"a":1,"b":"x"},"bo":{"a":2,"b":"y"},"cy":{"a":3,"b":"z"}}`, want: "id|a|b / ann|1|x / bo|2|y / cy|3|z"},
		{name: "a short column", data: `{"a":[1,2],"b":[3]}`, want: "error: from row 2 on", settings: byColumn},
		{name: "other keys", data: `{"a":{"0":1,"1":2},"b":{"1":3,"0":4}}`, want: "error: do not have the same rows"},
		{name: "no columns", data: `[{"a":1}]`, want: "error: no object of columns", settings: byColumn},
		{name: "cut off", data: `{"a":[1,2],"b":[3`, want: "error: cut off", settings: byColumn},
		{name: "too long", data: `{"a":[` + strings.Repeat("1234567,", record.MaxRecordBytes/8) + `1]}`, want: "error: write it as records", settings: byColumn},
	})
	for data, want := range map[string]string{
		`{"a":{"3":1,"7":2},"id":{"3":5,"7":6}}`:                                  "key|a|id / 3|1|5 / 7|2|6",
		`{"a":{"ann":1,"bo":2},"b":{"ann":3,"bo":4},"c":{"ann":5,"bo":6}}`:        "id|a|b|c / ann|1|3|5 / bo|2|4|6",
		`{"q1":{"ann":1,"bo":2},"q2":{"ann":"x","bo":"y"},"q3":{"ann":5,"bo":6}}`: "id|q1|q2|q3 / ann|1|x|5 / bo|2|y|6",
		`{"unit":"kg","a":[1,2],"b":["x",null]}`:                                  table,
		`{"place":"Oslo","hourly":{"a":[1,2],"b":["x",null]}}`:                    table,
	} {
		if results := answered(t, data, nil); len(results) == 0 || results[0] != want {
			t.Errorf("%s gives %q", data, results)
		}
	}
}

func TestColumnsLongerThanTheSample(t *testing.T) {
	const rows = sampleBytes
	file := inMemory("data", []byte(`{"a":[`+strings.Repeat("1,", rows-1)+`2],"b":[`+strings.Repeat("3,", rows-1)+`4]}`))
	if asked := mustRead(t, file, Settings{}); !strings.HasSuffix(asked.String(), "?record_shape") {
		t.Errorf("notes %v", asked.notes)
	}
	got := mustRead(t, file, Settings{RecordShape: "columns"})
	if len(got.rows) != rows || got.rows[rows-1][0].Text != "2" || got.rows[rows-1][1].Text != "4" {
		t.Errorf("%d rows, the last %v", len(got.rows), got.rows[len(got.rows)-1])
	}
}

func TestJSONKinds(t *testing.T) {
	got := mustRead(t, inMemory("data", []byte(`{"a":"1","b":1.50,"c":true,"d":null,"e":{ }}`)), Settings{})
	want := []record.Value{{Kind: record.Text, Text: "1"}, {Kind: record.Digits, Text: "1.50"}, {Kind: record.Bool, Text: "true"}, {}, {Kind: record.Nested, Text: "{}"}}
	if !reflect.DeepEqual(got.rows[0], want) {
		t.Errorf("row = %v", got.rows[0])
	}
}

func TestEnvelopeLongerThanARecordMayBe(t *testing.T) {
	item := `{"a":"` + strings.Repeat("x", 1<<16) + `"}`
	got := mustRead(t, inMemory("data", []byte(`{"orders":[`+strings.Repeat(item+",", 300)+item+`]}`)), Settings{})
	if len(got.rows) != 301 {
		t.Errorf("%d rows", len(got.rows))
	}
}
