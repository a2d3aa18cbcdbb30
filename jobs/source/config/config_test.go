package config

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"sluice/connectors/option"
	"sluice/db/record"
)

func parse(t *testing.T, text string) Config {
	t.Helper()
	c, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOptionsAreReadAsWritten(t *testing.T) {
	c := parse(t, `
in:
  type: shopify
  product_ids: 123
  segment: 0420
  price: 1.50
  incremental: "true"
  from_date: 2026-09-07
  events: [a, b]
  project_key: {your_project_key}
  end_date:
out: {mode: merge, merge_keys: "id, sku", force: "true"}`)
	want := option.Values{
		"product_ids": "123", "segment": "0420", "price": "1.50", "incremental": "true", "from_date": "2026-09-07",
		"events": "a,b", "project_key": "{your_project_key}", "end_date": "",
	}
	if !maps.Equal(c.In.Options, want) {
		t.Errorf("options = %v", c.In.Options)
	}
	if c.Out.Mode != record.Merge || !reflect.DeepEqual(c.Out.MergeKeys, []string{"id", "sku"}) || !c.Out.Force {
		t.Errorf("out = %+v", c.Out)
	}
}

func TestEveryWayToWriteOneConfig(t *testing.T) {
	want := `{"in":{"type":"file","path_prefix":"😀/a"},"out":{"mode":"replace"}}`
	for _, text := range []string{
		"in:\n  type: file\n  path_prefix: 😀/a\nout:\n  mode: replace\n",
		"\uFEFFin:\r\n  type: file\r\n  path_prefix: 😀/a\r\nout: {mode: replace}\r\nexec: {}\r\nfilters: []\r\n",
		"type: file\npath_prefix: 😀/a\nout: {mode: replace}",
		"config:\n  in: {type: file, path_prefix: 😀/a}\n  out: {mode: replace}",
		`{"in": {"type": "file", "path_prefix": "\ud83d\ude00\/a"}, "out": {"mode": "replace"}, "filters": null}`,
	} {
		if c := parse(t, text); string(c.JSON()) != want || len(c.Warnings) > 0 {
			t.Errorf("%q gives %s, warnings %v", text, c.JSON(), c.Warnings)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"in:\n  type: file\nout:\n  mdoe: replace":                      `line 4: out.mdoe: this is not a known key (did you mean "mode"?)`,
		"in:\n  type: file\n  parser:\n    delimeter: ';'":              `line 4: in.parser.delimeter: this is not a known key (did you mean "delimiter"?)`,
		"in:\n  type: file\nfilters:\n- type: rename\n  colums: {a: b}": `line 5: filters[0].colums: this is not a known key (did you mean "columns"?)`,
		"in:\ntype: batch\nrest_api_key: k":                             "line 2: type: has lost its indentation; indent it by two spaces under `in:`",
		"in:\n  type: file\nfilter: []":                                 `did you mean "filters"?`,
		"in:\n  type: file\n  type: batch":                              "line 3: in.type: this is given twice",
		"in:\n  type: file\nout:\n  force: perhaps":                     "line 4: out.force: must be true or false",
		"in:\n  type: file\nfilters: {type: rename}":                    "line 3: filters: must be a list",
		"in:\n  type: file\n    path_prefix: a":                         "not valid YAML: line 3",
		"in:\n  path_prefix: a":                                         "in.type: this is required",
		"a,b\n1,2":                                                      "starts with `in:`",
		"":                                                              "starts with `in:`",
		strings.Repeat("[", 100_000):                                    "not valid YAML",
		"in: {type: file, x: '" + strings.Repeat("x", MaxBytes) + "'}":  "at most 1 MiB",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestAliasesCannotMultiplyWithoutBound(t *testing.T) {
	many := func(item string) string { return "[" + strings.Repeat(item+",", 2000) + "]" }
	text := "exec: {a: &t " + many("a-z") + ", b: &r {pass_types: *t}, c: &f {type: rename, rules: " + many("*r") + "}}\n" +
		"in: {type: file}\nfilters: " + many("*f")
	if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), "more than") {
		t.Errorf("got %v", err)
	}
}

func TestDocumentedKeysWithoutUseAreWarnings(t *testing.T) {
	c := parse(t, "in:\n  type: file\n  decoders: [{type: gzip}]\n  parser: {newline: CRLF}\nexec: {max_threads: 2}")
	if got := strings.Join(c.Warnings, "\n"); len(c.Warnings) != 3 || !strings.Contains(got, "in.parser.newline has no effect") {
		t.Errorf("warnings:\n%s", got)
	}
}

func TestStoredAndShownConfigsReadBack(t *testing.T) {
	c := parse(t, `
in:
  type: file
  td_authentication_id: 12
  segment: "0420"
  parser: {type: csv, quote: null, delimiter: "\t", stop_on_invalid_record: false, columns: [{name: "1", type: long}]}
filters:
- {type: add_time, to_column: {name: time}, from_value: {mode: upload_time}}
out: {column_options: {Zip Code: {type: string}}}`)
	stored, err := Decode(c.JSON())
	if err != nil {
		t.Fatal(err)
	}
	shown, err := YAML(stored.JSON())
	if err != nil {
		t.Fatal(err)
	}
	if again := parse(t, shown); string(again.JSON()) != string(c.JSON()) || !again.SkipsInvalid() || *again.In.Parser.Quote != "" {
		t.Errorf("%s\nbecame\n%s", c.JSON(), again.JSON())
	}
}

func TestWithChangesOneKeyOfACopy(t *testing.T) {
	original := parse(t, "in: {type: batch, a: b}\nout: {mode: replace}")
	changed, err := original.With("out.force", "true")
	if err == nil {
		changed, err = changed.With("in.a", "c")
	}
	if got := string(changed.JSON()); err != nil || got != `{"in":{"type":"batch","a":"c"},"out":{"mode":"replace","force":true}}` {
		t.Errorf("changed = %s, %v", got, err)
	}
	if original.In.Options["a"] != "b" {
		t.Error("the original changed")
	}
}
