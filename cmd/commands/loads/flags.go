package loads

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/source/config"
)

// loadFlag is a flag of sluice load, and the key of a load config that it sets.
type loadFlag struct {
	name, key, usage string
	// sets is the value that a flag without one stands for.
	sets string
}

const columnTypeFlag, columnNameFlag = "column-type", "column-name"

var loadFlags = slices.Concat([]loadFlag{
	{name: "mode", key: "out.mode", usage: "append, replace, replace_on_new_data, truncate or merge (default: append, but ask before adding a later export)"},
	{name: "merge-keys", key: "out.merge_keys", usage: "columns that identify a row, as a,b; it implies --mode merge"},
	{name: "repeated-keys", key: "out.repeated_keys", usage: "stop (default) or last, for a key that one file has in rows that differ"},
	{name: "time-column", key: "out.time_column", usage: "long or timestamp column that fills the table's time"},
	{name: "unix-timestamp-unit", key: "out.unix_timestamp_unit", usage: "sec, milli, micro or nano, for a time column of numbers (default: by size)"},
	{name: "timezone", key: "out.default_timezone", usage: "IANA zone in which a new table stores timestamps (default UTC)"},
	{name: "input-timezone", key: "in.parser.default_timezone", usage: "IANA zone of the input's times that name none (default: the table's)"},
	{name: "skip-invalid", key: "out.stop_on_invalid_record", sets: "false", usage: "set invalid rows aside and load the rest"},
	{name: "skip-held-rows", key: "out.skip_held_rows", sets: "true", usage: "append only the rows that the table lacks, for exports that overlap; it implies --mode append"},
	{name: "force", key: "out.force", sets: "true", usage: "load what Sluice would ask about, such as a file that the table already holds"},
	{name: "date-order", key: "out.date_order", usage: "dmy or mdy, for dates that could be either"},
	{name: "number-format", key: "out.number_format", usage: "1,234.5 or 1.234,5, for numbers that could be either"},
	{name: "format", key: "in.parser.type", usage: "csv, tsv, json, jsonl, msgpack, xlsx or parquet (default: guessed)"},
	{name: "charset", key: "in.parser.charset", usage: "encoding of a text file, such as Windows-1252 (default UTF-8)"},
}, parserFlags("type", "charset", "default_timezone", "stop_on_invalid_record"))

// parserFlags makes a flag of each of the parser's settings.
func parserFlags(except ...string) (flags []loadFlag) {
	for _, field := range format.Options {
		if slices.Contains(except, field.Name) {
			continue
		}
		flag := loadFlag{name: strings.ReplaceAll(field.Name, "_", "-"), key: "in.parser." + field.Name}
		flag.usage = strings.ToLower(field.Label) + ": " + strings.ToLower(field.Help[:1]) + strings.TrimSuffix(field.Help[1:], ".")
		var values []string
		for _, choice := range field.Choices {
			values = append(values, choice.Value)
		}
		if len(values) > 0 {
			flag.usage += " (" + strings.Join(values, " or ") + ")"
		}
		if field.Kind == option.Bool {
			flag.sets = "true"
		}
		flags = append(flags, flag)
	}
	return flags
}

func addLoadFlags(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	cmd.Flags().StringArray(columnTypeFlag, nil, "one column's type, as `NAME:TYPE` or NAME:TYPE:FORMAT; can be repeated")
	cmd.Flags().StringArray(columnNameFlag, nil, "the column that takes a field, as `FIELD=COLUMN`; can be repeated")
	for _, flag := range loadFlags {
		if flag.sets == "" {
			cmd.Flags().String(flag.name, "", flag.usage)
		} else {
			cmd.Flags().Bool(flag.name, false, flag.usage)
		}
	}
}

func configFromFlags(cmd *cobra.Command) (c config.Config, err error) {
	for _, flag := range loadFlags {
		value := cmd.Flags().Lookup(flag.name).Value.String()
		if !cmd.Flags().Changed(flag.name) || (flag.sets != "" && value == "false") {
			continue
		}
		if c, err = c.With(flag.key, cmp.Or(flag.sets, value)); err != nil {
			return c, err
		}
	}
	if c.Out.Mode == "" && len(c.Out.MergeKeys) > 0 {
		c.Out.Mode = record.Merge
	}
	if c.Out.SkipHeldRows {
		if c.Out.Mode = cmp.Or(c.Out.Mode, record.Append); c.Out.Mode != record.Append {
			return c, fmt.Errorf("--skip-held-rows is for an append, and the mode is %s; leave one of them out", c.Out.Mode)
		}
	}
	types, err := cmd.Flags().GetStringArray(columnTypeFlag)
	if err == nil {
		c.Out.ColumnOptions, err = columnTypes(types)
	}
	if err == nil {
		err = nameColumns(cmd, c.Out.ColumnOptions)
	}
	return c, errors.Join(err, c.Check())
}

// nameColumns reads FIELD=COLUMN, in which a field may hold equals signs.
func nameColumns(cmd *cobra.Command, options map[string]load.ColumnOption) error {
	values, err := cmd.Flags().GetStringArray(columnNameFlag)
	for _, value := range values {
		at := strings.LastIndex(value, "=")
		if at < 1 || at == len(value)-1 {
			return fmt.Errorf("--%s: %q is not FIELD=COLUMN", columnNameFlag, value)
		}
		field, column := value[:at], value[at+1:]
		option := options[field]
		// A type may be given under either name.
		if byColumn := options[column]; option.Type == "" && byColumn.Name == "" {
			option = byColumn
			delete(options, column)
		}
		option.Name = column
		options[field] = option
	}
	return err
}

// columnTypes reads NAME:TYPE:FORMAT, in which a name and a format may hold colons.
func columnTypes(values []string) (map[string]load.ColumnOption, error) {
	options := map[string]load.ColumnOption{}
	for _, value := range values {
		parts := strings.Split(value, ":")
		at := 1 + slices.IndexFunc(parts[1:], func(part string) bool { return slices.Contains(record.Types, record.Type(part)) })
		if at == 0 {
			return nil, fmt.Errorf("--%s: %q is not NAME:TYPE, with one of the types %v", columnTypeFlag, value, record.Types)
		}
		options[strings.Join(parts[:at], ":")] = load.ColumnOption{Type: record.Type(parts[at]), Format: strings.Join(parts[at+1:], ":")}
	}
	return options, nil
}

// terms words settings and remedies as the flags of sluice load.
func terms() cli.Terms {
	t := cli.Terms{NameFlag: columnNameFlag, ColumnFlag: func(field, columnType, format string) string {
		return "--" + columnTypeFlag + " " + cli.ShellWord(strings.TrimSuffix(field+":"+columnType+":"+format, ":"))
	}}
	for _, flag := range loadFlags {
		t.Flags = append(t.Flags, cli.SettingFlag{Name: flag.name, Key: flag.key, Sets: flag.sets})
	}
	return t
}
