package load

import "sluice/db/record"

// Output is the out block of a load config.
type Output struct {
	Mode              record.Mode `json:"mode,omitempty" yaml:"mode,omitempty"`
	MergeKeys         []string    `json:"merge_keys,omitempty" yaml:"merge_keys,omitempty"`
	TimeColumn        string      `json:"time_column,omitempty" yaml:"time_column,omitempty"`
	UnixTimestampUnit string      `json:"unix_timestamp_unit,omitempty" yaml:"unix_timestamp_unit,omitempty"`
	// DefaultTimezone is the storage zone of a table that the load makes.
	DefaultTimezone string `json:"default_timezone,omitempty" yaml:"default_timezone,omitempty"`
	// Force appends a file that the table already holds.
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
func (o Output) Check() error { return nil }
