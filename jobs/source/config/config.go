// Package config reads and writes load configs: the YAML or JSON that says
// what to read (in), how to change it (filters) and how to store it (out).
package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/jobs/load"
	"sluice/jobs/load/filter"
)

// Config is one load config.
type Config struct {
	In      In            `json:"in"`
	Filters []filter.Spec `json:"filters,omitempty"`
	Out     load.Output   `json:"out"`
	// Warnings name the documented keys that were given but have no effect.
	Warnings []string `json:"-"`

	// Environment is nil unless a command sent the config.
	Environment option.Environment `json:"-"`
	// lines are those of the text that was parsed.
	lines Lines
}

// In is the in block: the connector and its options.
type In struct {
	Type string
	// Authentication is the id or name of a saved authentication.
	Authentication string
	// Options are the source's and, with no Authentication, the credentials.
	Options option.Values
	Parser  format.Settings
	Selection
}

const (
	typeKey           = "type"
	authenticationKey = "td_authentication_id"
	parserKey         = "parser"
)

// MarshalJSON puts the options beside the block's own keys, as people write them.
func (in In) MarshalJSON() ([]byte, error) {
	out := bytes.NewBufferString("{")
	out.Write(member(typeKey, in.Type))
	if in.Authentication != "" {
		out.WriteByte(',')
		out.Write(member(authenticationKey, in.Authentication))
	}
	if len(in.Options) > 0 {
		options, _ := json.Marshal(in.Options) // strings always encode
		out.WriteByte(',')
		out.Write(options[1 : len(options)-1])
	}
	if selection, _ := json.Marshal(in.Selection); string(selection) != "{}" { // plain values
		out.WriteByte(',')
		out.Write(selection[1 : len(selection)-1])
	}
	parser, err := json.Marshal(in.Parser)
	if string(parser) != "{}" {
		fmt.Fprintf(out, `,%q:%s`, parserKey, parser)
	}
	return append(out.Bytes(), '}'), err
}

func member(key, value string) []byte {
	encoded, _ := json.Marshal(map[string]string{key: value}) // strings always encode
	return encoded[1 : len(encoded)-1]
}

// UnmarshalJSON reads what MarshalJSON wrote. What people write goes through Parse.
func (in *In) UnmarshalJSON(data []byte) error {
	var members map[string]json.RawMessage
	err := json.Unmarshal(data, &members)
	*in = In{Options: option.Values{}}
	err = errors.Join(err, json.Unmarshal(data, &in.Selection))
	for key, raw := range members {
		if key == tablesKey || key == excludeKey || key == overridesKey {
			continue
		}
		if key == parserKey {
			err = errors.Join(err, json.Unmarshal(raw, &in.Parser))
			continue
		}
		var value string
		err = errors.Join(err, json.Unmarshal(raw, &value))
		in.set(key, value)
	}
	return err
}

func (in *In) set(key, value string) {
	switch key {
	case typeKey:
		in.Type = value
	case authenticationKey:
		in.Authentication = value
	default:
		in.Options[key] = value
	}
}

// SkipsInvalid reports whether invalid rows are set aside rather than fail the load.
func (c Config) SkipsInvalid() bool {
	stop := c.Out.StopOnInvalidRecord
	if stop == nil {
		stop = c.In.Parser.StopOnInvalidRecord
	}
	return stop != nil && !*stop
}

// Check applies the rules that need no connector. Its errors name key paths.
func (c Config) Check() error {
	problems := []error{Under("in.parser", c.In.Parser.Check()), Under("in", c.In.check())}
	for i, spec := range c.Filters {
		problems = append(problems, Under(fmt.Sprintf("filters[%d]", i), spec.Check()))
	}
	return errors.Join(append(problems, Under("out", c.Out.Check()))...)
}

// Under puts a path in front of the field names in err.
func Under(path string, err error) error {
	for _, problem := range fault.All(err) {
		problem.Field = strings.TrimSuffix(path+"."+problem.Field, ".")
	}
	return err
}

// Locate adds to each field error the line of its key, if the config was parsed from text.
func (c Config) Locate(err error) error {
	for _, problem := range fault.All(err) {
		if line := c.lines[problem.Field]; line != 0 {
			problem.Position.Line = line
		}
	}
	return err
}

// With returns a copy in which one key, such as "out.force", has a value.
func (c Config) With(path, value string) (Config, error) {
	changed, err := Decode(c.JSON())
	if err != nil {
		return c, err
	}
	changed.Environment = c.Environment
	if path == "in.parser.skip_lines" {
		changed.In.Parser = changed.In.Parser.WithoutHeaderCount() // The two cannot stand together.
	}
	node := text(value)
	keys := strings.Split(path, ".")
	if field, name, ok := fault.SplitColumnKey(path); ok {
		keys = []string{"out", "column_options", field, name}
	}
	for _, key := range slices.Backward(keys) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text(key), node}}
	}
	err = newReader(&changed).readTop(node)
	return changed, err
}

// WithSettings returns a copy in which a remedy's settings are made.
func (c Config) WithSettings(settings []fault.Setting) (Config, error) {
	for _, setting := range settings {
		changed, err := c.With(setting.Key, setting.Value)
		if err != nil {
			return c, err
		}
		c = changed
	}
	return c, nil
}

// JSON is the form in which a config is stored.
func (c Config) JSON() json.RawMessage {
	data, _ := json.Marshal(c) // made of strings, numbers and lists of them
	return data
}

// Decode reads a stored config.
func Decode(data json.RawMessage) (Config, error) {
	var c Config
	err := json.Unmarshal(data, &c)
	return c, err
}

// YAML writes any JSON, such as a config or a cursor, as YAML in the same order.
func YAML(data json.RawMessage) (string, error) {
	node, err := jsonNode(data)
	if err != nil {
		return "", err
	}
	return encode(node)
}

func encode(node *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(node), encoder.Close())
	return out.String(), err
}
