package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sluice/connectors/option"
	"sluice/db/fault"
)

// MaxBytes bounds the text of a config.
const MaxBytes = 1 << 20

// ContentKey holds the text of an option that Treasure Data writes as a file: {content: TEXT}.
const ContentKey = "content"

var topKeys = []string{"in", "filters", "out", "exec"}

// Parse reads a config that a person wrote, in YAML or JSON. It reports every
// unknown key, with its line.
func Parse(text []byte) (Config, error) {
	if len(text) > MaxBytes {
		return Config{}, fault.New(fault.TooLarge, "a load config may be at most 1 MiB; is this the data file?")
	}
	root, err := document(text)
	if err != nil {
		return Config{}, fault.New(fault.Invalid, "the load config is not valid YAML: %s; check its indentation and quotes",
			strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if root.Kind != yaml.MappingNode {
		return Config{}, fault.New(fault.Invalid, "a load config starts with `in:`, with `type:` and the connector's options indented below it")
	}
	if wrapped := child(root, "config"); wrapped != nil && len(root.Content) == 2 && wrapped.Kind == yaml.MappingNode {
		root = wrapped
	}
	c := Config{In: In{Options: option.Values{}}}
	err = newReader(&c).readTop(withIn(root))
	if err == nil && c.In.Type == "" && c.In.Authentication == "" {
		err = fault.Field("in.type", "this is required")
	}
	return c, c.Locate(err)
}

func document(text []byte) (*yaml.Node, error) {
	// YAML parsers refuse some JSON, such as the escapes of emoji.
	if json.Valid(text) {
		return jsonNode(text)
	}
	var doc yaml.Node
	if err := yaml.NewDecoder(bytes.NewReader(text)).Decode(&doc); err != nil {
		if errors.Is(err, io.EOF) {
			return &doc, nil
		}
		return nil, err
	}
	return doc.Content[0], nil
}

// withIn takes a file without `in` to be that block itself.
func withIn(root *yaml.Node) *yaml.Node {
	if child(root, "in") != nil {
		return root
	}
	in := &yaml.Node{Kind: yaml.MappingNode}
	top := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("in"), in}}
	for pair := range slices.Chunk(root.Content, 2) {
		if slices.Contains(topKeys, pair[0].Value) {
			top.Content = append(top.Content, pair...)
		} else {
			in.Content = append(in.Content, pair...)
		}
	}
	return top
}

func (r *reader) readTop(root *yaml.Node) error {
	// A block with nothing in it, followed by strange keys, has lost its indentation.
	emptyBlock := ""
	r.eachMember(root, "", func(key string, value *yaml.Node, path string) {
		switch key {
		case "in":
			r.readIn(value)
		case "filters":
			r.read(value, path, &r.config.Filters)
		case "out":
			r.read(value, path, &r.config.Out)
		case "exec":
			if len(value.Content) > 0 {
				r.warn(path)
			}
		default:
			if emptyBlock != "" {
				r.fail(path, "has lost its indentation; indent it by two spaces under `%s:`", emptyBlock)
			} else {
				r.fail(path, "this is not one of %s%s; if it belongs to a block, indent it", strings.Join(topKeys, ", "), fault.Suggest(key, topKeys))
			}
			return
		}
		emptyBlock = ""
		if isNull(value) {
			emptyBlock = key
		}
	})
	return errors.Join(r.problems...)
}

func (r *reader) readIn(block *yaml.Node) {
	r.eachMember(block, "in", func(key string, value *yaml.Node, path string) {
		switch key {
		case parserKey:
			r.read(value, path, &r.config.In.Parser)
		case tablesKey:
			r.read(value, path, &r.config.In.Tables)
		case excludeKey:
			r.read(value, path, &r.config.In.Exclude)
		case overridesKey:
			r.readOverrides(value, path)
		case "decoders":
			r.warn(path)
		default:
			r.config.In.set(key, r.optionText(value, path))
		}
	})
}

// optionText returns an option as it was written, so that 0420 keeps its zero.
func (r *reader) optionText(value *yaml.Node, path string) string {
	switch {
	case isNull(value):
		return ""
	case value.Kind == yaml.ScalarNode:
		return value.Value
	case value.Kind == yaml.SequenceNode:
		var items []string
		r.read(value, path, &items)
		return strings.Join(items, ",")
	case len(value.Content) == 2 && value.Content[0].Value == ContentKey && value.Content[1].Kind == yaml.ScalarNode:
		return value.Content[1].Value
	case len(value.Content) == 2 && value.Style == yaml.FlowStyle && isNull(value.Content[1]):
		// YAML reads a placeholder, {your_key}, as a block.
		return "{" + value.Content[0].Value + "}"
	}
	r.fail(path, "must be one value, not a block; check the indentation of the lines below it")
	return ""
}

// read fills a struct or a list from a node, if the node fits it.
func (r *reader) read(node *yaml.Node, path string, target any) {
	before := len(r.problems)
	fitted := r.fit(node, reflect.TypeOf(target).Elem(), path)
	if len(r.problems) > before {
		return
	}
	if err := fitted.Decode(target); err != nil {
		r.fail(path, "%s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")), " "))
	}
}

func (r *reader) warn(path string) { r.config.Ignore(path) }

// Ignore notes that a key was given but has no effect.
func (c *Config) Ignore(path string) {
	c.Warnings = append(c.Warnings, fmt.Sprintf("%s has no effect in Sluice and is ignored", path))
}
