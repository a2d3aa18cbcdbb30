package plan

import (
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

// field is a name that an expression can use.
type field struct {
	// database and table are the qualifiers that it answers to.
	database, table string
	name            string
	value           *Expr
	// hidden leaves it out of *, and qualifiedOnly also has it need its table's name, as after USING.
	hidden, qualifiedOnly bool
	// origin is the table or view whose column it is.
	origin *Table
}

// scope has the fields of one FROM, or the parameters of one lambda.
type scope struct {
	fields []field
	outer  *scope
}

// namedScope is a query of WITH, and those before it.
type namedScope struct {
	name    string
	query   *NamedQuery
	columns []Column
	outer   *namedScope
}

func (n *namedScope) find(name string) *namedScope {
	for n != nil && n.name != name {
		n = n.outer
	}
	return n
}

// under reports whether the field answers to a qualifier: [[catalog,] database,] table.
func (f field) under(qualifier []string) bool {
	switch n := len(qualifier); n {
	case 0:
		return !f.qualifiedOnly
	case 1:
		return f.table == qualifier[0]
	default:
		return n <= 3 && f.table == qualifier[n-1] && f.database == qualifier[n-2]
	}
}

// lookUp returns the value of the one field of a name, or nil.
func (c checker) lookUp(fields []field, at syntax.Expr, parts []string) *Expr {
	qualifier, name := parts[:len(parts)-1], parts[len(parts)-1]
	c.steps += len(fields) / 100
	var found *field
	for i := range fields {
		f := &fields[i]
		if !strings.EqualFold(f.name, name) || !f.under(qualifier) {
			continue
		}
		if found != nil && !Equal(found.value, f.value) {
			if found.table != f.table && found.table != "" && f.table != "" {
				c.fail(at, "column %s is ambiguous; write %s.%[1]s or %[3]s.%[1]s", name, found.table, f.table)
			}
			c.fail(at, "column %s is ambiguous, since two columns have that name; rename one with AS", name)
		}
		found = f
	}
	if found == nil {
		return nil
	}
	return c.use(*found, at)
}

// use returns a field's value, and records that it is read.
func (c checker) use(f field, at syntax.Expr) *Expr {
	if f.origin != nil {
		c.noteRead(f.origin, f.name)
	}
	value := *f.value
	value.At = c.at(at)
	value.Find(func(e *Expr) bool {
		for _, q := range slices.Backward(c.within) {
			if e.Op != Reference || q == e.Column.owner {
				break
			}
			q.outer = append(q.outer, e)
		}
		return false
	})
	return &value
}

func (c checker) find(at syntax.Expr, parts []string) *Expr {
	var lists [][]field
	for s := c.scope; s != nil; s = s.outer {
		lists = append(lists, s.fields)
	}
	// The select list's names never hide a lambda's parameters.
	own := slices.IndexFunc(lists, func(fields []field) bool { return len(fields) == 0 || fields[0].value.Op != Variable })
	if own >= 0 && len(parts) == 1 {
		lists = slices.Insert(lists, own+int(types.Bit(!c.clause.outputsFirst)), c.clause.outputs)
	}
	for _, fields := range lists {
		if found := c.lookUp(fields, at, parts); found != nil {
			return found
		}
	}
	return nil
}

// name resolves a column, which may be followed by fields of a row.
func (c checker) name(name *syntax.Name) *Expr {
	for n := min(len(name.Parts), 4); n > 0; n-- {
		value := c.find(name, name.Parts[:n])
		if value == nil || n < len(name.Parts) && value.Type.Kind != types.Row && c.hasTable(name.Parts[0]) {
			continue
		}
		for _, part := range name.Parts[n:] {
			value = c.rowField(name, value, part)
		}
		return value
	}
	if value, isSet := c.Session[strings.Join(name.Parts, ".")]; isSet {
		return c.constant(name, types.Of(types.Varchar), value)
	}
	c.missingColumn(name)
	return nil
}

func (c checker) visible() (fields []field) {
	for s := c.scope; s != nil; s = s.outer {
		fields = append(fields, s.fields...)
	}
	return fields
}

func (c checker) hasTable(name string) bool {
	return slices.ContainsFunc(c.visible(), func(f field) bool { return f.table == name })
}

func (c checker) missingColumn(name *syntax.Name) {
	qualifier, column := name.Parts[:len(name.Parts)-1], name.Parts[len(name.Parts)-1]
	var columns, tables []string
	for _, f := range c.visible() {
		tables = append(tables, f.table)
		if f.under(qualifier) && !f.hidden {
			columns = append(columns, f.name)
		}
	}
	suggestion := fault.Suggest(column, columns)
	switch {
	case len(qualifier) > 0 && columns == nil:
		c.fail(name, "no table is called %s here; a table that has an alias answers only to that%s", strings.Join(qualifier, "."), fault.Suggest(qualifier[0], tables))
	case slices.Contains(c.clause.aliases, column):
		c.fail(name, "%s cannot use %s, which the select list names; repeat its expression, or put the query in WITH", c.clause.name, column)
	case suggestion == "" && c.definition == nil && c.source[name.Start] == '"':
		suggestion = "; double quotes make a name, and text needs single ones"
	}
	c.fail(name, "there is no column %s%s", strings.Join(name.Parts, "."), suggestion)
}

func (c checker) rowField(at syntax.Expr, row *Expr, name string) *Expr {
	if kind := row.Type.Kind; kind == types.JSON || kind == types.Variant {
		c.fail(at, "JSON has no fields; write json_extract_scalar(x, '$.%s') or x['%[1]s']", name)
	}
	i := slices.IndexFunc(row.Type.Args, func(t types.Type) bool { return t.Field == name })
	if i < 0 || row.Type.Kind != types.Row {
		c.fail(at, "a value of type %s has no field %s", row.Type, name)
	}
	return c.internal(at, "$field", row, c.constant(at, types.Of(types.Bigint), int64(i+1)))
}
