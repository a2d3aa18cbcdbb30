package dig

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/db/fault"
)

const (
	maxRetries = 100
	// longestInterval also caps an interval that doubles.
	longestInterval = 24 * time.Hour
)

// Step is a task with its variables. Its getters note a bad value for Err to
// report, and give a zero value for what is missing.
type Step struct {
	*Task
	Scope Scope
	// Parallel is how many children run at once, or 0 for one after another.
	Parallel int
	Retry    Retry

	// outer is the scope without the parameters, which the tasks that an operator runs do not see.
	outer    Scope
	problems []error
	unread   bool
}

// Retry says how often, and how soon, a failed task is tried again.
type Retry struct {
	Limit       int
	Interval    time.Duration
	Exponential bool
}

// Pause is the wait before the nth retry.
func (r Retry) Pause(n int) time.Duration {
	pause := r.Interval
	for ; r.Exponential && n > 1; n-- {
		pause = min(2*pause, longestInterval)
	}
	return pause
}

// Enter works out a task's variables and settings inside an outer scope.
func (t *Task) Enter(outer Scope) (*Step, error) {
	s := &Step{Task: t, Scope: outer.clone()}
	s.Scope.set("task_name", written(t.Name))
	for _, export := range t.exports {
		if _, given := outer.params[export.Key]; !given {
			s.Fail(s.Scope.define(export))
		}
	}
	s.outer = s.Scope
	s.Scope.values = maps.Clone(s.Scope.values)
	for _, param := range flatten("", t.params.Items) {
		name, _, _ := strings.Cut(param.Key, ".")
		ownList := param.Kind == List && slices.Contains(parameters[t.Operator], name)
		if !ownList && !slices.Contains(neverVariables, name) {
			s.Fail(s.Scope.define(param))
		}
	}
	s.readParallel()
	s.readRetry()
	err := s.Err()
	s.problems = nil
	return s, err
}

func (s *Step) readParallel() {
	switch node := s.parallel; {
	case node == nil:
	case node.Kind == Block:
		s.Fail(node.Only("limit"))
		s.Parallel = s.Int(node.Member("limit"), 1, maxTasks)
	case s.Bool(node):
		s.Parallel = maxTasks
	}
}

func (s *Step) readRetry() {
	node := s.retry
	if node == nil || node.Kind != Block {
		s.Retry.Limit = s.Int(node, 0, maxRetries)
		return
	}
	s.Fail(node.Only("limit", "interval", "interval_type"))
	if node.Member("limit") == nil {
		s.Fail(node.Errorf("_retry needs a limit"))
	}
	s.Retry = Retry{
		Limit:       s.Int(node.Member("limit"), 0, maxRetries),
		Interval:    time.Duration(s.Int(node.Member("interval"), 0, int(longestInterval/time.Second))) * time.Second,
		Exponential: s.Choice(node.Member("interval_type"), "constant", "exponential") == "exponential",
	}
}

// Fail notes a mistake, if there is one.
func (s *Step) Fail(err error) {
	if err != nil && !slices.ContainsFunc(s.problems, func(noted error) bool { return noted.Error() == err.Error() }) {
		s.problems = append(s.problems, err)
	}
}

// FailAt is Fail for a mistake that does not say where it is.
func (s *Step) FailAt(node *Node, err error) {
	if err != nil {
		s.Fail(node.Errorf("%w", err))
	}
}

// Err reports the mistakes so far.
func (s *Step) Err() error { return errors.Join(s.problems...) }

// Done is Err, once the operator has read all that it needs. A key that it does
// not know must have served as a variable, or else it is a typo or unsupported.
func (s *Step) Done() error {
	if err := s.Err(); err != nil || s.unread {
		return err
	}
	known := parameters[s.Operator]
	for _, param := range s.params.Items {
		if !slices.Contains(known, param.Key) && !s.Scope.used[param.Key] {
			s.Fail(param.Errorf("%s is not a parameter that %s supports%s, and the task uses no such variable",
				param.Key, s.Operator, fault.Suggest(param.Key, known)))
		}
	}
	return s.Err()
}

// Unread says that the task's file is pending, and so may use any variable.
func (s *Step) Unread() { s.unread = true }

// OneOf returns the operator's own value or the parameter that stands in for it.
func (s *Step) OneOf(names ...string) *Node {
	given := []*Node{s.Command}
	for _, name := range names {
		given = append(given, s.params.Member(name))
	}
	given = slices.DeleteFunc(given, func(n *Node) bool { return n == nil || n.Kind == Null })
	if len(given) != 1 {
		s.Fail(s.Command.Errorf("%s needs exactly one of a value of its own, %s", s.Operator, strings.Join(names, " and ")))
		return nil
	}
	return given[0]
}

// Lists returns the items of some parameters that are lists. One value is a list of one.
func (s *Step) Lists(names ...string) (items []*Node) {
	for _, name := range names {
		if node := s.params.Member(name); node != nil && node.Kind == List {
			items = append(items, node.Items...)
		} else if node := s.Param(name); node != nil {
			items = append(items, s.spread(node)...)
		}
	}
	return items
}

// spread gives a node for each item, if a scalar is a variable that holds a list.
func (s *Step) spread(node *Node) []*Node {
	value := s.Tree(node)
	if value.shape != listShape {
		return []*Node{node}
	}
	source := strings.TrimSuffix(strings.TrimPrefix(node.Text, "${"), "}")
	reference := func(key, path string) *Node {
		return &Node{Place: node.Place, Key: key, Kind: Scalar, Text: "${(" + source + ")" + path + "}"}
	}
	items := make([]*Node, len(value.items))
	for i, item := range value.items {
		items[i] = reference(node.Key, fmt.Sprintf("[%d]", i))
		if item.shape == objectShape {
			items[i].Kind = Block
		}
		for _, member := range item.items {
			items[i].Items = append(items[i].Items, reference(member.key, fmt.Sprintf("[%d][%q]", i, member.key)))
		}
	}
	return items
}

// Param returns a parameter of the task or else its default, or nil.
func (s *Step) Param(name string) *Node {
	own := s.params.Member(name)
	if own != nil && own.Kind == Null {
		return nil
	}
	if own != nil && (own.Kind != Scalar || slices.Contains(neverVariables, name)) {
		return own
	}
	variables := []string{s.Operator.defaults() + "." + name}
	if own != nil || slices.Contains(s.Operator.inherited(), name) {
		variables = append([]string{name}, variables...)
	}
	for _, variable := range variables {
		_, defined := s.Scope.values[variable]
		if defined || name == "result_settings" && len(s.Scope.block(variable).items) > 0 {
			node := &Node{Place: s.Place, Key: name, Kind: Scalar, Text: "${" + variable + "}"}
			if own != nil {
				node.Place = own.Place
			}
			return node
		}
	}
	return nil
}

// Tree is Value for a node that may be a list or a block.
func (s *Step) Tree(node *Node) Value { return s.withoutSecrets(node, s.WithSecrets(node)) }

// WithSecrets is Tree for a node that may hold secrets.
func (s *Step) WithSecrets(node *Node) Value {
	if node == nil {
		return Value{}
	}
	value, err := s.Scope.Tree(node)
	if err != nil {
		s.Fail(err)
		return unknown
	}
	return value
}

func (s *Step) withoutSecrets(node *Node, value Value) Value {
	if len(value.Secrets()) > 0 {
		s.Fail(MisplacedSecret(node))
		return unknown
	}
	return value
}

// Texts returns the items of a list, or of one value with commas. It returns none if any is pending.
func (s *Step) Texts(node *Node) (texts []string) {
	value := s.Tree(node)
	if value.HoldsPending() {
		return nil
	}
	for text := range strings.SplitSeq(value.Joined(), ",") {
		if text = strings.TrimSpace(text); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// Value expands a node, in which a secret has no place.
func (s *Step) Value(node *Node) Value {
	if node == nil {
		return Value{}
	}
	value, err := s.Scope.Expand(node)
	if err != nil {
		s.Fail(err)
		return unknown
	}
	return s.withoutSecrets(node, value)
}

// MisplacedSecret refuses a secret where it could be shown, logged or sent as an address.
func MisplacedSecret(node *Node) error {
	return node.Errorf("${secret:...} can fill only a connector's secret options, such as apikey or password, or the request of an http>; " +
		"this value would be shown, so write it out or set it under _export")
}

// Int returns a whole number within bounds.
func (s *Step) Int(node *Node, least, most int) int {
	value := s.Value(node)
	n, err := strconv.Atoi(value.String())
	if node != nil && !value.Pending && (err != nil || n < least || n > most) {
		s.Fail(node.Errorf("%s must be a whole number from %d to %d", node.Key, least, most))
	}
	return n
}

// Bool returns a true or false.
func (s *Step) Bool(node *Node) bool { return s.Choice(node, "true", "false") == "true" }

// Choice returns one of a few lower-case words.
func (s *Step) Choice(node *Node, allowed ...string) string {
	value := s.Value(node)
	word := strings.ToLower(value.String())
	if node != nil && !value.Pending && !slices.Contains(allowed, word) {
		s.Fail(node.Errorf("%s must be %s", node.Key, strings.Join(allowed, " or ")))
	}
	return word
}
