package config

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/storage/naming"
	"sluice/jobs/load"
)

// AllTables is the table of a source of many tables, and the pattern that matches them all.
const AllTables = "*"

const (
	tablesKey    = "tables"
	excludeKey   = "exclude"
	overridesKey = "overrides"
)

// Selection is the keys of the in block that make a source read many tables.
type Selection struct {
	// Tables and Exclude hold names, and patterns with * and ?.
	Tables    []string            `json:"tables,omitempty"`
	Exclude   []string            `json:"exclude,omitempty"`
	Overrides map[string]Override `json:"overrides,omitempty"`
}

// Override is how one table differs from the rest of its source.
type Override struct {
	// Table is its name in Sluice.
	Table    string   `json:"table,omitempty"`
	LeaveOut []string `json:"leave_out,omitempty"`
	Hash     []string `json:"hash,omitempty"`
	// In, Parser and Out are laid over what the connector and the source give the table.
	In     option.Values   `json:"in,omitempty"`
	Parser format.Settings `json:"parser,omitzero"`
	Out    load.Output     `json:"out,omitzero"`
}

var overrideKeys = []string{"table", "leave_out", "hash", "in", parserKey, "out"}

// ManyTables reports whether the config reads a list of tables.
func (c Config) ManyTables() bool { return len(c.In.Tables) > 0 }

// Into returns the config as it holds for a table's name. AllTables stands for
// every table unless the config lists some, and a list needs AllTables.
func (c Config) Into(table string) (Config, error) {
	if table == AllTables && !c.ManyTables() {
		c.In.Tables = []string{AllTables}
	}
	if table != AllTables && c.ManyTables() {
		return c, fault.Field("table", "must be %s, since the config lists tables, and each is loaded under its own name", AllTables)
	}
	return c, nil
}

func (s Selection) check() error {
	var problems []error
	if len(s.Tables) == 0 && len(s.Exclude)+len(s.Overrides) > 0 {
		problems = append(problems, fault.Field(tablesKey, "this is required with %s and %s; [%q] reads every table", excludeKey, overridesKey, AllTables))
	}
	if slices.Contains(s.Tables, "") {
		problems = append(problems, fault.Field(tablesKey, "has an empty name"))
	}
	tables := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Overrides)) {
		override, path := s.Overrides[name], overridesKey+"."+name
		problems = append(problems, Under(path+"."+parserKey, override.Parser.Check()), Under(path+".out", override.Out.Check()))
		if override.Table == "" {
			continue
		}
		if err := naming.Check("table", override.Table); err != nil {
			problems = append(problems, fault.Field(path+".table", "%w", err))
		}
		if other, taken := tables[override.Table]; taken {
			problems = append(problems, fault.Field(path+".table", "this is also the table of %s", other))
		}
		tables[override.Table] = name
	}
	return errors.Join(problems...)
}

func (r *reader) readOverrides(block *yaml.Node, path string) {
	overrides := map[string]Override{}
	r.eachMember(block, path, func(name string, value *yaml.Node, path string) {
		overrides[name] = r.readOverride(value, path)
	})
	r.config.In.Overrides = overrides
}

func (r *reader) readOverride(block *yaml.Node, path string) Override {
	var override Override
	r.eachMember(block, path, func(key string, value *yaml.Node, path string) {
		switch key {
		case "table":
			r.read(value, path, &override.Table)
		case "leave_out":
			r.read(value, path, &override.LeaveOut)
		case "hash":
			r.read(value, path, &override.Hash)
		case parserKey:
			r.read(value, path, &override.Parser)
		case "out":
			r.read(value, path, &override.Out)
		case "in":
			override.In = option.Values{}
			r.eachMember(value, path, func(name string, value *yaml.Node, path string) {
				override.In[name] = r.optionText(value, path)
			})
		default:
			r.fail(path, "this is not one of %v%s. A connector's option goes under `in:`", overrideKeys, fault.Suggest(key, overrideKeys))
		}
	})
	return override
}

// WithTableSettings is WithSettings for one table of many, whose override takes them.
func (c Config) WithTableSettings(name string, settings []fault.Setting) (Config, error) {
	if len(settings) == 0 {
		return c, nil
	}
	override := c.In.Overrides[name]
	own, err := Config{In: In{Options: override.In, Parser: override.Parser}, Out: override.Out}.WithSettings(settings)
	if err != nil {
		return c, err
	}
	override.In, override.Parser, override.Out = own.In.Options, own.In.Parser, own.Out
	c.In.Overrides = maps.Collect(maps.All(c.In.Overrides))
	c.In.Overrides[name] = override
	return c, nil
}

// Overlay returns a copy of base with the settings that over has.
func Overlay[T format.Settings | load.Output](base, over T) T {
	var laid T
	for _, layer := range []T{base, over} {
		// Both are made of plain values, and leave out what is not set.
		data, _ := json.Marshal(layer)
		_ = json.Unmarshal(data, &laid)
	}
	return laid
}

// CheckMany refuses, in a source of many tables, the keys that suit only one.
func (c Config) CheckMany() error {
	if !c.ManyTables() {
		return nil
	}
	var problems []error
	refuse := func(given bool, key string) {
		if given {
			problems = append(problems, fault.Field("out."+key, "differs from table to table; give it under in.overrides.TABLE.out, or remove it"))
		}
	}
	refuse(c.Out.Mode != "", "mode")
	refuse(c.Out.TimeColumn != "", "time_column")
	return errors.Join(problems...)
}
