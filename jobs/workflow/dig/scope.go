package dig

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/db/fault"
)

const (
	maxVariableBytes = 64 << 10
	undefinedName    = "undefined"
)

var (
	variableName = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL\pN_]+)*$`)
	secretName   = regexp.MustCompile(`^\w[\w./-]*$`)
)

// CheckSecretName says whether ${secret:name} could refer to a name.
func CheckSecretName(name string) error {
	if len(name) > 255 || !secretName.MatchString(name) {
		return fault.Field("key", "must be up to 255 letters, digits, _ . / and -, such as shop.apikey")
	}
	return nil
}

// CheckParams says whether variables can be given to a run.
func CheckParams(params map[string]string) error {
	for name, value := range params {
		if !variableName.MatchString(name) || len(value) > maxVariableBytes || len(params) > maxExports {
			return fault.New(fault.Invalid, "variable %q: give up to %d variables, named like city or td.database, of at most 64 KiB each", name, maxExports)
		}
	}
	return nil
}

// Clock is what moment() tells the time by.
type Clock struct {
	Now  func() time.Time
	Zone *time.Location
}

// Scope is the variables that a task can see.
type Scope struct {
	// values has the members of a block under dotted names, so that a later block adds to an earlier one.
	values map[string]variable
	// count is how many definitions there have been.
	count int
	// params were given to the run, and _export does not override them.
	params map[string]string
	// used holds the first part of each name that was looked up.
	used  map[string]bool
	clock Clock
	// missing, if set, gathers the unknown variables, which a run will have to be given.
	missing map[string]bool
	// unreached is set in tasks that this run will not come to, whose expressions need not work out.
	unreached bool
}

type variable struct {
	Value
	// position keeps a block's members in the order in which they were written.
	position int
}

// NewScope holds the variables that a run starts with.
func NewScope(clock Clock, builtIn, params map[string]string) Scope {
	s := Scope{values: map[string]variable{}, params: params, used: map[string]bool{}, clock: clock}
	for name, text := range builtIn {
		value := typed(fromFile, text)
		if strings.HasSuffix(name, "_compact") || strings.HasSuffix(name, "_offset") {
			value = written(text)
		}
		s.set(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		s.set(name, typed(fromCaller, params[name]))
	}
	return s
}

// Lenient returns a scope in which an unknown variable is pending, and is noted in missing.
func (s Scope) Lenient(missing map[string]bool) Scope {
	s.missing = missing
	return s
}

func (s Scope) clone() Scope {
	s.values, s.used = maps.Clone(s.values), map[string]bool{}
	return s
}

// set changes a scope that has just been cloned.
func (s *Scope) set(name string, value Value) {
	s.count++
	s.values[name] = variable{Value: value, position: cmp.Or(s.values[name].position, s.count)}
}

// with returns a scope in which a name has a value, and none of the members that it had.
func (s Scope) with(name string, value Value) Scope {
	s = s.clone()
	maps.DeleteFunc(s.values, func(other string, _ variable) bool { return strings.HasPrefix(other, name+".") })
	s.set(name, value)
	return s
}

func (s *Scope) define(node *Node) error {
	value, err := s.tree(node, maxVariableBytes)
	if err != nil {
		value = unknown // One mistake is then reported once.
	}
	s.set(node.Key, value)
	return err
}

// variable looks up a dotted name.
func (s Scope) variable(name string) (Value, error) {
	first, _, _ := strings.Cut(name, ".")
	s.used[first] = true
	if found, defined := s.values[name]; defined {
		return found.Value, nil
	}
	if block := s.block(name); len(block.items) > 0 {
		return block, nil
	}
	if name == undefinedName {
		return Value{shape: undefinedShape, key: name}, nil
	}
	if name == first {
		return Value{}, undefinedError{name}
	}
	dot := strings.LastIndex(name, ".")
	parent, err := s.variable(name[:dot])
	if err != nil {
		return Value{}, undefinedError{name}
	}
	return parent.member(name[dot+1:], name)
}

// block gathers the variables under a name into an object.
func (s Scope) block(name string) Value {
	positions := map[string]int{}
	for full, defined := range s.values {
		if rest, isMember := strings.CutPrefix(full, name+"."); isMember {
			key, _, _ := strings.Cut(rest, ".")
			positions[key] = min(cmp.Or(positions[key], defined.position), defined.position)
		}
	}
	var members []Value
	for _, key := range slices.SortedFunc(maps.Keys(positions), func(a, b string) int { return positions[a] - positions[b] }) {
		member, _ := s.variable(name + "." + key) // It has just been found.
		member.key = key
		members = append(members, member)
	}
	return collection(objectShape, members)
}
