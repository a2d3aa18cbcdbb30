package filter

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"sluice/db/fault"
	"sluice/db/record"
)

func specs(t *testing.T, text string) (list []Spec) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &list); err != nil {
		t.Fatal(err)
	}
	return list
}

// table makes a batch from rows split at ";" and cells at "|"; the first row names the fields.
func table(text string) *record.Batch {
	b := &record.Batch{}
	rows := strings.Split(text, ";")
	for name := range strings.SplitSeq(rows[0], "|") {
		b.AddVector(record.Field{Name: name})
	}
	for line, row := range rows[1:] {
		b.Lines = append(b.Lines, int64(line+2))
		for i, text := range strings.Split(row, "|") {
			var cell record.Cell
			if text != "" {
				cell = b.Store(record.Bare, []byte(text))
			}
			b.Vectors[i].Cells = append(b.Vectors[i].Cells, cell)
		}
	}
	return b
}

func show(b *record.Batch) string {
	rows := make([][]string, b.Len()+1)
	for _, vector := range b.Vectors {
		rows[0] = append(rows[0], strings.TrimSuffix(vector.Name+":"+string(vector.Type), ":"))
		for row, cell := range vector.Cells {
			rows[row+1] = append(rows[row+1], b.Value(cell).Text)
		}
	}
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	for _, reject := range b.Rejects {
		lines = append(lines, "✗"+reject.Record)
	}
	return strings.Join(lines, ";")
}

func apply(t *testing.T, config string, b *record.Batch) (*Chain, error) {
	t.Helper()
	chain, err := NewChain(specs(t, config), Input{Start: time.Unix(1790000000, 0), Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	return chain, chain.Apply(b)
}

func TestFilters(t *testing.T) {
	for _, c := range [][3]string{
		{`{type: remove_columns, remove: [b]}`, "a|b|c;1|2|3", "a|c;1|3"},
		{`{type: remove_columns, keep: [c, a, z], accept_unmatched_columns: true}`, "a|b|c;1|2|3", "a|c;1|3"},
		{`{type: rename, columns: {a: b, b: a}, rules: [{rule: lower_to_upper}]}`, "a|b", "B|A"},
		{`{type: rename, rules: [{rule: upper_to_lower}, {rule: character_types, pass_types: [a-z, 0-9], pass_characters: "]"},
			{rule: first_character_types, pass_types: [a-z], prefix: _}, {rule: truncate, max_length: 5}]}`, "Größe|1st]|a b", "gr__e|_1st]|a_b"},
		{`{type: rename, rules: [{rule: first_character_types, pass_types: [a-z], replace: x}, {rule: regex_replace, match: "(.)z", replace: "$1y"}]}`, "1z|b", "xy|b"},
		{`{type: rename, rules: [{rule: unique_number_suffix}]}`, "id|id|id_2|id", "id|id_3|id_2|id_4"},
		{`{type: rename, rules: [{rule: unique_number_suffix, delimiter: "-", digits: 2, max_length: 4, offset: 0}]}`, "abcde|abcdf", "abcd|a-01"},
		{`{type: column, columns: [{name: b, default: 0, type: long}, {name: copy, src: b}, {name: new, default: x, type: string}]}`,
			"a|b;1|;2|5", "b:long|copy|new:string;0||x;5|5|x"},
		{`{type: column, drop_columns: [{name: a}], add_columns: [{name: z, src: a}]}`, "a|b;1|2", "b|z;2|1"},
		{`{type: add_time, to_column: {name: time}, from_value: {mode: upload_time}}`, "time;x", "time_|time:long;x|1790000000"},
		{`{type: add_time, to_column: {name: t}, from_value: {value: "2026-09-21 23:13:20 +0900"}}`, "a;1", "a|t:timestamp;1|2026-09-21T14:13:20Z"},
		{`{type: add_time, to_column: {name: t, type: long, unix_timestamp_unit: milli}, from_value: {mode: incremental_time, from: 10, to: 11}}`,
			"a;1;2;3", "a|t:long;1|10000;2|11000;3|10000"},
		{`{type: add_time, to_column: {name: t, type: long}, from_column: {name: a, timestamp_format: "%d/%m/%Y", timezone: Asia/Tokyo}}`,
			"a|b;02/01/1970|1;soon|2;|3", `a|b|t:long;02/01/1970|1|54000;|3|;✗{"a":"soon","b":"2"}`},
		{`{type: add_time, to_column: {name: t}, from_column: {name: a, unix_timestamp_unit: milli}}`,
			"a;1500;01/02/2024", `a|t:timestamp;1500|1970-01-01T00:00:01.5Z;✗{"a":"01/02/2024"}`},
		{`{type: expand_json, json_column_name: j, root: $.r., expanded_columns: [{name: b.c, type: long}, {name: "l[1].s"}, {name: "l[*].s"}, {name: "['x.y']"}]}`,
			`j|z;{"r":{"b":{"c":9100000000000000001},"l":[{"s":1.50},{"s":"é"}],"x.y":{ "k": 1 }}}|1;{|2;|3`,
			`b.c:long|l[1].s|l[*].s|['x.y']|z;9100000000000000001|é|[1.50,"é"]|{"k":1}|1;||||3;✗{"j":"{","z":"2"}`},
		{`{type: expand_json, json_column_name: j, keep_expanding_json_column: true, expanded_columns: [{name: a}]}`, `j;{"a":true}`, `j|a;{"a":true}|true`},
	} {
		b := table(c[1])
		chain, err := apply(t, "["+strings.ReplaceAll(c[0], "\t", "")+"]", b)
		if got := show(b); err != nil || chain.Unmatched() != nil || got != c[2] {
			t.Errorf("%s\n got %s (%v, %v)\nwant %s", c[0], got, err, chain.Unmatched(), c[2])
		}
	}
}

func TestAFieldIsMissingOnlyIfNoBatchHasIt(t *testing.T) {
	chain, _ := apply(t, `[{type: remove_columns, remove: [email]}]`, table("Email|id"))
	if err := chain.Unmatched(); err == nil || !strings.Contains(err.Error(), `did you mean "Email"`) {
		t.Errorf("Unmatched = %v", err)
	}
	if err := chain.Apply(table("id|email")); err != nil || chain.Unmatched() != nil {
		t.Errorf("after a late field: %v, %v", err, chain.Unmatched())
	}
}

func TestExpandJSONCanStopTheLoad(t *testing.T) {
	_, err := apply(t, `[{type: expand_json, json_column_name: j, stop_on_invalid_record: true, expanded_columns: [{name: a}]}]`, table("j;{"))
	if err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("err = %v", err)
	}
}

func TestRenamingCannotGrowANameWithoutEnd(t *testing.T) {
	rule := `{rule: regex_replace, match: ".+", replace: "` + strings.Repeat("$0", 200) + `"},`
	_, err := apply(t, `[{type: rename, rules: [`+strings.Repeat(rule, 5)+`]}]`, table("name;1"))
	if fault.KindOf(err) != fault.TooLarge {
		t.Errorf("five rules that each repeat the name gave %v", err)
	}
	for _, config := range []string{
		`[{type: rename, rules: [` + strings.Repeat(`{rule: truncate},`, maxRules+1) + `]}]`,
		`[{type: rename, rules: [{rule: character_types, replace: ` + strings.Repeat("x", maxRuleTextBytes+1) + `}]}]`,
		`[` + strings.Repeat(`{type: rename},`, maxFilters+1) + `]`,
	} {
		if _, err := NewChain(specs(t, config), Input{Zone: time.UTC}); fault.KindOf(err) != fault.Invalid {
			t.Errorf("%.60s gave %v", config, err)
		}
	}
}

func TestCheckNamesTheKey(t *testing.T) {
	for config, want := range map[string]string{
		`{type: renam}`:                                                     `type: "renam" is not one of`,
		`{type: rename, keep: [a]}`:                                         "keep: belongs to the remove_columns filter",
		`{type: rename, columns: [{name: a}]}`:                              "columns: must map",
		`{type: rename, rules: [{rule: regex_replace, match: "("}]}`:        "rules[0].match: ",
		`{type: column, columns: {a: b}}`:                                   "columns: must be a list",
		`{type: column, add_columns: [{name: a, default: x}]}`:              "add_columns[0].type: this is required",
		`{type: remove_columns, remove: [a], keep: [b]}`:                    "remove: give either",
		`{type: add_time, to_column: {name: t}}`:                            "from_column: give either",
		`{type: add_time, to_column: {name: t}, from_value: {value: soon}}`: "from_value.value: needs a time",
		`{type: expand_json, expanded_columns: [{name: "a[?(@.b)]"}]}`:      "expanded_columns[0].name: ",
	} {
		if err := specs(t, "["+config+"]")[0].Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", config, err, want)
		}
	}
	if err := yaml.Unmarshal([]byte(`{type: column, columns: [{name: a, defualt: 1}]}`), &Spec{}); err == nil {
		t.Error("an unknown key in columns was accepted")
	}
}

func TestBothShapesOfColumnsSurviveEncoding(t *testing.T) {
	want := specs(t, `[{type: rename, columns: {a: b}}, {type: column, columns: [{name: a, default: "", type: string}]}]`)
	asYAML, _ := yaml.Marshal(want)
	asJSON, _ := json.Marshal(want)
	var got []Spec
	if err := json.Unmarshal(asJSON, &got); err != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(specs(t, string(asYAML)), want) {
		t.Errorf("%v\n%s\n%s", err, asJSON, asYAML)
	}
}
