package dig

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"sluice/db/fault"
)

// nextReference finds the next ${…}, whose braces may nest. start is -1 if there is none, and end if it is never closed.
func nextReference(text string) (start, end int) {
	start = strings.Index(text, "${")
	if start < 0 {
		return -1, -1
	}
	depth := 0
	for i := start; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return start, i + 1
			}
		}
	}
	return start, -1
}

// Expand fills in a scalar's variables. What they hold is never expanded again.
func (s Scope) Expand(node *Node) (Value, error) {
	if node.Kind == List || node.Kind == Block {
		return Value{}, node.Errorf("%s must be one value, not a list or a block", node.Key)
	}
	value, err := s.Tree(node)
	value.Pending = value.HoldsPending()
	return value, err
}

// Tree is Expand for a node that may be a list or a block.
func (s Scope) Tree(node *Node) (Value, error) { return s.tree(node, maxFileBytes) }

func (s Scope) tree(node *Node, limit int) (Value, error) {
	switch node.Kind {
	case Null:
		return null, nil
	case Scalar:
		return s.fill(node, limit)
	}
	items, size := make([]Value, len(node.Items)), 0
	for i, item := range node.Items {
		value, err := s.tree(item, limit)
		if err != nil {
			return Value{}, err
		}
		value.key = item.Key
		items[i] = value
		size += value.size
		if size > limit {
			return Value{}, tooLong(node.Place, limit)
		}
	}
	if node.Kind == List {
		return collection(listShape, items), nil
	}
	return collection(objectShape, items), nil
}

func tooLong(place Place, limit int) error {
	return place.Errorf("with its variables, the text is longer than %d KiB", limit>>10)
}

func (s Scope) fill(node *Node, limit int) (Value, error) {
	if node.Plain && !strings.Contains(node.Text, "${") {
		return typed(fromFile, node.Text), nil
	}
	var value Value
	place, rest := node.Place, node.Text
	for {
		before, after, found := strings.Cut(rest, "${")
		if !found {
			value.add(written(rest))
			return value, nil
		}
		value.add(written(before))
		place.Line += strings.Count(before, "\n")
		if strings.HasSuffix(before, "$") { // $${ is a plain ${.
			value.add(written("{"))
			rest = after
			continue
		}
		start, end := nextReference(rest)
		if end < 0 {
			return Value{}, place.Errorf("a ${ is never closed; write $${ for those two characters themselves")
		}
		source := rest[start+2 : end-1]
		filling, err := s.reference(place, strings.TrimSpace(source))
		if err != nil {
			return Value{}, err
		}
		if value.size+filling.size > limit {
			return Value{}, tooLong(place, limit)
		}
		if start == 0 && end == len(node.Text) {
			return filling, nil // Alone, it keeps its type.
		}
		value.add(filling)
		place.Line += strings.Count(source, "\n")
		rest = rest[end:]
	}
}

// reference returns the value of one ${…}.
func (s Scope) reference(place Place, source string) (Value, error) {
	if key, isSecret := strings.CutPrefix(source, "secret:"); isSecret {
		if err := CheckSecretName(key); err != nil {
			return Value{}, place.Errorf("the secret's %w", err)
		}
		return textFrom(fromSecret, key), nil
	}
	value, err := s.calculate(source)
	if err == nil {
		err = mustBeDefined(value)
	}
	undefined, isUndefined := errors.AsType[undefinedError](err)
	switch {
	case err == nil:
		return value, nil
	case s.unreached:
		return unknown, nil
	case isUndefined:
		return s.undefined(place, undefined.name)
	default:
		return Value{}, place.Errorf("${%.200s}: %w", source, err)
	}
}

// leftByTasks says which task gives the variables whose names start in a certain way.
var leftByTasks = map[string]string{
	lastResults: "an earlier td> with store_last_results: true, whose result has that column",
	eachRow:     "a td_for_each> around it, whose result has that column",
	lastContent: "an earlier http> with store_content: true",
}

func (s Scope) undefined(place Place, name string) (Value, error) {
	if s.missing != nil {
		s.missing[name] = true
		return unknown, nil
	}
	for prefix, task := range leftByTasks {
		if strings.HasPrefix(name, prefix) {
			return Value{}, place.Errorf("${%s} needs %s", name, task)
		}
	}
	undefined := fault.New(fault.Invalid, "${%s} is not defined%s; set it under _export", name, fault.Suggest(name, slices.Sorted(maps.Keys(s.values)))).
		WithRemedy(fault.Do("Give it a value for this run", fault.SetVariable, fault.Target{Name: name}))
	return Value{}, place.Errorf("%w", undefined)
}
