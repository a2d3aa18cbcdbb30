package format

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"sluice/connectors/option"
	"sluice/db/fault"
)

func TestEveryOptionIsASetting(t *testing.T) {
	if bound := slices.Sorted(maps.Keys(new(Settings).bindings())); !slices.Equal(bound, slices.Sorted(slices.Values(Options.Names()))) {
		t.Errorf("settings %v, options %v", bound, Options.Names())
	}
}

func TestWithValuesChangesOnlyWhatItNames(t *testing.T) {
	saved := Settings{Type: CSV, Delimiter: "\t", Quote: new(""), SkipHeaderLines: new(3), Sheet: "May"}
	if same, err := saved.WithValues(saved.Values()); err != nil || !reflect.DeepEqual(same, saved) {
		t.Errorf("an untouched form gave %+v, %v", same, err)
	}
	got, err := saved.WithValues(option.Values{"charset": "latin1", "header": "no", "sheet": ""})
	want := option.Values{"type": CSV, "charset": "latin1", "delimiter": "tab", "quote": "none", "skip_lines": "2", "header": "false"}
	if err != nil || !maps.Equal(got.Values(), want) {
		t.Errorf("got %v, %v", got.Values(), err)
	}
}

func TestBadSettingsNameTheirFields(t *testing.T) {
	_, formErr := Settings{}.WithValues(option.Values{"charst": "x", "skip_lines": "-1"})
	checkErr := Settings{Type: "cvs", Charset: "klingon", DefaultTimezone: "PST", Quote: new("<<"), Columns: []Column{{Type: "int"}}}.Check()
	var fields []string
	for _, problem := range append(fault.All(formErr), fault.All(checkErr)...) {
		fields = append(fields, problem.Field)
	}
	if want := []string{"charst", "skip_lines", "type", "charset", "default_timezone", "quote", "columns[0].name", "columns[0].type"}; !slices.Equal(fields, want) {
		t.Errorf("fields = %v", fields)
	}
}
