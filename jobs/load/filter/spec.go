// Package filter reshapes batches between the parser and the convert step, as
// the filters list of a load config says.
package filter

import "sluice/db/record"

// Spec is one entry of a filters list. Type says which other keys apply.
type Spec struct {
	Type string `json:"type" yaml:"type"`

	ToColumn   *ToColumn   `json:"to_column,omitempty" yaml:"to_column,omitempty" filter:"add_time"`
	FromColumn *FromColumn `json:"from_column,omitempty" yaml:"from_column,omitempty" filter:"add_time"`
	FromValue  *FromValue  `json:"from_value,omitempty" yaml:"from_value,omitempty" filter:"add_time"`

	Columns *Columns `json:"columns,omitempty" yaml:"columns,omitempty" filter:"rename column hash"`
	Rules   []Rule   `json:"rules,omitempty" yaml:"rules,omitempty" filter:"rename"`

	Remove                 []string `json:"remove,omitempty" yaml:"remove,omitempty" filter:"remove_columns"`
	Keep                   []string `json:"keep,omitempty" yaml:"keep,omitempty" filter:"remove_columns"`
	AcceptUnmatchedColumns bool     `json:"accept_unmatched_columns,omitempty" yaml:"accept_unmatched_columns,omitempty" filter:"remove_columns hash"`

	AddColumns  []Column `json:"add_columns,omitempty" yaml:"add_columns,omitempty" filter:"column"`
	DropColumns []Column `json:"drop_columns,omitempty" yaml:"drop_columns,omitempty" filter:"column"`

	JSONColumnName          string         `json:"json_column_name,omitempty" yaml:"json_column_name,omitempty" filter:"expand_json"`
	Root                    string         `json:"root,omitempty" yaml:"root,omitempty" filter:"expand_json"`
	ExpandedColumns         []record.Field `json:"expanded_columns,omitempty" yaml:"expanded_columns,omitempty" filter:"expand_json"`
	KeepExpandingJSONColumn bool           `json:"keep_expanding_json_column,omitempty" yaml:"keep_expanding_json_column,omitempty" filter:"expand_json"`
	// StopOnInvalidRecord fails the load on a cell that is not JSON, even one that skips invalid rows.
	StopOnInvalidRecord bool   `json:"stop_on_invalid_record,omitempty" yaml:"stop_on_invalid_record,omitempty" filter:"expand_json"`
	DefaultTimezone     string `json:"default_timezone,omitempty" yaml:"default_timezone,omitempty" filter:"expand_json column"`

	// hashKey is the secret behind the hash filter, which no config holds.
	hashKey []byte
}

// ToColumn is the column that add_time makes.
type ToColumn struct {
	Name              string      `json:"name" yaml:"name"`
	Type              record.Type `json:"type,omitempty" yaml:"type,omitempty"`
	UnixTimestampUnit string      `json:"unix_timestamp_unit,omitempty" yaml:"unix_timestamp_unit,omitempty"`
}

// FromColumn is the column that add_time reads.
type FromColumn struct {
	Name              string `json:"name" yaml:"name"`
	TimestampFormat   string `json:"timestamp_format,omitempty" yaml:"timestamp_format,omitempty"`
	Timezone          string `json:"timezone,omitempty" yaml:"timezone,omitempty"`
	UnixTimestampUnit string `json:"unix_timestamp_unit,omitempty" yaml:"unix_timestamp_unit,omitempty"`
}

// FromValue is a time that add_time makes up.
type FromValue struct {
	Mode              string `json:"mode,omitempty" yaml:"mode,omitempty"`
	Value             string `json:"value,omitempty" yaml:"value,omitempty"`
	From              string `json:"from,omitempty" yaml:"from,omitempty"`
	To                string `json:"to,omitempty" yaml:"to,omitempty"`
	TimestampFormat   string `json:"timestamp_format,omitempty" yaml:"timestamp_format,omitempty"`
	Timezone          string `json:"timezone,omitempty" yaml:"timezone,omitempty"`
	UnixTimestampUnit string `json:"unix_timestamp_unit,omitempty" yaml:"unix_timestamp_unit,omitempty"`
}

// Rule is one step of the rename filter, applied to every name.
type Rule struct {
	Rule           string   `json:"rule" yaml:"rule"`
	PassTypes      []string `json:"pass_types,omitempty" yaml:"pass_types,omitempty"`
	PassCharacters string   `json:"pass_characters,omitempty" yaml:"pass_characters,omitempty"`
	Replace        *string  `json:"replace,omitempty" yaml:"replace,omitempty"`
	Prefix         string   `json:"prefix,omitempty" yaml:"prefix,omitempty"`
	MaxLength      int      `json:"max_length,omitempty" yaml:"max_length,omitempty"`
	Match          string   `json:"match,omitempty" yaml:"match,omitempty"`
	Delimiter      string   `json:"delimiter,omitempty" yaml:"delimiter,omitempty"`
	Digits         int      `json:"digits,omitempty" yaml:"digits,omitempty"`
	Offset         *int     `json:"offset,omitempty" yaml:"offset,omitempty"`
}

// Column is an entry in a list of the column filter.
type Column struct {
	Name string `json:"name" yaml:"name"`
	// Src is the field to copy.
	Src string `json:"src,omitempty" yaml:"src,omitempty"`
	// Default stands in for nulls.
	Default  *string     `json:"default,omitempty" yaml:"default,omitempty"`
	Type     record.Type `json:"type,omitempty" yaml:"type,omitempty"`
	Format   string      `json:"format,omitempty" yaml:"format,omitempty"`
	Timezone string      `json:"timezone,omitempty" yaml:"timezone,omitempty"`
}
