package load

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load/convert"
)

// Output is the out block of a load config.
type Output struct {
	Mode              record.Mode `json:"mode,omitempty" yaml:"mode,omitempty"`
	MergeKeys         []string    `json:"merge_keys,omitempty" yaml:"merge_keys,omitempty"`
	TimeColumn        string      `json:"time_column,omitempty" yaml:"time_column,omitempty"`
	UnixTimestampUnit string      `json:"unix_timestamp_unit,omitempty" yaml:"unix_timestamp_unit,omitempty"`
	// RepeatedKeys says what a merge does with a key that one file has in rows that differ.
	RepeatedKeys string `json:"repeated_keys,omitempty" yaml:"repeated_keys,omitempty"`
	// FollowDeletes is for the caller, who sets Request.Deletes by it. Unset, it is on only for a table of many.
	FollowDeletes *bool `json:"follow_deletes,omitempty" yaml:"follow_deletes,omitempty"`
	// DefaultTimezone is the storage zone of a table that the load makes.
	DefaultTimezone string `json:"default_timezone,omitempty" yaml:"default_timezone,omitempty"`
	// SkipHeldRows has an append leave out the rows that the table has, whichever load brought them.
	SkipHeldRows bool `json:"skip_held_rows,omitempty" yaml:"skip_held_rows,omitempty"`
	// SkipChangedFiles has an incremental append set aside the files whose new rows it cannot tell, in place of stopping.
	SkipChangedFiles bool `json:"skip_changed_files,omitempty" yaml:"skip_changed_files,omitempty"`
	// Force answers yes to the verdict's questions, such as whether to append a file that the table already holds.
	Force bool `json:"force,omitempty" yaml:"force,omitempty"`
	// StopOnInvalidRecord is for the caller, who sets Request.SkipInvalid by it.
	StopOnInvalidRecord *bool `json:"stop_on_invalid_record,omitempty" yaml:"stop_on_invalid_record,omitempty"`
	// DateOrder and NumberFormat settle the columns that no value settles.
	DateOrder    string `json:"date_order,omitempty" yaml:"date_order,omitempty"`
	NumberFormat string `json:"number_format,omitempty" yaml:"number_format,omitempty"`
	// ColumnOptions is keyed by a field's name after the filters, exact or normalised.
	ColumnOptions map[string]ColumnOption `json:"column_options,omitempty" yaml:"column_options,omitempty"`

	_ struct{} `unused:"type,apikey,endpoint,database,table,use_ssl,auto_create_table,tmpdir,upload_concurrency,file_split_size,default_timestamp_format,default_timestamp_type_convert_to,default_boolean_type_convert_to"`
}

// ColumnOption is what a person chose for one field.
type ColumnOption struct {
	// Name renames the field's column.
	Name   string      `json:"name,omitempty" yaml:"name,omitempty"`
	Drop   bool        `json:"drop,omitempty" yaml:"drop,omitempty"`
	Type   record.Type `json:"type,omitempty" yaml:"type,omitempty"`
	Format string      `json:"format,omitempty" yaml:"format,omitempty"`
	// Timezone is the zone of times that carry none.
	Timezone string `json:"timezone,omitempty" yaml:"timezone,omitempty"`

	_ struct{} `unused:"value_type"`
}

// Check reports what is wrong with the block, as fault.Field errors.
func (o Output) Check() error {
	var problems []error
	check := func(key string, err error) {
		if err != nil {
			problems = append(problems, fault.Field(key, "%w", err))
		}
	}
	check("mode", oneOf(o.Mode, record.Modes))
	check("repeated_keys", oneOf(o.RepeatedKeys, []string{StopOnRepeats, LastOfRepeats}))
	check("date_order", oneOf(o.DateOrder, convert.DateOrders))
	check("number_format", oneOf(o.NumberFormat, convert.NumberFormats))
	check("unix_timestamp_unit", convert.Unit(o.UnixTimestampUnit).Check())
	_, err := record.Zone(o.DefaultTimezone)
	check("default_timezone", err)
	switch merging := o.Mode == record.Merge; {
	case merging && (len(o.MergeKeys) == 0 || slices.Contains(o.MergeKeys, "")):
		check("merge_keys", errors.New("name the columns that identify a row, for mode merge"))
	case !merging && len(o.MergeKeys) > 0:
		check("merge_keys", errors.New("only mode merge uses keys; set that mode, or remove them"))
	}
	if o.FollowsDeletes() && o.Mode != "" && o.Mode != record.Merge {
		check("follow_deletes", errors.New("only mode merge follows deletions; set that mode, or remove this"))
	}
	for _, name := range slices.Sorted(maps.Keys(o.ColumnOptions)) {
		key, err := convert.CheckField(o.ColumnOptions[name].apply(record.Field{}))
		check("column_options."+name+"."+key, err)
	}
	return errors.Join(problems...)
}

func oneOf[T ~string](value T, known []T) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("%q is not one of %q", value, known)
}

// FollowsDeletes reports whether a merge deletes the rows that its source no longer has.
func (o Output) FollowsDeletes() bool { return o.FollowDeletes != nil && *o.FollowDeletes }

func (o Output) mode() record.Mode { return cmp.Or(o.Mode, record.Append) }

// apply overrules what the input declares of a field.
func (o ColumnOption) apply(field record.Field) record.Field {
	if o.Type != record.Untyped && o.Type != field.Type {
		field.Type, field.Format = o.Type, ""
	}
	field.Format, field.Timezone = cmp.Or(o.Format, field.Format), cmp.Or(o.Timezone, field.Timezone)
	return field
}
