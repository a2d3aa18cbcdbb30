package dig

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/db/fault"
	"sluice/db/record"
)

const (
	maxTasks   = 1000
	maxExports = 1000
)

// These end the names of the tasks that run only when something has gone wrong.
const (
	errorSuffix = "^error"
	slaSuffix   = "^sla"
)

// Names join into a task's full name and a cursor's key, so they hold no + or ^.
var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_. -]*$`)

// CheckName says whether a project, workflow or task can have a name.
func CheckName(what, name string) error {
	if utf8.RuneCountInString(name) > 128 || !validName.MatchString(name) {
		return fault.New(fault.Invalid, "%q cannot be a %s's name: use up to 128 letters, digits, _ . and -", name, what)
	}
	return nil
}

// Workflow is one .dig file.
type Workflow struct {
	Name string
	Zone *time.Location
	// Schedule is nil for a workflow that runs only when asked.
	Schedule *Schedule
	// SLA is nil for a workflow that may take any time.
	SLA  *SLA
	Root *Task
}

// Task is an operator with its parameters, or a group of tasks.
type Task struct {
	Place
	// Name is the full name, such as +flow+parent+child.
	Name     string
	Operator Operator
	// Command is the operator's own value.
	Command  *Node
	Children []*Task
	// OnError runs after the task has failed for good.
	OnError *Task

	// params is a block of the keys beside the operator.
	params          Node
	exports         []*Node
	parallel, retry *Node
	// do and elseDo are copied, under another name, each time that the operator runs them.
	do, elseDo *Task
	source     *source
}

// source is the file that some tasks come from.
type source struct {
	// folder is where their paths start.
	folder string
	// calls is the chain of files that led to this one, which is the last.
	calls []string
}

// Subtasks returns the children, and then the task for errors.
func (t *Task) Subtasks() []*Task {
	if t.OnError == nil {
		return t.Children
	}
	return append(slices.Clip(t.Children), t.OnError)
}

// All returns the task and every task below it, in the order of the file.
func (t *Task) All() []*Task {
	all := []*Task{t}
	for _, task := range t.Subtasks() {
		all = append(all, task.All()...)
	}
	return all
}

// Parse reads the workflow in a file, and reports all that is unsupported in it.
func Parse(files Reader, file string) (*Workflow, error) {
	return parse(&yamlReader{files: files}, Place{file, 1}, file, nil)
}

// ParseAll reads the workflows at the top of a project. A file that another
// includes is a part of that one, not a workflow. So is one that another calls,
// unless it has a schedule.
func ParseAll(files Files) ([]*Workflow, error) {
	names := slices.DeleteFunc(files.Names(), func(name string) bool { return path.Ext(name) != Extension || path.Dir(name) != "." })
	parsed, failures, includes := map[string]*Workflow{}, map[string]error{}, map[string][]string{}
	calls := map[string][]string{}
	for _, name := range names {
		reader := &yamlReader{files: files}
		parsed[name], failures[name] = parse(reader, Place{name, 1}, name, nil)
		includes[name], calls[name] = reader.seen, reader.called
	}
	for name, called := range calls {
		scheduled := func(other string) bool { return parsed[other] != nil && parsed[other].Schedule != nil }
		includes[name] = append(includes[name], slices.DeleteFunc(called, scheduled)...)
	}
	var workflows []*Workflow
	var problems []error
	for _, name := range names {
		holds := func(other string) bool {
			return slices.Contains(includes[other], name) && !slices.Contains(includes[name], other)
		}
		if !slices.ContainsFunc(names, holds) {
			workflows, problems = append(workflows, parsed[name]), append(problems, failures[name])
		}
	}
	if len(workflows) == 0 {
		return nil, fault.New(fault.Invalid, "the project has no workflow; put a NAME.dig file at the top of its folder")
	}
	return workflows, errors.Join(problems...)
}

// parse reads the file that a place names. callers are the files that led to it.
func parse(reader *yamlReader, from Place, file string, callers []string) (*Workflow, error) {
	w := &Workflow{Name: strings.TrimSuffix(path.Base(file), Extension), Zone: time.UTC}
	if err := CheckName("workflow", w.Name); err != nil {
		return nil, err
	}
	root, err := reader.file(from, file, 0)
	if err != nil {
		return nil, err
	}
	p := &parser{reader: reader, source: &source{folder: path.Dir(file), calls: append(slices.Clip(callers), file)}}
	if node := root.Member("timezone"); node != nil {
		if w.Zone, err = record.Zone(node.Text); err != nil {
			return nil, node.Errorf("timezone: %w", err)
		}
	}
	if node := root.Member("schedule"); node != nil {
		w.Schedule, err = parseSchedule(node, w.Zone)
		p.fail(err)
	}
	if node := root.Member("sla"); node != nil {
		w.SLA = p.sla("+"+w.Name, node)
	}
	root.Items = slices.DeleteFunc(root.Items, func(n *Node) bool { return n.Key == "timezone" || n.Key == "schedule" || n.Key == "sla" })
	w.Root = p.task("+"+w.Name, root)
	if p.tasks > maxTasks || p.exports > maxExports {
		return nil, root.Errorf("a workflow may have at most %d tasks and %d exported variables", maxTasks, maxExports)
	}
	return w, errors.Join(p.problems...)
}

type parser struct {
	reader         *yamlReader
	source         *source
	tasks, exports int
	problems       []error
}

func (p *parser) fail(err error) {
	const mostShown = 20
	if err != nil && len(p.problems) < mostShown {
		p.problems = append(p.problems, err)
	}
}

func (p *parser) task(name string, block *Node) *Task {
	p.tasks++
	task := &Task{Place: block.Place, Name: name, source: p.source}
	if block.Kind != Block {
		p.fail(block.Errorf("%s needs an operator, such as td_load>:, or +tasks, indented below it", name))
		return task
	}
	for _, member := range block.Items {
		p.member(task, member)
	}
	switch {
	case task.Operator != "" && len(task.Children) > 0:
		p.fail(task.Command.Errorf("%s has both an operator and +tasks; move %s into a task of its own", name, task.Operator))
	case task.do == nil && (task.Operator.repeats() || task.Operator == If && task.elseDo == nil):
		p.fail(task.Command.Errorf("%s needs the tasks to run, indented under _do: beside it", task.Operator))
	case task.elseDo != nil && task.Operator != If, task.do != nil && task.Operator != If && !task.Operator.repeats():
		p.fail(block.Errorf("_do goes with %s or a loop such as %s, and _else_do with %[1]s", If, ForEach))
	case task.Operator == "" && len(task.params.Items) > 0:
		stray := task.params.Items[0]
		p.fail(stray.Errorf("%s is not supported here; a task's name starts with +, an operator ends with >, and variables go under _export", stray.Key))
	case task.Operator == "" && len(task.Children) == 0:
		p.fail(block.Errorf("%s has nothing to run; give it an operator or +tasks", name))
	}
	return task
}

func (p *parser) member(task *Task, member *Node) {
	switch key := member.Key; {
	case strings.HasPrefix(key, "+"):
		if err := CheckName("task", key[1:]); err != nil {
			p.fail(member.Errorf("%w", err))
		}
		task.Children = append(task.Children, p.task(task.Name+key, member))
	case strings.HasSuffix(key, ">"):
		p.operator(task, member)
	case key == "_error":
		task.OnError = p.task(task.Name+errorSuffix, member)
	case key == "_do":
		task.do = p.task(task.Name+"+"+key, member)
	case key == "_else_do":
		task.elseDo = p.task(task.Name+"+"+key, member)
	case key == "_export" && (member.Kind == Block || member.Kind == Null):
		task.exports = flatten("", member.Items)
		p.exports += len(task.exports)
	case key == "_export":
		p.fail(member.Errorf("_export must be a block of `name: value` lines"))
	case key == "_parallel":
		task.parallel = member
	case key == "_retry":
		task.retry = member
	case strings.HasPrefix(key, "_"):
		p.fail(member.Errorf("%s is not supported; Sluice has _export, _parallel, _retry, _error, _do and _else_do", key))
	default:
		task.params.Items = append(task.params.Items, member)
	}
}

func (p *parser) operator(task *Task, member *Node) {
	operator := Operator(member.Key)
	if _, known := parameters[operator]; !known {
		p.fail(member.Errorf("the operator %s is not supported; Sluice has %s", operator, operatorNames()))
	} else if task.Operator != "" {
		p.fail(member.Errorf("%s already has the operator %s; give %s a task of its own", task.Name, task.Operator, operator))
	}
	task.Operator, task.Command = operator, member
	if operator == Call {
		p.reader.called = append(p.reader.called, task.Path(calledFile(member.Text)))
	}
	// Parameters may be indented under the operator as well as beside it.
	if member.Kind == Block && !operator.takesBlock() {
		task.params.Items = append(task.params.Items, member.Items...)
		task.Command = &Node{Place: member.Place, Key: member.Key}
	}
}

// flatten gives the values in nested blocks dotted keys.
func flatten(prefix string, members []*Node) (flat []*Node) {
	for _, member := range members {
		named := *member
		named.Key = prefix + member.Key
		if member.Kind == Block {
			flat = append(flat, flatten(named.Key+".", member.Items)...)
		} else {
			flat = append(flat, &named)
		}
	}
	return flat
}
