package library

import (
	"fmt"
	"slices"
	"strings"

	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

type parameter struct {
	name              string
	pattern           syntax.TypeName
	optional, repeats bool
}

func (f *Function) readSignature() {
	name, rest, _ := strings.Cut(f.Signature, "(")
	f.Name = strings.ToLower(name)
	for depth, start, i := 0, 0, 0; ; i++ {
		switch c := rest[i]; {
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ',' && depth == 0, c == ')':
			if i > start {
				f.parameters = append(f.parameters, readParameter(strings.TrimSpace(rest[start:i])))
			}
			start = i + 1
			if c == ')' {
				f.result = readPattern(rest[start:])
				return
			}
		}
	}
}

func readParameter(text string) (p parameter) {
	text, p.repeats = strings.CutSuffix(text, "...")
	text, p.optional = strings.CutSuffix(text, "?")
	if name, rest, named := strings.Cut(text, " "); named && !strings.Contains(name, "(") {
		p.name, text = name, rest
	}
	p.pattern = readPattern(text)
	return p
}

func readPattern(text string) syntax.TypeName {
	pattern, err := syntax.ParseType(text)
	if err != nil {
		panic(fmt.Sprintf("library: the type %q: %v", text, err))
	}
	return pattern
}

// patternKinds has the names that signatures use beyond SQL's own.
var patternKinds = map[string]types.Kind{
	"timestamptz": types.Zoned, "days": types.Days, "months": types.Months, "number": types.Number,
	"variant": types.Variant, "decimal": types.Decimal, "array": types.Array, "map": types.Map, "row": types.Row,
}

// Operand is an argument whose overload is being chosen.
type Operand struct {
	Type types.Type
	// Lambda, if set, checks the body for parameters of these types, and returns its type.
	Lambda func(parameters []types.Type) types.Type
	// Arity counts a lambda's parameters.
	Arity int
}

// Choose returns the nearest overload, with the types that it needs of the
// arguments. For a lambda that is the type of its body.
func Choose(overloads []*Function, operands []Operand) (best *Site) {
	nearest := 0
	for _, f := range overloads {
		site, steps := f.match(operands)
		if site != nil && (best == nil || steps < nearest) {
			best, nearest = site, steps
		}
	}
	return best
}

func (f *Function) parameter(i int) parameter { return f.parameters[min(i, len(f.parameters)-1)] }

func (f *Function) takes(count int) bool {
	if count < len(f.parameters) {
		return f.parameters[count].optional
	}
	return count == len(f.parameters) || len(f.parameters) > 0 && f.parameter(count).repeats
}

func (f *Function) match(operands []Operand) (site *Site, steps int) {
	if !f.takes(len(operands)) {
		return nil, 0
	}
	bound, given := variables{}, make([]types.Type, len(operands))
	for i, operand := range operands {
		pattern := f.parameter(i).pattern
		given[i] = operand.Type
		if pattern.Name == "function" && operand.Arity != len(pattern.Args)-1 {
			return nil, 0
		}
		if pattern.Name != "function" && (operand.Lambda != nil || !bound.bind(pattern, operand.Type)) {
			return nil, 0
		}
	}
	for i, operand := range operands {
		if operand.Lambda != nil && !bound.bindLambda(f.parameter(i).pattern, operand, &given[i]) {
			return nil, 0
		}
	}
	site = &Site{Function: f, Result: bound.resolve(f.result, types.Type{})}
	for i := range operands {
		wanted := bound.resolve(f.parameter(i).pattern, given[i])
		distance, possible := types.Distance(given[i], wanted)
		if !possible {
			return nil, 0
		}
		site.Types, steps = append(site.Types, wanted), steps+distance
	}
	return site, steps
}

// variables has the types that T and the like stand for.
type variables map[string]types.Type

func (v variables) bind(pattern syntax.TypeName, t types.Type) bool {
	if len(pattern.Name) == 1 {
		return v.bindVariable(pattern.Name, t)
	}
	kind := patternKinds[pattern.Name]
	if (kind == types.Array || kind == types.Map) && (t.Kind == types.JSON || t.Kind == types.Variant) {
		t = types.Opened(kind)
	}
	for i := range min(len(pattern.Args), len(t.Args)) {
		if !v.bind(pattern.Args[i], t.Args[i]) {
			return false
		}
	}
	return true
}

func (v variables) bindVariable(name string, t types.Type) bool {
	switch {
	case t.Kind == types.Variant && name == "n":
		t = types.Of(types.Number)
	case t.Kind == types.Variant && name == "d":
		t = types.Type{Kind: types.Zoned, Digits: types.AnyDigits}
	case t.Kind == types.Unknown:
	case name == "n" && !t.Kind.IsNumber(), name == "d" && !t.Kind.IsTime():
		return false
	}
	common, found := types.Common(v[name], t)
	v[name] = common
	return found
}

// bindLambda checks the body again if its type widens a parameter's, as in reduce.
func (v variables) bindLambda(pattern syntax.TypeName, operand Operand, body *types.Type) bool {
	var before []types.Type
	for range 3 {
		var parameters []types.Type
		for _, p := range pattern.Args[:operand.Arity] {
			parameters = append(parameters, v.resolve(p, types.Type{}))
		}
		if slices.EqualFunc(before, parameters, func(a, b types.Type) bool { return a.String() == b.String() }) {
			return true
		}
		before, *body = parameters, operand.Lambda(parameters)
		if !v.bind(pattern.Args[operand.Arity], *body) {
			return false
		}
	}
	return false
}

// resolve returns the type that a pattern stands for. "any" stands for the given one.
func (v variables) resolve(pattern syntax.TypeName, given types.Type) types.Type {
	switch t := v[pattern.Name]; {
	case pattern.Name == "any":
		return given
	case pattern.Name == "function":
		return v.resolve(pattern.Args[len(pattern.Args)-1], given)
	case pattern.Name == "n" && t.Kind == types.Unknown:
		return types.Of(types.Bigint)
	case pattern.Name == "d" && t.Kind == types.Unknown:
		return types.Of(types.Timestamp)
	case len(pattern.Name) == 1:
		t.Field = ""
		return t
	}
	kind, special := patternKinds[pattern.Name]
	if !special {
		t, err := types.Named(pattern)
		if err != nil {
			panic(err)
		}
		return t
	}
	t := types.Of(kind)
	for _, arg := range pattern.Args {
		t.Args = append(t.Args, v.resolve(arg, types.Type{}))
	}
	return t
}

// checks read the constant arguments of these names, so that a mistake in one shows before any row is read.
var checks = map[string]func(string){
	"unit":   func(text string) { unitNamed(text) },
	"zone":   func(text string) { types.Zone(text) },
	"tz":     func(text string) { treasureZone(text) },
	"regexp": func(text string) { compileRegexp(text) },
	"path":   func(text string) { readPath(text) },
	"joda":   func(text string) { readJoda(text) },
	"java":   func(text string) { readJava(text) },
	"mysql":  func(text string) { readMySQL(text) },
}

// CheckConstant fails if a constant cannot serve as the argument at an index.
func (s *Site) CheckConstant(i int) {
	if text, isText := s.Constants[i].(string); isText && len(s.parameters) > 0 && checks[s.parameter(i).name] != nil {
		checks[s.parameter(i).name](text)
	}
}

// Title is the name in the case that people write it in.
func (f *Function) Title() string { return f.Signature[:len(f.Name)] }

// Usage is the signature without its result, as people read it.
func (f *Function) Usage() string {
	parts := make([]string, len(f.parameters))
	for i, p := range f.parameters {
		parts[i] = strings.TrimSpace(p.name + " " + patternText(p.pattern))
		if p.repeats {
			parts[i] += ", …"
		}
		if p.optional {
			parts[i] = "[" + parts[i] + "]"
		}
	}
	return f.Title() + "(" + strings.Join(parts, ", ") + ")"
}

// Returns names the type of the result.
func (f *Function) Returns() string { return patternText(f.result) }

func patternText(pattern syntax.TypeName) string {
	var args []string
	for _, arg := range pattern.Args {
		args = append(args, patternText(arg))
	}
	switch last := len(args) - 1; {
	case pattern.Name == "n":
		return "number"
	case pattern.Name == "d":
		return "datetime"
	case len(pattern.Name) == 1:
		return strings.ToUpper(pattern.Name)
	case pattern.Name == "function":
		return "(" + strings.Join(args[:last], ", ") + ") -> " + args[last]
	case pattern.Name == "days", pattern.Name == "months":
		return "interval"
	case pattern.Name == "variant":
		return types.Variant.String()
	case args == nil:
		return pattern.Name
	}
	return pattern.Name + "(" + strings.Join(args, ", ") + ")"
}
