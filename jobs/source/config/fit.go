package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"sluice/connectors/option"
	"sluice/db/fault"
)

// maxNodes stops aliases that multiply a small text into a vast config.
const maxNodes = 200_000

// reader holds YAML against Go types. The YAML library can refuse unknown keys
// too, but without their paths, a suggestion, or the rest of the mistakes.
type reader struct {
	config   *Config
	problems []error
	nodes    int
}

func newReader(config *Config) *reader {
	config.lines = Lines{}
	return &reader{config: config}
}

func (r *reader) fail(path, format string, args ...any) {
	const mostShown = 20
	if len(r.problems) < mostShown {
		r.problems = append(r.problems, fault.Field(path, format, args...))
	}
}

// eachMember visits the keys of a block, and notes their lines.
func (r *reader) eachMember(block *yaml.Node, path string, visit func(key string, value *yaml.Node, path string)) {
	if block.Kind != yaml.MappingNode {
		if !isNull(block) {
			r.fail(path, "must be a block of `key: value` lines")
		}
		return
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(block.Content, 2) {
		key := pair[0].Value
		keyPath := strings.TrimPrefix(path+"."+key, ".")
		r.config.lines[keyPath] = pair[0].Line
		if seen[key] {
			r.fail(keyPath, "this is given twice")
		}
		seen[key] = true
		visit(key, resolved(pair[1]), keyPath)
	}
}

// fit returns a copy of node that decodes into t as people mean it: text stays
// as written, and a quoted "true" is true.
func (r *reader) fit(node *yaml.Node, t reflect.Type, path string) *yaml.Node {
	r.nodes++
	if r.nodes > maxNodes {
		r.fail(path, "the config has more than %d values", maxNodes)
		return node
	}
	switch {
	case isNull(node) && t == reflect.TypeFor[*string]():
		return text("") // `quote: null` turns quoting off; leaving it out guesses
	case isNull(node):
		return node
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
		t = alternative(t, node)
	}
	if t == reflect.TypeFor[option.Values]() {
		return r.fitOptions(node, path)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return r.fit(node, t.Elem(), path)
	case reflect.Struct, reflect.Map:
		return r.fitBlock(node, t, path)
	case reflect.Slice:
		return r.fitList(node, t.Elem(), path)
	default:
		return r.fitScalar(node, t.Kind(), path)
	}
}

// alternative picks the list or the map of a type that reads itself as either.
func alternative(either reflect.Type, node *yaml.Node) reflect.Type {
	for field := range either.Fields() {
		if (field.Type.Kind() == reflect.Slice) == (node.Kind == yaml.SequenceNode) {
			return field.Type
		}
	}
	return either
}

func (r *reader) fitOptions(node *yaml.Node, path string) *yaml.Node {
	block := &yaml.Node{Kind: yaml.MappingNode}
	r.eachMember(node, path, func(name string, value *yaml.Node, path string) {
		block.Content = append(block.Content, text(name), text(r.optionText(value, path)))
	})
	return block
}

func (r *reader) fitBlock(node *yaml.Node, t reflect.Type, path string) *yaml.Node {
	block := &yaml.Node{Kind: yaml.MappingNode}
	r.eachMember(node, path, func(key string, value *yaml.Node, path string) {
		if member := r.memberType(t, key, path); member != nil {
			block.Content = append(block.Content, text(key), r.fit(value, member, path))
		}
	})
	return block
}

// memberType returns the type that a key fills, or nil if it fills none. A
// struct lists the keys that it accepts without using in an `unused` tag.
func (r *reader) memberType(t reflect.Type, key, path string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	members := map[string]reflect.Type{}
	for field := range t.Fields() {
		if slices.Contains(strings.Split(field.Tag.Get("unused"), ","), key) && key != "" {
			r.warn(path)
			return nil
		}
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			members[name] = field.Type
		}
	}
	if members[key] == nil {
		r.fail(path, "this is not a known key%s", fault.Suggest(key, slices.Sorted(maps.Keys(members))))
	}
	return members[key]
}

func (r *reader) fitList(node *yaml.Node, item reflect.Type, path string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	switch {
	case node.Kind == yaml.SequenceNode:
		for i, value := range node.Content {
			if r.nodes > maxNodes {
				break
			}
			itemPath := fmt.Sprintf("%s[%d]", path, i)
			r.config.lines[itemPath] = value.Line
			list.Content = append(list.Content, r.fit(resolved(value), item, itemPath))
		}
	case node.Kind == yaml.ScalarNode && item.Kind() == reflect.String:
		for value := range strings.SplitSeq(node.Value, ",") {
			list.Content = append(list.Content, text(strings.TrimSpace(value)))
		}
	default:
		r.fail(path, "must be a list, with `- ` before each item")
	}
	return list
}

func (r *reader) fitScalar(node *yaml.Node, kind reflect.Kind, path string) *yaml.Node {
	if node.Kind != yaml.ScalarNode {
		r.fail(path, "must be one value, not a list or a block")
		return node
	}
	switch kind {
	case reflect.String:
		return text(node.Value)
	case reflect.Bool:
		var value bool
		plain := &yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}
		if plain.Decode(&value) != nil {
			r.fail(path, "must be true or false, not %q", node.Value)
		}
		return plain
	default:
		n, err := strconv.ParseInt(node.Value, 10, 64)
		if err != nil {
			r.fail(path, "must be a whole number, not %q", node.Value)
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatInt(n, 10)}
	}
}
