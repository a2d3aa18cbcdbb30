// Package convert reads source cells as typed values, and guesses a column's
// type where nobody has fixed it. A guess never changes a value: what a type
// cannot hold exactly does not fit it.
package convert

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/db/record"
)

// Rule is what is known of a column before its values are seen.
type Rule struct {
	// Field is the key of the column's field in the column options, for remedies.
	Field string
	// Type is Untyped for a column whose type is guessed.
	Type record.Type
	// Widens lets a long become a double.
	Widens bool
	// Format is the one that was chosen for this column.
	Format string
	// Kept is the format that earlier loads settled.
	Kept string
	// Unit is the currency or percent sign that earlier loads met.
	Unit string
	// TrueNulls keeps a null marker as text.
	TrueNulls bool
	// Export says that the file is the table's own export.
	Export bool
	// Key keeps the column from being guessed to be a double, or widened to one.
	Key bool
	// Unsure keeps 1.234 from being taken for a decimal without other evidence.
	Unsure bool
	// DateOrder and NumberFormat decide where no value does, and overrule Kept.
	DateOrder, NumberFormat string
	// Storage is the zone that timestamps are written in. Zone is that of times
	// that carry none; nil means Storage.
	Storage, Zone *time.Location
}

// types is a set of the types that text can be read as. Their order is the
// order of preference.
type types uint8

const (
	isBoolean types = 1 << iota
	isLong
	isDouble
	isDate
	isTimestamp
	isJSON

	numbers = isLong | isDouble
	times   = isDate | isTimestamp
	anyType = isBoolean | numbers | times | isJSON
)

var typeOrder = []record.Type{record.Boolean, record.Long, record.Double, record.Date, record.Timestamp, record.JSON}

func typeSet(t record.Type) types {
	if i := slices.Index(typeOrder, t); i >= 0 {
		return 1 << i
	}
	return 0
}

// family adds the types that are spelled in the same way.
func (t types) family() types {
	switch {
	case t&numbers != 0:
		return numbers
	case t&times != 0:
		return times
	}
	return t
}

// formats returns the two ways in which a family is spelled. An index into
// them is called a side.
func (t types) formats() []string {
	switch t.family() {
	case numbers:
		return NumberFormats
	case times:
		return DateOrders
	}
	return nil
}

var (
	NumberFormats = []string{record.DecimalPoint, record.DecimalComma}
	DateOrders    = []string{record.DayFirst, record.MonthFirst}
)

func isPattern(format string) bool { return strings.Contains(format, "%") || format == DayCount }

// preference returns the rule's default format for a family.
func (r Rule) preference(t types) string {
	if t&numbers != 0 {
		return r.NumberFormat
	}
	return r.DateOrder
}

// resolved folds Kept into Format, and gives a pattern its type.
func (r Rule) resolved() Rule {
	if r.Format == "" && r.preference(typeSet(r.Type)) == "" {
		r.Format = r.Kept
	}
	if r.Type == record.Untyped && isPattern(r.Format) {
		r.Type = record.Timestamp
	}
	return r
}

// readings returns the types that the rule allows on each side.
func (r Rule) readings() [2]types {
	allowed := typeSet(r.Type)
	switch {
	case r.Type == record.Untyped:
		allowed = anyType
	case r.Type == record.Long && r.Widens:
		allowed = numbers
	}
	if r.Key && r.Type != record.Double {
		allowed &^= isDouble
	}
	readings := [2]types{allowed, allowed}
	for _, family := range []types{numbers, times} {
		if side := slices.Index(family.formats(), r.Format); side >= 0 {
			readings[1-side] &^= family
		}
	}
	return readings
}

// CheckField reports a type, format or zone that a field cannot have, and the
// key at fault.
func CheckField(field record.Field) (key string, err error) {
	if field.Type != record.Untyped && !slices.Contains(record.Types, field.Type) {
		return "type", fmt.Errorf("%q is not one of %v", field.Type, record.Types)
	}
	if _, err := record.Zone(field.Timezone); err != nil {
		return "timezone", err
	}
	may := Rule{Type: field.Type}.readings()[0]
	switch {
	case field.Format == "",
		may&numbers != 0 && slices.Contains(NumberFormats, field.Format),
		may&times != 0 && (slices.Contains(DateOrders, field.Format) || isPattern(field.Format)):
		return "", nil
	}
	return "format", fmt.Errorf("%q does not suit the type: numbers take %q or %q, and times %s, %s, %s or a pattern such as %%Y-%%m-%%d",
		field.Format, record.DecimalPoint, record.DecimalComma, record.DayFirst, record.MonthFirst, DayCount)
}
