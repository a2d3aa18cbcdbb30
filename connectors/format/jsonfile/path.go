package jsonfile

import "strings"

// Path is the keys and indexes that lead to a value.
type Path []string

var (
	fromPointer = strings.NewReplacer("~1", "/", "~0", "~")
	toPointer   = strings.NewReplacer("/", "~1", "~", "~0")
)

// ParsePath reads a JSON pointer (/data/items) or a dotted path ($.data.items).
// "/" and "$" are the whole value.
func ParsePath(path string) Path {
	pointer, isPointer := strings.CutPrefix(path, "/")
	if !isPointer {
		return strings.FieldsFunc(strings.TrimPrefix(path, "$"), func(r rune) bool { return r == '.' })
	}
	if pointer == "" {
		return nil
	}
	steps := strings.Split(pointer, "/")
	for i, step := range steps {
		steps[i] = fromPointer.Replace(step)
	}
	return steps
}

// String returns the path as a JSON pointer.
func (p Path) String() string {
	steps := make([]string, len(p))
	for i, step := range p {
		steps[i] = toPointer.Replace(step)
	}
	return "/" + strings.Join(steps, "/")
}
