package config

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sluice/connectors/option"
	"sluice/db/fault"
)

// Lines has the line of each key path in a text.
type Lines map[string]int

// Of finds a field by its path, by the end of its path, or else by the block that lacks it.
func (l Lines) Of(field string) int {
	if line, found := l[field]; found || field == "" {
		return line
	}
	for _, path := range slices.Sorted(maps.Keys(l)) {
		if strings.HasSuffix(path, "."+field) {
			return l[path]
		}
	}
	return l.Of(field[:max(0, strings.LastIndexAny(field, ".["))])
}

// ParseInto fills a struct from any YAML, by the rules and with the messages of Parse.
func ParseInto(text []byte, target any) (Lines, error) {
	root, err := block(text)
	if err != nil {
		return nil, err
	}
	var c Config
	r := newReader(&c)
	r.read(root, "", target)
	return c.lines, c.Locate(errors.Join(r.problems...))
}

// ParseBeside reads a load config whose other keys fill a struct.
func ParseBeside(text []byte, target any) (Config, Lines, error) {
	root, err := block(text)
	if err != nil {
		return Config{}, nil, err
	}
	own, others := &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(root.Content, 2) {
		if slices.Contains(topKeys, pair[0].Value) {
			own.Content = append(own.Content, pair...)
		} else {
			others.Content = append(others.Content, pair...)
		}
	}
	c := Config{In: In{Options: option.Values{}}}
	r := newReader(&c)
	r.read(others, "", target)
	err = r.readTop(own)
	if err == nil && c.In.Type == "" && c.In.Authentication == "" {
		err = fault.Field("in.type", "this is required")
	}
	return c, c.lines, c.Locate(err)
}

func block(text []byte) (*yaml.Node, error) {
	if len(text) > MaxBytes {
		return nil, fault.New(fault.TooLarge, "the file may be at most 1 MiB")
	}
	root, err := document(text)
	if err != nil {
		return nil, fault.New(fault.Invalid, "this is not valid YAML: %s; check its indentation and quotes", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if root.Kind != yaml.MappingNode {
		return nil, fault.New(fault.Invalid, "the file must be a block of `key: value` lines")
	}
	return root, nil
}
