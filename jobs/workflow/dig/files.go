package dig

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/db/fault"
)

const (
	// Extension ends the name of a workflow's file.
	Extension = ".dig"

	maxFiles        = 1000
	maxFileBytes    = 1 << 20
	maxProjectBytes = 2 << 20
)

// Reader returns a project's file by its clean, relative path.
type Reader interface {
	Read(name string) (string, error)
}

// Files is a project in memory: the text of each file, by path.
type Files map[string]string

func (f Files) Read(name string) (string, error) {
	text, found := f[name]
	if !found {
		return "", fs.ErrNotExist
	}
	return text, nil
}

// Names lists the paths in order.
func (f Files) Names() []string { return slices.Sorted(maps.Keys(f)) }

// Check refuses a project that is too large, or holds what no workflow could name.
func (f Files) Check() error {
	total := 0
	for name, text := range f {
		total += len(text)
		switch {
		case !fs.ValidPath(name):
			return fault.New(fault.Invalid, "%q is not a path inside the project", name)
		case len(text) > maxFileBytes:
			return fault.New(fault.TooLarge, "%s is larger than the 1 MiB that a project's file may be", name)
		case !utf8.ValidString(text):
			return fault.New(fault.Invalid, "%s is not UTF-8 text; save it in that encoding", name)
		}
	}
	if len(f) > maxFiles || total > maxProjectBytes {
		return fault.New(fault.TooLarge, "a project may have at most %d files, of 2 MiB together", maxFiles)
	}
	return nil
}

// Inside cleans a path that a place names, and refuses one that leaves the project.
func Inside(from Place, name string) (string, error) {
	clean := path.Clean(name)
	if !fs.ValidPath(clean) || clean == "." || strings.ContainsAny(clean, `\:`) {
		return "", from.Errorf("%q is not a file inside the project's folder; give a relative path, with / between its parts", name)
	}
	return clean, nil
}

// ReadText returns the file that a place names, as one scalar.
func ReadText(files Reader, from Place, name string) (*Node, error) {
	name, err := Inside(from, name)
	if err != nil {
		return nil, err
	}
	text, err := files.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, from.Errorf("the project has no file %s", name)
	} else if err != nil {
		return nil, from.Errorf("cannot read %s: %w", name, err)
	}
	return &Node{Place: Place{name, 1}, Kind: Scalar, Text: text}, nil
}

// IsConfig reports whether the argument of td_load> is a file, rather than a saved source.
func IsConfig(name string) bool { return path.Ext(name) == ".yml" || path.Ext(name) == ".yaml" }

// Gather reads some workflows' files and those that they name, and no others.
// Mistakes in them are left for Parse; it fails only on a file it cannot take.
func Gather(folder fs.FS, names []string, params map[string]string) (Files, error) {
	g := &gatherer{folder: folder, files: Files{}, visited: map[string]bool{}}
	for _, name := range names {
		if _, err := g.Read(name); err != nil {
			return nil, err
		}
		g.workflow(name, params)
	}
	return g.files, g.err
}

type gatherer struct {
	folder fs.FS
	files  Files
	err    error
	// visited holds the workflows that have been gone through, and steps counts their tasks.
	visited map[string]bool
	steps   int
}

func (g *gatherer) Read(name string) (string, error) {
	if text, found := g.files[name]; found || g.err != nil {
		return text, g.err
	}
	text, err := readFile(g.folder, name)
	if err == nil {
		g.files[name] = text
		err = g.files.Check()
	}
	if !errors.Is(err, fs.ErrNotExist) {
		g.err = err
	}
	return text, err
}

func readFile(folder fs.FS, name string) (string, error) {
	// Opening a pipe would wait for ever.
	if info, err := fs.Stat(folder, name); err != nil {
		return "", fault.New(fault.Invalid, "cannot read %s: %w", name, errors.Unwrap(err))
	} else if !info.Mode().IsRegular() {
		return "", fault.New(fault.Invalid, "%s is not an ordinary file", name)
	}
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	return strings.TrimPrefix(string(text), "\ufeff"), err
}

func (g *gatherer) workflow(name string, params map[string]string) {
	g.visited[name] = true
	workflow, err := Parse(g, name)
	if err != nil {
		return
	}
	// Any time will do, since every file that a name could fit is taken.
	clock := Clock{Now: func() time.Time { return time.Time{} }, Zone: workflow.Zone}
	scope := NewScope(clock, nil, params).Lenient(map[string]bool{})
	root := g.task(workflow.Root, scope)
	if workflow.SLA != nil && workflow.SLA.Task != nil {
		g.task(workflow.SLA.Task, root)
	}
}

func (g *gatherer) task(task *Task, outer Scope) Scope {
	step, _ := task.Enter(outer) // The scope is usable up to the mistake.
	g.steps++
	if g.steps > MaxRunTasks {
		return step.Scope
	}
	for _, branch := range step.Branches(g, nil, true) {
		g.task(branch.Task, branch.Scope)
	}
	if task.OnError != nil {
		g.task(task.OnError, step.Scope)
	}
	for _, name := range g.named(step) {
		switch {
		case (task.Operator == Call || task.Operator == Require) && !g.visited[name]:
			g.workflow(name, outer.params)
		case task.Operator == Load:
			_, _ = ReadYAML(g, task.Place, name)
		default:
			_, _ = ReadText(g, task.Place, name)
		}
	}
	return step.Scope
}

// endings are those of the files that each operator may name through a variable.
var endings = map[Operator][]string{
	Query: {".sql"}, ForEachRow: {".sql"}, Load: {".yml", ".yaml"}, Mail: {".txt", ".html"}, Call: {Extension}, Require: {Extension},
}

var anyReference = regexp.MustCompile(`\$\{[^}]*\}`)

// named lists the files that a task may read. A later run may give a variable
// another value, so every file that fits is taken.
func (g *gatherer) named(step *Step) []string {
	fitting := endings[step.Operator]
	if fitting == nil || step.Command.Kind != Scalar {
		return nil
	}
	pattern := anyReference.ReplaceAllString(step.Command.Text, "*")
	if step.Operator == Call {
		pattern = calledFile(pattern)
	}
	pattern = step.Path(pattern)
	if step.Operator == Require {
		pattern = calledFile(path.Base(pattern)) // Workflows are at the top.
	}
	names, _ := fs.Glob(g.folder, pattern) // A bad pattern fits none.
	names = slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(path.Base(name), ".") || !slices.Contains(fitting, path.Ext(name))
	})
	value, err := step.Scope.Expand(step.Command)
	if err == nil && !value.Pending && !slices.Contains(fitting, Extension) && (step.Operator != Load || IsConfig(value.String())) {
		names = append(names, step.Path(value.String()))
	}
	return names
}
