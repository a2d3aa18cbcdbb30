package plan

import (
	"sluice/db/sql/library"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

// Evaluator works expressions out in Go. It is for one goroutine.
type Evaluator struct {
	Env *library.Env
	// At is the call that was last begun, and so the place of a types.Failure.
	At        syntax.Span
	variables map[*Column]*types.Value
	// waiting is the size of the arguments that have been worked out for calls that have not yet ended.
	waiting int
	// MaxWaiting keeps many large arguments from filling the memory together.
	MaxWaiting int
}

func NewEvaluator(env *library.Env) *Evaluator {
	return &Evaluator{Env: env, MaxWaiting: 4 * library.MaxValueBytes, variables: map[*Column]*types.Value{}}
}

// CanEvaluate reports whether an Evaluator can work out e itself, given its arguments.
func (e *Expr) CanEvaluate() bool { return e.Op != Reference && e.Op <= Lambda }

// Compile returns a function that works out e, and panics with a *types.Failure for a mistake.
// The leaf function is asked first about each expression within. It must take those
// that the Evaluator cannot, and returns nil for any that it leaves.
func (v *Evaluator) Compile(e *Expr, leaf func(*Expr) func() types.Value) func() types.Value {
	for _, parameter := range e.Parameters {
		v.variables[parameter] = new(types.Value)
	}
	args := mapSlice(e.Args, func(arg *Expr) func() types.Value {
		if taken := leaf(arg); taken != nil {
			return taken
		}
		return v.Compile(arg, leaf)
	})
	switch e.Op {
	case Constant:
		return func() types.Value { return e.Value }
	case Variable:
		slot := v.variables[e.Column]
		return func() types.Value { return *slot }
	case And, Or:
		return connective(args, e.Op == Or)
	case Coalesce:
		return firstValue(args)
	case Case:
		return func() types.Value { return choose(true, args) }
	case Switch:
		return func() types.Value { return choose(args[0](), args[1:]) }
	case Try:
		return func() types.Value {
			defer func(before int) { v.waiting = before }(v.waiting)
			return types.Try(args[0])
		}
	case Lambda:
		return v.lambda(e, args[0])
	}
	return v.call(e, args)
}

// connective stops at the first value that settles it: false for AND, and true for OR.
func connective(args []func() types.Value, settles bool) func() types.Value {
	return func() (answer types.Value) {
		answer = !settles
		for _, arg := range args {
			switch arg() {
			case settles:
				return settles
			case nil:
				answer = nil
			}
		}
		return answer
	}
}

func firstValue(args []func() types.Value) func() types.Value {
	return func() types.Value {
		for _, arg := range args {
			if value := arg(); value != nil {
				return value
			}
		}
		return nil
	}
}

// choose takes pairs of a test and a result, and then the result for no match.
func choose(subject types.Value, args []func() types.Value) types.Value {
	for ; len(args) > 1; args = args[2:] {
		if types.Equal(subject, args[0]()) == true {
			return args[1]()
		}
	}
	return args[0]()
}

func (v *Evaluator) lambda(e *Expr, body func() types.Value) func() types.Value {
	slots := mapSlice(e.Parameters, func(parameter *Column) *types.Value { return v.variables[parameter] })
	var lambda types.Value = library.Lambda(func(values ...types.Value) types.Value {
		for i, slot := range slots {
			*slot = values[i]
		}
		return body()
	})
	return func() types.Value { return lambda }
}

func (v *Evaluator) call(e *Expr, args []func() types.Value) func() types.Value {
	call := library.Args{Site: e.Site.In(v.Env), Values: make([]types.Value, len(args))}
	return func() (result types.Value) {
		before := v.waiting
		if v.workOut(e, args, call.Values) {
			v.At = e.At
			v.Env.Step()
			result = call.Eval(call)
		}
		// Large arguments must not stay in memory until the next row.
		clear(call.Values)
		v.waiting = before
		return result
	}
}

// workOut fills in the values of a call's arguments, and reports false once one makes the call null.
func (v *Evaluator) workOut(e *Expr, args []func() types.Value, values []types.Value) bool {
	for i, arg := range args {
		values[i] = arg()
		if values[i] == nil && !e.Site.SeesNulls {
			return false
		}
		if op := e.Args[i].Op; op != Constant && op != Variable {
			v.waiting += types.Size(values[i], v.MaxWaiting)
		}
		if v.waiting > v.MaxWaiting {
			v.At = e.At
			types.Refuse("out of memory: the values within one expression may have %d MiB together", v.MaxWaiting>>20)
		}
	}
	return true
}
