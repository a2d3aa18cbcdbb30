package dig

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// MaxRounds bounds how often one task repeats its _do.
	MaxRounds = 1000
	// MaxRunTasks bounds the tasks of a run, with those that loops and calls add.
	MaxRunTasks = 10_000
)

// Branch is a task that a step runs, with the scope that it runs in.
type Branch struct {
	*Task
	Scope Scope
}

// Branches returns the tasks that a step runs: a group's children, or those that its
// operator makes. rows are the result of a td_for_each>. While a workflow is only
// checked, the branches also include those that a run might take.
func (s *Step) Branches(files Reader, rows []Row, checking bool) []Branch {
	switch s.Operator {
	case If:
		return s.choose(checking)
	case Call:
		return s.call(files)
	case ForEach:
		return s.repeat(s.combinations(), checking)
	case Loop:
		return s.repeat(s.count(), checking)
	case ForRange:
		return s.repeat(s.ranges(), checking)
	case ForEachRow:
		return s.repeat(roundsOf(rows, checking), checking)
	default:
		branches := make([]Branch, len(s.Children))
		for i, child := range s.Children {
			branches[i] = Branch{child, s.Scope}
		}
		return branches
	}
}

func (s *Step) choose(checking bool) (branches []Branch) {
	condition := s.Value(s.Command)
	holds := s.Bool(s.Command)
	for i, body := range []*Task{s.do, s.elseDo} {
		taken := condition.Pending || holds == (i == 0)
		if body == nil || !taken && !checking {
			continue
		}
		scope := s.outer
		scope.unreached = scope.unreached || !taken
		branches = append(branches, Branch{body.under(s.Name + []string{"+_do", "+_else_do"}[i]), scope})
	}
	return branches
}

func (s *Step) call(files Reader) []Branch {
	name := s.Value(s.Command)
	if name.Pending {
		return nil
	}
	file, err := Inside(s.Command.Place, s.Path(calledFile(name.String())))
	if err == nil && slices.Contains(s.source.calls, file) {
		err = s.Command.Errorf("%s calls itself, through %s", file, strings.Join(s.source.calls, " and "))
	}
	var called *Workflow
	if err == nil {
		called, err = parse(&yamlReader{files: files}, s.Command.Place, file, s.source.calls)
	}
	if err != nil {
		s.Fail(err)
		return nil
	}
	return []Branch{{called.Root.under(s.Name + "+" + called.Name), s.outer}}
}

func calledFile(name string) string { return strings.TrimSuffix(name, Extension) + Extension }

// Path returns where a file that the task names is in the project.
func (t *Task) Path(name string) string {
	if path.IsAbs(name) || name == "" {
		return name // Inside refuses it.
	}
	return path.Join(t.source.folder, name)
}

// under copies a task and those below it, with a prefix on their names.
func (t *Task) under(name string) *Task {
	renamed := *t
	renamed.Name, renamed.Children = name, nil
	for _, child := range t.Children {
		renamed.Children = append(renamed.Children, child.under(name+strings.TrimPrefix(child.Name, t.Name)))
	}
	if t.OnError != nil {
		renamed.OnError = t.OnError.under(name + errorSuffix)
	}
	return &renamed
}

// round is the variables of one repetition, each under its key.
type round []Value

func named(key string, value Value) Value {
	value.key = key
	return value
}

// repeat names each round by its values, not its place, so that a rerun knows
// which ones are done even if the list has changed.
func (s *Step) repeat(rounds []round, checking bool) []Branch {
	if len(rounds) > MaxRounds {
		s.Fail(s.Command.Errorf("%s may repeat its tasks at most %d times", s.Operator, MaxRounds))
		return nil
	}
	outer := s.outer
	if len(rounds) == 0 && checking {
		rounds, outer.unreached = []round{nil}, true
	}
	branches, seen := make([]Branch, len(rounds)), map[string]int{}
	for i, variables := range rounds {
		scope := outer
		for _, variable := range variables {
			scope = scope.with(variable.key, variable)
		}
		label := variables.label()
		seen[label]++
		if seen[label] > 1 {
			label += fmt.Sprintf(" (%d)", seen[label])
		}
		branches[i] = Branch{s.do.under(s.Name + "+" + label), scope}
	}
	return branches
}

var notInLabels = regexp.MustCompile(`[^\pL\pN_.,:= -]+`)

func (r round) label() string {
	var pairs []string
	for _, variable := range r {
		members := []Value{variable}
		if variable.shape == objectShape {
			members = variable.items
		}
		for _, member := range members {
			pairs = append(pairs, member.key+"="+member.String())
		}
	}
	whole := strings.Join(pairs, ",")
	label := fmt.Sprintf("%.60s", notInLabels.ReplaceAllString(whole, "_"))
	if label != whole {
		label += fmt.Sprintf("~%.6x", sha256.Sum256([]byte(whole)))
	}
	return label
}

func roundsOf(rows []Row, checking bool) (rounds []round) {
	if checking {
		return []round{{named(eachRow, pending(fromJob))}}
	}
	for _, row := range rows {
		rounds = append(rounds, round{named(eachRow, row.value())})
	}
	return rounds
}

// combinations gives for_each> a round for each way to pick one item from each of its lists.
func (s *Step) combinations() []round {
	lists := s.Tree(s.Command)
	if lists.Pending {
		return nil
	}
	if lists.shape != objectShape || len(lists.items) == 0 {
		s.Fail(s.Command.Errorf("%s needs a variable and its list indented below it, such as city: [Paris, Rome]", ForEach))
		return nil
	}
	rounds := []round{nil}
	for _, list := range lists.items {
		var longer []round
		items := s.itemsOf(list)
		for _, earlier := range rounds {
			for _, item := range items {
				longer = append(longer, append(slices.Clip(earlier), named(list.key, item)))
			}
			if len(longer) > MaxRounds {
				return longer
			}
		}
		rounds = longer
	}
	return rounds
}

// itemsOf also takes a list that is written as JSON, which is how a run is given one.
func (s *Step) itemsOf(list Value) []Value {
	text := list.String()
	switch {
	case list.Pending:
		return []Value{list}
	case list.shape == listShape:
		return list.items
	case gjson.Valid(text) && gjson.Parse(text).IsArray():
		return fromJSON(list.origin(), gjson.Parse(text), 0).items
	default:
		s.Fail(s.Command.Errorf("%s must be a list, such as [a, b]", list.key))
		return nil
	}
}

func (s *Step) count() (rounds []round) {
	if times := s.Value(s.Command); times.Pending {
		return []round{{named("i", times)}}
	}
	for i := range min(s.Int(s.Command, 0, MaxRounds), MaxRounds) {
		rounds = append(rounds, round{named("i", number(float64(i)))})
	}
	return rounds
}

// ranges cuts the numbers of a for_range> into slices, of which the last may be shorter.
func (s *Step) ranges() (rounds []round) {
	const largest = 1 << 50
	block := s.Command
	err := block.Only("from", "to", "step", "slices")
	if err == nil && (block.Member("from") == nil || block.Member("to") == nil || len(block.Items) != 3) {
		err = block.Errorf("%s needs from, to, and one of step and slices", ForRange)
	}
	if err != nil {
		s.Fail(err)
		return nil
	}
	if bounds := s.Tree(block); bounds.HoldsPending() {
		return []round{{named("range", pending(bounds.origin()))}}
	}
	from, to := s.Int(block.Member("from"), -largest, largest), s.Int(block.Member("to"), -largest, largest)
	step := s.Int(block.Member("step"), 1, largest)
	if count := s.Int(block.Member("slices"), 1, MaxRounds); count > 0 {
		step = (to - from + count - 1) / count
	}
	for start := from; step > 0 && start < to && len(rounds) <= MaxRounds; start += step {
		rounds = append(rounds, round{named("range", collection(objectShape, []Value{
			named("from", number(float64(start))), named("to", number(float64(min(start+step, to)))), named("index", number(float64(len(rounds)))),
		}))})
	}
	return rounds
}
