package option

import (
	"errors"
	"maps"
	"slices"

	"sluice/db/fault"
)

// Set is the options of one form, in order.
type Set []Field

// Resolve checks given values and returns them in their standard spelling,
// with defaults, and without the options that do not apply. It reports every
// bad field, not only the first.
func (s Set) Resolve(given Values) (Values, error) {
	var problems []error
	names := s.Names()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			problems = append(problems, fault.Field(name, "this is not a known option%s", fault.Suggest(name, names)))
		}
	}
	resolved := Values{}
	for _, field := range s {
		if !field.Applies(resolved) {
			continue
		}
		value, err := field.resolve(given[field.Name])
		if err != nil {
			problems = append(problems, fault.Field(field.Name, "%w", err))
		} else if value != "" {
			resolved[field.Name] = value
		}
	}
	return resolved, errors.Join(problems...)
}

// Names lists each option once.
func (s Set) Names() []string {
	var names []string
	for _, field := range s {
		if !slices.Contains(names, field.Name) {
			names = append(names, field.Name)
		}
	}
	return names
}

// Where returns the fields that pass a test.
func (s Set) Where(test func(Field) bool) Set {
	var passed Set
	for _, field := range s {
		if test(field) {
			passed = append(passed, field)
		}
	}
	return passed
}

// Secrets returns the secret fields.
func (s Set) Secrets() Set { return s.Where(func(f Field) bool { return f.Kind == Secret }) }

// Split separates the values that belong to this set from the rest.
func (s Set) Split(values Values) (own, rest Values) {
	own, rest = Values{}, Values{}
	names := s.Names()
	for name, value := range values {
		if slices.Contains(names, name) {
			own[name] = value
		} else {
			rest[name] = value
		}
	}
	return own, rest
}

// Presets returns what a new form starts with.
func (s Set) Presets() Values {
	values := Values{}
	for _, field := range s {
		if field.Preset != "" {
			values[field.Name] = field.Preset
		}
	}
	return values
}

// Chosen returns the set's values that are neither empty nor a default. They stay the same when an option is added to it.
func (s Set) Chosen(values Values) Values {
	chosen, _ := s.Split(values)
	for _, field := range s {
		if value := chosen[field.Name]; value == "" || value == field.Default || field.Kind == Bool && field.Default == "" && value == "false" {
			delete(chosen, field.Name)
		}
	}
	return chosen
}
