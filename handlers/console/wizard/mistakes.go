package wizard

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

// mistakes has each step's errors, by field.
type mistakes map[view.Step]kit.Errors

// add records an error, unless its field has one already.
func (m mistakes) add(step view.Step, problem *fault.Error) {
	if m[step] == nil {
		m[step] = kit.Errors{}
	}
	message := kit.ErrorsOf(problem, "")[problem.Field]
	if earlier := m[step][problem.Field]; earlier == "" || problem.Field == "" {
		m[step][problem.Field] = strings.TrimSpace(earlier + "\n" + message)
	}
}

func (m mistakes) on(step view.Step) kit.Errors {
	shown := kit.Errors{}
	maps.Copy(shown, m[step])
	return shown
}

// before returns the first step ahead of another that has a mistake.
func (m mistakes) before(step view.Step) (view.Step, bool) {
	for _, earlier := range view.Steps[:step.Index()] {
		if len(m[earlier]) > 0 {
			return earlier, true
		}
	}
	return "", false
}

// ofAnswered leaves out the errors of the fields that someone has yet to fill in.
func (m mistakes) ofAnswered(step view.Step, typed url.Values) kit.Errors {
	shown := m.on(step)
	maps.DeleteFunc(shown, func(name, _ string) bool { return typed.Get(name) == "" })
	return shown
}

// blame puts an error of the change beside its field. One that has no field in
// the wizard goes to the top of its step, with its key.
func (v *visit) blame(problem *fault.Error) {
	key := problem.Field
	offered := func(set option.Set, prefix string) bool {
		name, ok := strings.CutPrefix(key, prefix)
		return ok && slices.ContainsFunc(set, func(f option.Field) bool { return f.Name == name && !f.Internal })
	}
	step, hasField := view.PlacementStep, slices.Contains(placementFields, key)
	switch {
	case key == view.NameField:
		step, hasField = view.NameStep, true
	case key == uploadsField && v.readsUploads():
		step, hasField, problem = view.SourceStep, true, fault.Field(key, "Add at least one file.")
	case strings.HasPrefix(key, view.ParserPrefix):
		step, hasField = view.SettingsStep, offered(parserOptions, view.ParserPrefix)
	case strings.HasPrefix(key, "out.column_options."):
		step, hasField, problem = view.SettingsStep, true, columnMistake(problem)
	case key == "in" || strings.HasPrefix(key, view.OptionPrefix):
		step, hasField = view.SourceStep, offered(v.connector.Source, view.OptionPrefix)
	}
	if !hasField {
		problem = fault.New(problem.Kind, "%w", problem)
	}
	v.mistakes.add(step, problem)
}
