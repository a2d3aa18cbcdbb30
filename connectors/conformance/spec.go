package conformance

import (
	"regexp"
	"slices"
	"testing"

	"sluice/connectors"
	"sluice/connectors/option"
)

var identifier = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// CheckSpec fails a test unless forms and reference pages can be made from a spec.
func CheckSpec(t testing.TB, spec connectors.Spec) {
	if !identifier.MatchString(spec.Type) || spec.Name == "" || spec.Category == "" || spec.Summary == "" {
		t.Error("a spec needs a lower-case type, a name, a category and a summary")
	}
	if len(spec.Authentication) > 0 && len(spec.Setup) == 0 {
		t.Error("an authentication needs setup steps")
	}
	var destination option.Set
	if spec.Destination != nil {
		destination = spec.Destination.Options
	}
	for _, field := range slices.Concat(spec.Source, destination) {
		if field.Kind == option.Secret {
			t.Errorf("%s: secrets belong to the authentication", field.Name)
		}
		if slices.Contains(spec.Authentication.Names(), field.Name) {
			t.Errorf("%s: is in both the authentication and the source or destination", field.Name)
		}
	}
	for _, set := range []option.Set{spec.Authentication, spec.Source, destination} {
		for i, field := range set {
			checkField(t, field)
			checkConditions(t, field, set[:i])
		}
	}
}

func checkField(t testing.TB, field option.Field) {
	if !identifier.MatchString(field.Name) || (!field.Internal && (field.Label == "" || field.Help == "")) {
		t.Errorf("%s: needs a lower-case name, a label and help", field.Name)
	}
	if field.Kind == option.Choice && len(field.Choices) == 0 {
		t.Errorf("%s: has no choices", field.Name)
	}
	if field.Pattern != nil && field.Rule == "" {
		t.Errorf("%s: has a pattern but no rule in words", field.Name)
	}
	for _, value := range []string{field.Default, field.Preset} {
		if value != "" && !accepts(field, value) {
			t.Errorf("%s: refuses its own default or preset %q", field.Name, value)
		}
	}
}

func checkConditions(t testing.TB, field option.Field, earlier option.Set) {
	for _, condition := range field.ShownWhen {
		for _, value := range condition.OneOf {
			canHold := func(f option.Field) bool { return f.Name == condition.Field && (value == "" || accepts(f, value)) }
			if !slices.ContainsFunc(earlier, canHold) {
				t.Errorf("%s: no earlier option %s can be %q", field.Name, condition.Field, value)
			}
		}
	}
}

func accepts(field option.Field, value string) bool {
	field.ShownWhen = nil
	_, err := option.Set{field}.Resolve(option.Values{field.Name: value})
	return err == nil
}
