package config

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sluice/connectors/option"
)

// Block is YAML as a person would write it: in a fixed order, and without what is empty.
type Block struct{ content []*yaml.Node }

// Add appends a key, unless its value is empty, false or zero. The value is a Block, or what encodes as JSON.
func (b *Block) Add(key string, value any) {
	node := nodeOf(value)
	empty := len(node.Content) == 0 && node.Value == ""
	zero := node.Tag == "" && slices.Contains([]string{"null", "false", "0"}, node.Value)
	if !empty && !zero {
		b.content = append(b.content, text(key), node)
	}
}

// Join appends the keys of another block.
func (b *Block) Join(other Block) { b.content = append(b.content, other.content...) }

func nodeOf(value any) *yaml.Node {
	switch value := value.(type) {
	case Block:
		return &yaml.Node{Kind: yaml.MappingNode, Content: value.content}
	default:
		data, _ := json.Marshal(value) // plain values
		node, _ := jsonNode(data)
		return node
	}
}

func (b Block) String() string {
	root := nodeOf(b)
	inlineLists(root)
	encoded, _ := encode(root) // Every node is text, a number or made of them.
	return encoded
}

// inlineLists puts each list of plain values on one line.
func inlineLists(node *yaml.Node) {
	if node.Kind == yaml.SequenceNode && !slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }) {
		node.Style = yaml.FlowStyle
	}
	for _, part := range node.Content {
		inlineLists(part)
	}
}

// WithoutDefaults returns options in their standard spelling, less those that could be left out.
// If any is wrong it returns them all, as they are.
func WithoutDefaults(set option.Set, values option.Values) option.Values {
	optional := slices.Clone(set)
	for i := range optional {
		optional[i].Required = false
	}
	resolved, err := optional.Resolve(values)
	if err != nil {
		return values
	}
	return set.Where(func(f option.Field) bool { return f.Applies(resolved) }).Chosen(resolved)
}

var wholeNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,14})$`)

// Options writes values in the order of their set, each as its kind.
func Options(set option.Set, values option.Values) Block {
	var b Block
	names := set.Names()
	_, unknown := set.Split(values)
	for _, name := range append(names, slices.Sorted(maps.Keys(unknown))...) {
		value, given := values[name]
		if !given {
			continue
		}
		kind := option.Text
		if at := slices.IndexFunc(set, func(f option.Field) bool { return f.Name == name }); at >= 0 {
			kind = set[at].Kind
		}
		b.content = append(b.content, text(name), optionNode(kind, value))
	}
	return b
}

func optionNode(kind option.Kind, value string) *yaml.Node {
	switch {
	case kind == option.Bool && (value == "true" || value == "false"), kind == option.Int && wholeNumber.MatchString(value):
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value}
	case kind == option.List && value != "":
		return nodeOf(strings.Split(value, ","))
	}
	return text(value)
}

// Tidy writes the config for people. own declares the options of its in block, and ofTable those of its overrides.
func (c Config) Tidy(own, ofTable option.Set) Block {
	var in, overrides, top Block
	in.Add(typeKey, c.In.Type)
	in.Add(authenticationKey, c.In.Authentication)
	in.Join(Options(own, c.In.Options))
	in.Add(tablesKey, c.In.Tables)
	in.Add(excludeKey, c.In.Exclude)
	for _, name := range slices.Sorted(maps.Keys(c.In.Overrides)) {
		overrides.Add(name, c.In.Overrides[name].tidy(ofTable))
	}
	in.Add(overridesKey, overrides)
	in.Add(parserKey, c.In.Parser)
	top.Add("in", in)
	top.Add("filters", c.Filters)
	top.Add("out", c.Out)
	return top
}

func (o Override) tidy(set option.Set) Block {
	var b Block
	b.Add("table", o.Table)
	b.Add("leave_out", o.LeaveOut)
	b.Add("hash", o.Hash)
	b.Add("in", Options(set, o.In))
	b.Add(parserKey, o.Parser)
	b.Add("out", o.Out)
	return b
}
