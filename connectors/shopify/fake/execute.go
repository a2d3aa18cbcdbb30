package fake

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// execution is one query being answered, under the store's lock.
type execution struct {
	*Store
	variables map[string]any
	errors    gqlerror.List
	warnings  []map[string]string
	// returned holds the most nodes that each connection gave, for the actual cost.
	returned map[*ast.Field]int
}

// fieldsOf flattens the fragments that apply to a type, or all if it is nil.
func fieldsOf(selections ast.SelectionSet, object *ast.Definition) []*ast.Field {
	var fields []*ast.Field
	spread := func(condition string, inner ast.SelectionSet) {
		if object == nil || condition == "" || slices.Contains(schema().PossibleTypes[condition], object) {
			fields = append(fields, fieldsOf(inner, object)...)
		}
	}
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			fields = append(fields, selection)
		case *ast.InlineFragment:
			spread(selection.TypeCondition, selection.SelectionSet)
		case *ast.FragmentSpread:
			spread(selection.Definition.TypeCondition, selection.Definition.SelectionSet)
		}
	}
	return fields
}

// object returns nil if a field that may not be null is, as GraphQL demands.
func (e *execution) object(record Record, kind *ast.Definition, selections ast.SelectionSet, path ast.Path) any {
	if kind.IsAbstractType() {
		kind = schema().Types[record.typeName()]
	}
	if err := e.mayRead(kind.Name); err != nil {
		return e.fail(path, err)
	}
	result, spoiled := map[string]any{}, false
	for _, field := range fieldsOf(selections, kind) {
		value := e.field(record, kind, field, append(path, ast.PathName(field.Alias)))
		spoiled = spoiled || value == nil && field.Definition.Type.NonNull
		result[field.Alias] = value
	}
	if spoiled {
		return nil
	}
	return result
}

func (e *execution) field(record Record, kind *ast.Definition, field *ast.Field, path ast.Path) any {
	if field.Name == "__typename" {
		return kind.Name
	}
	if err := e.mayRead(kind.Name + "." + field.Name); err != nil {
		return e.fail(path, err)
	}
	value, err := e.resolve(record, kind.Name, field)
	if err != nil {
		return e.fail(path, err)
	}
	return e.complete(value, field.Definition.Type, field.SelectionSet, path)
}

func (e *execution) fail(path ast.Path, err error) any {
	problem, ok := errors.AsType[*gqlerror.Error](err)
	if !ok {
		problem = gqlerror.Wrap(err)
	}
	problem.Path = slices.Clone(path)
	e.errors = append(e.errors, problem)
	return nil
}

// complete gives a resolved value the form that its type has in a reply.
func (e *execution) complete(value any, kind *ast.Type, selections ast.SelectionSet, path ast.Path) any {
	if value == nil && kind.NonNull {
		value = zero(kind)
	}
	switch value := value.(type) {
	case time.Time:
		return value.UTC().Format(time.RFC3339)
	case Record:
		if value == nil {
			return nil
		}
		return e.object(value, schema().Types[kind.Name()], selections, path)
	case []Record:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = e.complete(item, kind.Elem, selections, append(path, ast.PathIndex(i)))
		}
		if kind.Elem.NonNull && slices.ContainsFunc(list, func(item any) bool { return item == nil }) {
			return nil
		}
		return list
	}
	return value
}

var zeroScalars = map[string]any{
	"Boolean": false, "Int": 0, "Float": 0, "UnsignedInt64": "0", "Money": "0.00", "Decimal": "0.0", "CurrencyCode": "USD",
	"DateTime": time.Unix(0, 0), "ID": ID("Unknown", 0),
}

func zero(kind *ast.Type) any {
	definition := schema().Types[kind.Name()]
	switch {
	case kind.Elem != nil:
		return []Record{}
	case definition.Kind == ast.Object:
		return Record{}
	case definition.Kind == ast.Enum:
		return definition.EnumValues[0].Name
	case zeroScalars[definition.Name] != nil:
		return zeroScalars[definition.Name]
	}
	return ""
}

// arguments are a field's, with variables and defaults filled in.
type arguments map[string]any

func (e *execution) arguments(field *ast.Field) arguments { return field.ArgumentMap(e.variables) }

func (a arguments) text(name string) string { return Record(a).text(name) }

func (a arguments) number(name string) int {
	n, _ := strconv.Atoi(fmt.Sprint(a[name]))
	return n
}

func (a arguments) list(name string) []any {
	list, _ := a[name].([]any)
	return list
}
