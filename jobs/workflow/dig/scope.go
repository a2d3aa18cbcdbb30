package dig

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/db/fault"
)

const (
	maxVariableBytes = 64 << 10
	rowPrefix        = "td.last_results."
)

var (
	// reference also matches one that is never closed, so that it can be refused.
	reference    = regexp.MustCompile(`\$\{([^}\n]*)(\}?)`)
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

// Scope is the variables that a task can see.
type Scope struct {
	values map[string]Value
	// params were given to the run, and _export does not override them.
	params map[string]string
	// used holds the first part of each name that was looked up.
	used map[string]bool
	// lenient takes every unknown variable for one that a run will be given;
	// anyColumn does so for the columns of a result that is still to come.
	lenient, anyColumn bool
}

// NewScope holds the variables that a run starts with.
func NewScope(builtIn, params map[string]string) Scope {
	s := Scope{values: map[string]Value{}, params: params, used: map[string]bool{}}
	for name, text := range builtIn {
		s.values[name] = written(text)
	}
	for name, text := range params {
		s.values[name] = Value{parts: []part{{text: text, origin: fromCaller}}}
	}
	return s
}

// Lenient returns a scope in which an unknown variable is pending.
func (s Scope) Lenient() Scope {
	s.lenient = true
	return s
}

func (s Scope) clone() Scope {
	s.values, s.used = maps.Clone(s.values), map[string]bool{}
	return s
}

// Results is what tasks leave for those after them.
type Results struct {
	JobID, Records int64
	// Row is the first row of a query, or nil if none was asked for.
	Row map[string]string
	// Pending stands for a job that has not run, while a workflow is checked.
	Pending bool
}

// Then returns the results once a later task has left its own.
func (r Results) Then(later Results) Results {
	if later.JobID == 0 && !later.Pending {
		return r
	}
	if later.Row == nil {
		later.Row = r.Row
	}
	return later
}

// After returns the scope with the results of earlier tasks.
func (s Scope) After(r Results) Scope {
	if r.JobID == 0 && !r.Pending {
		return s
	}
	s = s.clone()
	for name, n := range map[string]int64{"td.last_job_id": r.JobID, "td.last_job.id": r.JobID, "td.last_job.num_records": r.Records} {
		s.values[name] = computed(strconv.FormatInt(n, 10), r.Pending)
	}
	if r.Row != nil {
		maps.DeleteFunc(s.values, func(name string, _ Value) bool { return strings.HasPrefix(name, rowPrefix) })
		s.anyColumn = r.Pending
	}
	for column, text := range r.Row {
		s.values[rowPrefix+column] = computed(text, false)
	}
	return s
}

// AfterError returns the scope of an _error task. Without an error, its message is pending.
func (s Scope) AfterError(err error) Scope {
	s = s.clone()
	s.values["error.message"] = computed("", true)
	if err != nil {
		s.values["error.message"] = computed(err.Error(), false)
	}
	return s
}

func (s Scope) define(node *Node) error {
	if node.Kind == List {
		s.values[node.Key] = Value{list: true}
		return nil
	}
	value, err := s.expand(node, maxVariableBytes)
	s.values[node.Key] = value
	if err != nil {
		s.values[node.Key] = unknown // so that one mistake is reported once
	}
	return err
}

// Expand fills in a scalar's variables. What they hold is never expanded again.
func (s Scope) Expand(node *Node) (Value, error) { return s.expand(node, maxFileBytes) }

func (s Scope) expand(node *Node, limit int) (Value, error) {
	if node.Kind == List || node.Kind == Block {
		return Value{}, node.Errorf("%s must be one value, not a list or a block", node.Key)
	}
	var value Value
	place, done := node.Place, 0
	for _, match := range reference.FindAllStringSubmatchIndex(node.Text, -1) {
		before := node.Text[done:match[0]]
		place.Line += strings.Count(before, "\n")
		done = match[1]
		if strings.HasSuffix(before, "$") { // $${ is a plain ${
			value.add(written(before + node.Text[match[0]+1:done]))
			continue
		}
		if match[4] == match[5] {
			return Value{}, place.Errorf("a ${ is never closed; write $${ for those two characters themselves")
		}
		filling, err := s.lookUp(place, strings.TrimSpace(node.Text[match[2]:match[3]]))
		if err != nil {
			return Value{}, err
		}
		value.add(written(before))
		value.add(filling)
		if value.size > limit {
			return Value{}, place.Errorf("with its variables, the text is longer than %d KiB", limit>>10)
		}
	}
	value.add(written(node.Text[done:]))
	return value, nil
}

func (s Scope) lookUp(place Place, name string) (Value, error) {
	if key, isSecret := strings.CutPrefix(name, "secret:"); isSecret {
		if err := CheckSecretName(key); err != nil {
			return Value{}, place.Errorf("the secret's %w", err)
		}
		return Value{parts: []part{{text: key, origin: fromSecret}}}, nil
	}
	if !variableName.MatchString(name) {
		return Value{}, place.Errorf("${%s} is not supported: Sluice fills in names such as ${session_date}, and runs no JavaScript", name)
	}
	first, _, _ := strings.Cut(name, ".")
	s.used[first] = true
	switch value, defined := s.values[name]; {
	case value.list:
		return Value{}, place.Errorf("${%s} is a list, and a variable can fill in only one value", name)
	case defined:
		return value, nil
	case s.anyColumn && strings.HasPrefix(name, rowPrefix):
		return computed("", true), nil
	case s.lenient:
		return unknown, nil
	case strings.HasPrefix(name, rowPrefix):
		return Value{}, place.Errorf("${%s} needs an earlier td> with store_last_results: true, whose result has that column", name)
	}
	undefined := fault.New(fault.Invalid, "${%s} is not defined%s; set it under _export", name, fault.Suggest(name, slices.Sorted(maps.Keys(s.values)))).
		WithRemedy(fault.Do("Give it a value for this run", fault.SetVariable, fault.Target{Name: name}))
	return Value{}, place.Errorf("%w", undefined)
}
