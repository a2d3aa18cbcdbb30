// Package option declares settings as data. Forms, validation and reference
// pages are all made from one declaration.
package option

import (
	"regexp"
	"slices"
)

// Kind is the shape of an option's value. Every value is kept as text.
type Kind int

const (
	Text Kind = iota
	// Secret is encrypted when stored and never shown again.
	Secret
	Bool
	Int
	// Choice is one of Choices.
	Choice
	// List is comma-separated; with Choices, each item is one of them.
	List
	// Lines is a list with one item a line, for items that may hold commas.
	Lines
	// Time is an ISO 8601 date or time, in UTC unless it says otherwise.
	Time
	// TimeOrNow is a Time, or "now" for the start of each run.
	TimeOrNow
	// Duration is written as 90s, 15m, 24h or 7d.
	Duration
	// URL is an http or https address.
	URL
)

// Field declares one option.
type Field struct {
	Name  string
	Label string
	Kind  Kind
	Help  string
	// Example is shown in the empty field.
	Example string
	// Default applies when the option is left out.
	Default string
	// Preset is what a new form starts with, where that is not the default.
	Preset   string
	Required bool
	// Advanced options are folded away in forms.
	Advanced bool
	// Internal options are set by Sluice itself and appear in no form.
	Internal bool
	// Address marks an option that decides where credentials go or what on
	// this machine is read. Changing it means typing the secrets again.
	Address bool
	// Concealable marks an option that a workflow may fill from a secret, though it is none. See Run.Concealed.
	Concealable bool
	// Account marks a secret, or any other option but an Address, that decides whose records are read.
	Account bool
	// Window marks an option, other than a time, that says where the range of time to read starts or ends.
	Window bool
	// Tuning marks an option that changes how a source reads but not what, so
	// that changing it leaves the cursor valid.
	Tuning  bool
	Choices []Item
	// ShownWhen lists conditions that must all hold for the option to apply.
	// They name earlier fields. Fields may share a name if they never apply together.
	ShownWhen []Condition
	// Pattern must match a Text, or each item of a List; Rule says so in words.
	Pattern *regexp.Regexp
	Rule    string
	// Min and Max bound an Int; a zero Max means no bound.
	Min, Max int64
}

// NamesAccount reports whether an authentication reads other records once this option has changed.
func (f Field) NamesAccount() bool { return f.Account || f.Address && !f.Tuning }

// BoundsWindow reports whether the option says where the range of time to read starts or ends.
func (f Field) BoundsWindow() bool { return f.Window || f.Kind == Time || f.Kind == TimeOrNow }

// Item is one choice.
type Item struct {
	Value string
	// Label defaults to the value.
	Label string
	// Aliases are other spellings of the value.
	Aliases []string
}

// Items makes choices that are their own labels.
func Items(values ...string) []Item {
	items := make([]Item, len(values))
	for i, value := range values {
		items[i] = Item{Value: value}
	}
	return items
}

// Condition holds when another option has one of these values.
type Condition struct {
	Field string   `json:"field"`
	OneOf []string `json:"oneOf"`
}

// When makes a condition.
func When(field string, oneOf ...string) Condition { return Condition{Field: field, OneOf: oneOf} }

// Applies reports whether the field is shown, given the values so far.
func (f Field) Applies(values Values) bool {
	for _, condition := range f.ShownWhen {
		if !slices.Contains(condition.OneOf, values[condition.Field]) {
			return false
		}
	}
	return true
}
