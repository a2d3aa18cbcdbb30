package kit

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"sluice/connectors/option"
)

// Options is a set of options as a form shows it.
type Options struct {
	Set option.Set
	// Prefix goes before each option's name, to make its input's name.
	Prefix string
	Values option.Values
	// Errors is keyed by the inputs' names, prefix included.
	Errors Errors
	// Saved names the secrets that are stored already.
	Saved []string
	// Removable offers to remove the saved secrets that are optional, and
	// Removed names those that are ticked.
	Removable bool
	Removed   []string
}

// RemoveField is the name under which a form sends each secret to remove.
const RemoveField = "remove_secret"

// ReadOptions takes from a submitted form what OptionFields put there. Empty
// options, and so secrets that were left as saved, are absent.
func ReadOptions(set option.Set, prefix string, form url.Values) option.Values {
	values := option.Values{}
	for _, field := range set {
		// Of fields that share a name, the one that applies says how to read it.
		if resolved, _ := set.Resolve(values); field.Internal || !field.Applies(resolved) {
			continue
		}
		sent := form[prefix+field.Name]
		value := cmp.Or(sent...)
		if field.Kind == option.List {
			value = strings.Join(sent, ",")
		}
		if value != "" {
			values[field.Name] = strings.ReplaceAll(value, "\r\n", "\n")
		}
	}
	return values
}

// optionInput is an option made ready to draw.
type optionInput struct {
	Field
	declared   option.Field
	conditions []option.Condition
	saved      bool
}

// optionForm is the inputs of a set, and the values that decide which are shown.
type optionForm struct {
	basic, advanced []optionInput
	deciding        option.Values
}

func (o Options) form() optionForm {
	// Resolve returns what it could settle even when some values are bad.
	resolved, _ := o.Set.Resolve(o.Values)
	form := optionForm{deciding: option.Values{}}
	for name, value := range resolved {
		form.deciding[o.Prefix+name] = value
	}
	for i, declared := range o.Set {
		if declared.Internal {
			continue
		}
		input := o.input(declared, resolved)
		if slices.ContainsFunc(o.Set[:i], func(f option.Field) bool { return f.Name == declared.Name }) {
			input.ID = input.id() + "-" + strconv.Itoa(i)
		}
		if declared.Advanced {
			form.advanced = append(form.advanced, input)
		} else {
			form.basic = append(form.basic, input)
		}
	}
	return form
}

func (o Options) input(declared option.Field, resolved option.Values) optionInput {
	input := optionInput{declared: declared, saved: slices.Contains(o.Saved, declared.Name), Field: Field{
		Name: o.Prefix + declared.Name, Label: cmp.Or(declared.Label, declared.Name), Help: declared.Help,
		Value: declared.Preset, Required: declared.Required && declared.Default == "",
	}}
	if declared.Applies(resolved) {
		input.Value, input.Error = o.Values[declared.Name], o.Errors[input.Name]
	}
	if declared.Kind == option.Bool || len(declared.Choices) > 0 {
		if declared.Applies(resolved) {
			input.Value = cmp.Or(resolved[declared.Name], input.Value)
		}
		input.Value = cmp.Or(input.Value, declared.Default)
	} else {
		input.Placeholder = cmp.Or(declared.Default, declared.Example, kindExamples[declared.Kind])
		input.Attrs = templ.Attributes{"data-default": declared.Default}
	}
	for _, condition := range declared.ShownWhen {
		input.conditions = append(input.conditions, option.When(o.Prefix+condition.Field, condition.OneOf...))
	}
	return input
}

var kindExamples = map[option.Kind]string{
	option.Time:      "YYYY-MM-DD",
	option.TimeOrNow: "YYYY-MM-DD or now",
	option.Duration:  "15m, 24h or 7d",
	option.URL:       "https://",
	option.List:      "Separated by commas",
	option.Lines:     "One on each line",
}

func (input optionInput) component() templ.Component {
	switch kind := input.declared.Kind; {
	case kind == option.Secret:
		return Password(input.Field, input.saved)
	case kind == option.Bool:
		return Checkbox(input.Field)
	case kind == option.Lines:
		return TextArea(input.Field)
	case len(input.declared.Choices) == 0:
		return Input(input.Field)
	case kind == option.List:
		return Checkboxes(input.Field, input.declared.Choices)
	default:
		return Select(input.Field, input.choices())
	}
}

// choices lets an optional choice without a default be cleared again.
func (input optionInput) choices() []option.Item {
	if input.declared.Required || input.declared.Default != "" {
		return input.declared.Choices
	}
	return slices.Concat([]option.Item{{Label: "Not set"}}, input.declared.Choices)
}

func (form optionForm) advancedError() bool {
	return slices.ContainsFunc(form.advanced, func(input optionInput) bool { return input.Error != "" })
}
