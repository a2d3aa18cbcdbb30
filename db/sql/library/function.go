// Package library declares SQL's functions and operators, each once: its signature,
// its help, how Go works it out, and how SQLite and Trino spell it.
package library

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/db/record"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

type (
	Value = types.Value
	// Lambda is the value of an argument such as x -> x + 1.
	Lambda func(...Value) Value
)

// Kind says which rows a function sees.
type Kind uint8

const (
	Scalar Kind = iota
	Aggregate
	// Window functions need OVER, which aggregates may have.
	Window
)

// Function is one overload of a function. It has As, Eval or Fold, unless both engines have it built in.
type Function struct {
	// Signature is such as "substr(text varchar, start bigint, length bigint?) varchar".
	// A ? marks a parameter that may be left out, and ... one that repeats. T, U, K and V
	// stand for any type, N for a number, and D for a date or a timestamp.
	// A name that starts with $ can be called only from As.
	Signature string
	// Aliases are its other names, with spaces between them.
	Aliases string
	// Help is empty for an overload that the help of the one before covers.
	Help string
	Kind Kind

	// As defines the function by others, for both engines. $1 is its first argument, and
	// null if it was left out. In a call, $all passes every argument on, and $rest all but the first.
	As string
	// Eval works out a scalar function. It reports a mistake through types.Fail.
	Eval func(Args) Value
	// Fold starts an aggregate of one group.
	Fold func(*Site) Fold
	// SeesNulls has null arguments passed on. Otherwise one makes a scalar function
	// null, and has an aggregate skip the row.
	SeesNulls bool
	// Ordered aggregates depend on the order of their rows.
	Ordered bool
	// Volatile functions answer differently at each call.
	Volatile bool
	// TakesText says that Trino also takes the text of the first argument, which is JSON.
	TakesText bool
	// Refine, if set, gives the result's details, such as its digits. It may refuse the arguments.
	Refine func(*Site)

	// SQLite spells the function in SQLite's own operators, if those mean the same and are faster.
	SQLite Spelling
	// Guarded says that the SQLite spelling is right whenever it gives a number of the result's
	// kind. It does not after an overflow or a division by zero, and Eval is then asked.
	Guarded bool
	// Trino spells it, unless that is its name and its arguments.
	Trino Spelling

	// Name, Group and the rest are read from the declaration.
	Name, Group string
	parameters  []parameter
	result      syntax.TypeName
}

// Spelling returns a template, or "" if the engine has none for this call. In a
// template $1 is the first argument, $* all of them, and $$ a dollar sign.
type Spelling func(*Site) string

func spelled(template string) Spelling { return func(*Site) string { return template } }

// quoted is text as a literal inside a template.
func quoted(text string) string {
	return "'" + strings.NewReplacer("'", "''", "$", "$$").Replace(text) + "'"
}

// Fold takes the rows of one group. Result may be asked between rows.
type Fold interface {
	Add(row []Value)
	Result() Value
}

// Env is what the functions of one run share. It is for one goroutine.
type Env struct {
	Context context.Context
	// Now is the time of current_timestamp, and Scheduled that of the TD functions.
	Now, Scheduled time.Time
	// Memory is the bytes that aggregates may hold at once.
	Memory int
	held   int
}

// Step stops a cancelled query. It is called before each call, and in loops that can be long.
func (e *Env) Step() {
	if e.Context.Err() != nil {
		types.Refuse("%v", context.Cause(e.Context))
	}
}

// Hold counts memory that an aggregate keeps.
func (e *Env) Hold(bytes int) {
	e.held += bytes
	if e.held > e.Memory {
		types.Refuse("out of memory: an aggregate may hold %d MiB", e.Memory>>20)
	}
}

// Release gives such memory back.
func (e *Env) Release(bytes int) { e.held -= bytes }

// Held is the memory that aggregates keep now.
func (e *Env) Held() int { return e.held }

// Site is one call of a function in a statement.
type Site struct {
	*Function
	Types []types.Type
	// Constants has the value of each argument that is constant, and nil for the others.
	Constants []Value
	Result    types.Type
	// Env is set in the copy of the Site that is evaluated.
	Env *Env
	// cached was made from cachedFor, such as a regular expression from its text.
	cached    any
	cachedFor string
}

// In returns a copy of the site to evaluate.
func (s Site) In(env *Env) *Site {
	s.Env, s.cached = env, nil
	return &s
}

func cache[T any](s *Site, text string, build func(string) T) T {
	if s.cached == nil || s.cachedFor != text {
		s.cached, s.cachedFor = build(text), text
	}
	return s.cached.(T)
}

// Args are the values of one call, which must not keep the slice.
type Args struct {
	*Site
	Values []Value
}

func (a Args) Text(i int) string       { return a.Values[i].(string) }
func (a Args) Int(i int) int64         { return a.Values[i].(int64) }
func (a Args) Float(i int) float64     { return types.Float(a.Values[i]) }
func (a Args) Time(i int) time.Time    { return a.Values[i].(time.Time) }
func (a Args) List(i int) []Value      { return a.Values[i].([]Value) }
func (a Args) Map(i int) types.Entries { return a.Values[i].(types.Entries) }
func (a Args) Lambda(i int) Lambda     { return a.Values[i].(Lambda) }

// optional returns an argument, or a default if it is left out or null.
func optional[T any](values []Value, i int, otherwise T) T {
	if i >= len(values) || values[i] == nil {
		return otherwise
	}
	return values[i].(T)
}

// MaxValueBytes bounds any one value.
const MaxValueBytes = 2 * record.MaxRecordBytes

// room refuses a value of so many bytes before it is made.
func room(bytes int64) {
	if bytes > MaxValueBytes || bytes < 0 {
		types.Refuse("a value may have %d MiB", MaxValueBytes>>20)
	}
}

// Group is the functions of one heading of the reference.
type Group struct {
	Title     string
	Functions []*Function
	// Hive says that they serve only in that dialect.
	Hive bool
}

type registry struct {
	groups      []Group
	named, hive map[string][]*Function
}

// declared is built at the first query, so that other commands start without it.
var declared = sync.OnceValue(func() registry {
	r := registry{named: map[string][]*Function{}, hive: map[string][]*Function{}, groups: []Group{
		{Title: "Operators", Functions: slices.Concat(comparisons(), arithmetic(), timeArithmetic())},
		{Title: "Conditions", Functions: slices.Concat(conditions(), hiveHelpers())},
		{Title: "Dates and times", Functions: slices.Concat(timeFunctions(), timeFields(), timeTextFunctions())},
		{Title: "Treasure Data's", Functions: treasureFunctions()},
		{Title: "Text", Functions: slices.Concat(textFunctions(), likeOperators())},
		{Title: "Regular expressions", Functions: regexpFunctions()},
		{Title: "Addresses", Functions: urlFunctions()},
		{Title: "Hashes and bytes", Functions: byteFunctions()},
		{Title: "Mathematics", Functions: mathFunctions()},
		{Title: "JSON", Functions: jsonFunctions()},
		{Title: "Arrays", Functions: slices.Concat(arrayFunctions(), lambdaFunctions())},
		{Title: "Maps", Functions: mapFunctions()},
		{Title: "Aggregates", Functions: slices.Concat(aggregates(), statistics())},
		{Title: "Windows", Functions: windowFunctions()},
		{Title: "SQLite's spellings", Functions: sqliteFunctions()},
		{Title: "Hive's, with the engine hive", Functions: hiveFunctions(), Hive: true},
	}}
	for _, group := range r.groups {
		index := r.named
		if group.Hive {
			index = r.hive
		}
		for _, f := range group.Functions {
			f.Group = group.Title
			f.readSignature()
			for _, name := range append(strings.Fields(f.Aliases), f.Name) {
				index[name] = append(index[name], f)
			}
		}
	}
	return r
})

// Find returns the overloads of a name in lower case. Hive's replace Trino's of the same name.
func Find(name string, dialect syntax.Dialect) []*Function {
	if own := declared().hive[name]; own != nil && dialect == syntax.Hive {
		return own
	}
	return declared().named[name]
}

// Names lists the functions that people can call by name.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(declared().named)), func(name string) bool {
		return !declared().named[name][0].Public()
	})
}

// Public reports whether the function is called by its name, as an operator is not.
func (f *Function) Public() bool {
	return f.Name[0] >= 'a' && f.Name[0] <= 'z' && !slices.Contains(operatorWords, f.Name)
}

var operatorWords = []string{"not", "between", "in", "like", "ilike", "glob", "rlike", "is null", "is distinct from", "array", "row"}

// Groups returns every function, in the order of the reference.
func Groups() []Group { return declared().groups }
