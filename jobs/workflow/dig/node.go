// Package dig reads workflows written in a subset of Digdag's language. It runs
// nothing, and reads only the files that it is handed.
package dig

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"sluice/db/fault"
)

const (
	// maxNodes stops aliases and includes that multiply a small text into a vast one.
	maxNodes   = 100_000
	maxNesting = 64
	includeTag = "!include"
)

// Place is a line of one of a project's files.
type Place struct {
	File string
	Line int
}

// Errorf reports a mistake at the place.
func (p Place) Errorf(format string, args ...any) error {
	return fault.New(fault.Invalid, format, args...).At(fault.Position{File: p.File, Line: p.Line})
}

// Kind is the shape of a node.
type Kind int

const (
	Null Kind = iota
	Scalar
	List
	Block
)

// Node is a YAML value with its includes spliced in. A scalar is the text that
// was written, so 07:00:00 and 0420 stay as they are.
type Node struct {
	Place
	// Key names a member of a block.
	Key  string
	Kind Kind
	Text string
	// Plain marks a scalar without quotes, which may be a number, true or false.
	Plain bool
	Items []*Node
}

// Member returns a block's member, or nil.
func (n *Node) Member(key string) *Node {
	if i := slices.IndexFunc(n.Items, func(item *Node) bool { return item.Key == key }); i >= 0 {
		return n.Items[i]
	}
	return nil
}

// Only refuses a node that is not a block of the given keys.
func (n *Node) Only(keys ...string) error {
	if n.Kind != Block {
		return n.Errorf("expected a block with the keys %s", strings.Join(keys, ", "))
	}
	for _, item := range n.Items {
		if !slices.Contains(keys, item.Key) {
			return item.Errorf("%s is not one of %s%s", item.Key, strings.Join(keys, ", "), fault.Suggest(item.Key, keys))
		}
	}
	return nil
}

// ReadYAML reads the file that a place names.
func ReadYAML(files Reader, from Place, name string) (*Node, error) {
	return (&yamlReader{files: files}).file(from, name, 0)
}

type yamlReader struct {
	files Reader
	nodes int
	// open is the chain of includes that led here; seen is every file that was included.
	open, seen []string
	// called is every file that a call> names.
	called []string
	// hidden holds the references that were taken out of the texts.
	hidden []string
}

// YAML would misread the braces, quotes and colons in a ${…}. So a number stands in
// for each, between two characters that Unicode keeps for a program's own use.
var hiddenReference = regexp.MustCompile("\ufdd0(\\d+)\ufdd1")

func (r *yamlReader) hide(text string) string {
	var safe strings.Builder
	for line := range strings.Lines(text) {
		for start, end := nextReference(line); end >= 0; start, end = nextReference(line) {
			before, reference := line[:start], line[start:end]
			line = line[end:]
			if strings.HasSuffix(before, "$") && strings.ContainsAny(reference, `'"`) {
				safe.WriteString(before + reference) // The quotes after a plain ${ are YAML's.
				continue
			}
			fmt.Fprintf(&safe, "%s\ufdd0%d\ufdd1", before, len(r.hidden))
			r.hidden = append(r.hidden, reference)
		}
		safe.WriteString(line)
	}
	return safe.String()
}

var (
	inDoubleQuotes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	inSingleQuotes = strings.NewReplacer(`''`, `'`)
)

// text returns a scalar with its references put back.
func (r *yamlReader) text(scalar *yaml.Node) string {
	return hiddenReference.ReplaceAllStringFunc(scalar.Value, func(mark string) string {
		i, err := strconv.Atoi(strings.Trim(mark, "\ufdd0\ufdd1"))
		switch {
		case err != nil || i >= len(r.hidden):
			return mark
		case scalar.Style == yaml.DoubleQuotedStyle:
			return inDoubleQuotes.Replace(r.hidden[i])
		case scalar.Style == yaml.SingleQuotedStyle:
			return inSingleQuotes.Replace(r.hidden[i])
		default:
			return r.hidden[i]
		}
	})
}

func (r *yamlReader) file(from Place, name string, depth int) (*Node, error) {
	text, err := ReadText(r.files, from, name)
	if err != nil {
		return nil, err
	}
	name = text.File
	if slices.Contains(r.open, name) {
		return nil, from.Errorf("%s includes itself, through %s", name, strings.Join(r.open, " and "))
	}
	r.open = append(r.open, name)
	defer func() { r.open = r.open[:len(r.open)-1] }()

	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(r.hide(text.Text)))
	if err = decoder.Decode(&document); errors.Is(err, io.EOF) {
		return &Node{Place: text.Place}, nil
	}
	if err == nil {
		err = decoder.Decode(&second)
	}
	switch {
	case err == nil:
		return nil, Place{name, second.Line}.Errorf("a file holds one YAML document; remove the ---")
	case !errors.Is(err, io.EOF):
		return nil, fault.New(fault.Invalid, "%s, %s; check its indentation and quotes", name, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return r.node(name, document.Content[0], depth)
}

func (r *yamlReader) node(file string, source *yaml.Node, depth int) (*Node, error) {
	node := &Node{Place: Place{file, source.Line}}
	if source.Kind == yaml.AliasNode {
		source = source.Alias
	}
	r.nodes++
	switch {
	case r.nodes > maxNodes:
		return nil, node.Errorf("with its includes and aliases, the file has more than %d values", maxNodes)
	case depth > maxNesting:
		return nil, node.Errorf("blocks and includes are nested more than %d deep", maxNesting)
	case !strings.HasPrefix(source.ShortTag(), "!!"):
		return nil, node.Errorf("%s is not supported here; to include a file, write !include : 'path', with a space before the colon", source.Tag)
	case source.Kind == yaml.MappingNode:
		node.Kind = Block
		return node, r.members(node, source, depth+1)
	case source.Kind == yaml.SequenceNode:
		node.Kind = List
		for _, value := range source.Content {
			item, err := r.node(file, value, depth+1)
			if err != nil {
				return nil, err
			}
			node.Items = append(node.Items, item)
		}
	case source.ShortTag() != "!!null":
		node.Kind, node.Text, node.Plain = Scalar, r.text(source), source.Style == 0
	}
	return node, nil
}

func (r *yamlReader) members(block *Node, source *yaml.Node, depth int) error {
	written := map[string]bool{}
	var members []*Node
	for pair := range slices.Chunk(source.Content, 2) {
		place, key := Place{block.File, pair[0].Line}, r.text(pair[0])
		if pair[0].Tag == includeTag {
			included, err := r.include(place, r.text(pair[1]), depth)
			if err != nil {
				return err
			}
			members = append(members, included...)
			continue
		}
		switch {
		case strings.HasPrefix(pair[0].Tag, includeTag):
			return place.Errorf("write !include : 'path', with a space before the colon")
		case strings.Contains(key, "${"):
			return place.Errorf("%s: variables fill values, not keys", key)
		case written[key]:
			return place.Errorf("%s is given twice", key)
		}
		member, err := r.node(block.File, pair[1], depth)
		if err != nil {
			return err
		}
		written[key], member.Key, member.Place = true, key, place
		members = append(members, member)
	}
	var err error
	block.Items, err = merge(members)
	return err
}

func (r *yamlReader) include(from Place, name string, depth int) ([]*Node, error) {
	if !path.IsAbs(name) {
		name = path.Join(path.Dir(from.File), name)
	}
	r.seen = append(r.seen, name)
	included, err := r.file(from, name, depth)
	if err != nil {
		return nil, err
	}
	if included.Kind != Block && included.Kind != Null {
		return nil, from.Errorf("%s must be a block of `key: value` lines to be included", name)
	}
	return included.Items, nil
}

// merge settles the keys that includes repeat: blocks join, and otherwise the later value wins.
func merge(members []*Node) (merged []*Node, err error) {
	byKey := map[string]*Node{}
	for _, member := range members {
		switch earlier := byKey[member.Key]; {
		case earlier == nil:
			byKey[member.Key], merged = member, append(merged, member)
		case strings.HasPrefix(member.Key, "+"):
			return nil, member.Errorf("task %s is already in %s, line %d", member.Key, earlier.File, earlier.Line)
		case earlier.Kind == Block && member.Kind == Block:
			if earlier.Items, err = merge(append(earlier.Items, member.Items...)); err != nil {
				return nil, err
			}
		default:
			*earlier = *member
		}
	}
	return merged, nil
}
