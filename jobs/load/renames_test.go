package load

import (
	"testing"

	"sluice/db/record"
)

func TestAFieldThatMayHaveBeenRenamedStopsTheLoad(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "id,Email\n1,a@example.org")
	s.fails(Request{}, "id,E-mail\n2,b@example.org", `"Email" is gone and "E-mail" is new`,
		"Load it into the column email: set out.column_options.E-mail.name: email", "out.column_options.E-mail.name: e_mail")
	s.fails(Request{Source: "people"}, "id,Contact\n2,b@example.org", "may have been renamed")
	s.fails(Request{}, `{"id":2,"e-mail":"b@example.org"}`, "may have been renamed")
	s.load(out(Output{ColumnOptions: map[string]ColumnOption{"E-mail": {Name: "email"}}}), "id,E-mail\n2,b@example.org")
	s.holds("id:long email:string; 1 a@example.org; 2 b@example.org")

	s.load(out(Output{ColumnOptions: map[string]ColumnOption{"Phone": {Name: "phone"}}}), "id,Phone\n3,none")
	s.load(out(Output{Mode: record.Merge, MergeKeys: []string{"id"}}), "id,score\n3,7")
	s.load(Request{}, `{"id":4,"colour":"red"}`)
	s.load(out(Output{Mode: record.Replace}), "id,E-mail\n5,c@example.org")
}

func TestAFieldThatWasLeftOutDoesNotComeBackUnderAnotherName(t *testing.T) {
	for _, mode := range []record.Mode{record.Append, record.Replace} {
		s := newShop(t)
		saved := Request{Source: "people", Output: Output{Mode: mode, ColumnOptions: map[string]ColumnOption{"SSN": {Drop: true}}}}
		s.load(saved, "id,SSN\n1,123")
		s.fails(saved, "id,Tax number\n2,456", "Leave it out, as SSN was: set out.column_options.Tax number.drop: true")
	}
}
