package plan

import (
	"cmp"
	"fmt"
	"slices"

	"sluice/db/fault"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

// relation checks a part of FROM. Only UNNEST and LATERAL can read the fields before it.
func (c checker) relation(node syntax.Relation, before []field) (Relation, []field) {
	c = c.step(node, 1)
	switch node := node.(type) {
	case *syntax.Table:
		return c.table(node)
	case *syntax.Derived:
		if node.Lateral {
			c.scope = &scope{fields: before, outer: c.scope}
			return c.lateral(node)
		}
		q := c.query(node.Query)
		columns, fields := c.declare(c.renamed(q.Columns, node.Alias), node.Alias)
		return &Derived{Query: q, Columns: columns}, fields
	case *syntax.Unnest:
		c.scope = &scope{fields: before, outer: c.scope}
		c.clause = clause{name: "UNNEST"}
		return c.unnest(node)
	case *syntax.Sample:
		return c.sample(node)
	}
	return c.join(node.(*syntax.Join), before)
}

// declare makes columns of the innermost query's input.
func (c checker) declare(described []Column, alias syntax.Alias) (columns []*Column, fields []field) {
	c.step(alias, len(described))
	for _, column := range described {
		column.owner = c.within[len(c.within)-1]
		columns = append(columns, &column)
		fields = append(fields, field{table: alias.Name, name: column.Name, value: reference(&column)})
	}
	return columns, fields
}

func (c checker) table(node *syntax.Table) (Relation, []field) {
	alias := node.Alias
	alias.Name = cmp.Or(alias.Name, node.Name.Table)
	if named := c.named.find(node.Name.Table); named != nil && node.Name.Database == "" {
		named.query.Recursive = named.query.Recursive || named.query.Query == nil
		columns, fields := c.declare(c.renamed(named.columns, alias), alias)
		return &Derived{Named: named.query, Columns: columns}, fields
	}
	table := c.findTable(node.Name)
	c.noteRead(table, "")
	relation, fields := c.read(node, table, alias)
	for i := range fields {
		if node.Alias.Name == "" {
			fields[i].database = table.Database
		}
		if alias.Columns == nil {
			fields[i].origin = table
		} else if table.View == "" {
			c.noteRead(table, table.Columns[i].Name)
		}
	}
	return relation, fields
}

func (c checker) findTable(name syntax.TableName) *Table {
	key := [2]string{cmp.Or(name.Database, c.database), name.Table}
	if table := c.tables[key]; table != nil {
		return table
	}
	table, err := c.Catalog.Table(key[0], key[1])
	if err != nil {
		syntax.Abort(err)
	}
	if table == nil {
		known := c.Catalog.TableNames(key[0])
		for named := c.named; named != nil; named = named.outer {
			known = append(known, named.name)
		}
		c.fail(name, "there is no table %s.%s%s", key[0], key[1], fault.Suggest(name.Table, known))
	}
	c.tables[key] = table
	return table
}

func (c checker) read(node *syntax.Table, table *Table, alias syntax.Alias) (Relation, []field) {
	if table.View != "" {
		q := c.view(node, table)
		columns, fields := c.declare(c.renamed(q.Columns, alias), alias)
		return &Derived{Query: q, Columns: columns}, fields
	}
	stored := table.Columns
	if alias.Columns != nil {
		stored = slices.DeleteFunc(slices.Clone(stored), func(column TableColumn) bool { return column.Hidden })
	}
	described := mapSlice(stored, func(column TableColumn) Column { return Column{Name: column.Name, Type: column.Type} })
	columns, fields := c.declare(c.renamed(described, alias), alias)
	for i, column := range stored {
		fields[i].hidden = column.Hidden
	}
	if table.Rows == nil {
		return &Scan{Table: table, Columns: columns}, fields
	}
	values := &Values{Columns: columns}
	for _, row := range table.Rows {
		cells := make([]*Expr, len(columns))
		for i, column := range columns {
			cells[i] = c.constant(node, column.Type, row[i])
		}
		values.Rows = append(values.Rows, cells)
	}
	return values, fields
}

// view checks a view's query by itself, without the names around it.
func (c checker) view(node *syntax.Table, view *Table) *Query {
	if slices.Contains(c.views, view) {
		c.fail(node, "the view %s reads itself", view.Name)
	}
	inner := checker{
		session: c.session, source: view.View, database: view.Database, depth: c.depth,
		pinned: new(c.at(node)), views: append(slices.Clip(c.views), view),
	}
	inner.step(node, len(view.View)/100)
	statement, err := syntax.Parse(view.View, syntax.Trino)
	query, isQuery := statement.Body.(*syntax.Query)
	if !isQuery {
		inner.fail(node, "the SQL is not a query: %v", err)
	}
	return inner.query(query)
}

// lateral gathers a query's rows in an array and unnests that, since SQLite has no LATERAL.
func (c checker) lateral(node *syntax.Derived) (Relation, []field) {
	q := c.query(node.Query)
	gathered := wrap(q)
	rows := c.overRows(node, "array_agg", &Rows{}, c.internal(node, "row", gathered.Outputs...))
	gathered.Sets, gathered.Columns, gathered.Outputs = [][]int{nil}, []Column{{Type: rows.Type}}, []*Expr{rows}
	columns, fields := c.declare(c.renamed(q.Columns, node.Alias), node.Alias)
	return &Unnest{Args: []*Expr{c.scalar(node, gathered)}, Columns: columns, Lateral: q}, fields
}

func (c checker) sample(node *syntax.Sample) (Relation, []field) {
	q := &Query{}
	from, fields := c.enter(q, nil).relation(node.Of, nil)
	q.From = from
	for _, f := range fields {
		q.add(Column{Name: f.name}, c.enter(q, nil).use(f, node))
	}
	c.scope = nil
	q.Filter = c.define(node, "random() * 100 < $1", c.expr(node.Percent))
	columns, sampled := c.declare(q.Columns, syntax.Alias{Span: node.Span})
	for i := range fields {
		fields[i].value = sampled[i].value
	}
	return &Derived{Query: q, Columns: columns}, fields
}

func (c checker) join(node *syntax.Join, before []field) (Relation, []field) {
	left, leftFields := c.relation(node.Left, before)
	right, rightFields := c.relation(node.Right, slices.Concat(before, leftFields))
	if _, unnests := right.(*Unnest); unnests && (node.Kind == "right" || node.Kind == "full") {
		c.fail(node, "UNNEST and LATERAL can follow only CROSS JOIN, JOIN or LEFT JOIN")
	}
	join := &Join{Kind: node.Kind, Left: left, Right: right}
	if node.Using != nil {
		return join, c.using(node, join, leftFields, rightFields)
	}
	fields := slices.Concat(leftFields, rightFields)
	c.scope = &scope{fields: fields, outer: c.scope}
	c.clause = clause{name: "ON"}
	join.On = c.condition(node.On)
	return join, fields
}

// using joins on columns of the same names, each of which then comes first and once.
func (c checker) using(node *syntax.Join, join *Join, left, right []field) []field {
	var shared []field
	var conditions []*Expr
	for _, name := range node.Using {
		pair := []*Expr{c.lookUp(left, node, []string{name}), c.lookUp(right, node, []string{name})}
		if slices.Contains(pair, nil) {
			c.fail(node, "USING needs the column %s on both sides", name)
		}
		c.unify(node, "the two sides of USING", pair)
		conditions = append(conditions, c.internal(node, "=", pair...))
		value := pair[types.Bit(node.Kind == "right")]
		if node.Kind == "full" {
			value = c.build(node, Expr{Op: Coalesce, Type: value.Type, Args: pair})
		}
		shared = append(shared, field{name: name, value: value})
	}
	join.On = c.connect(node, And, conditions)
	fields := slices.Concat(left, right)
	for i, f := range fields {
		fields[i].qualifiedOnly = f.qualifiedOnly || slices.Contains(node.Using, f.name)
	}
	return append(shared, fields...)
}

func (c checker) unnest(node *syntax.Unnest) (Relation, []field) {
	unnest := &Unnest{Args: c.exprs(node.Args), Ordinality: node.Ordinality || node.Function == "posexplode"}
	alias := node.Alias
	if node.Function == "json_each" {
		unnest.Args = []*Expr{c.jsonMembers(node, unnest.Args)}
		alias.Name = cmp.Or(alias.Name, node.Function)
	}
	var described []Column
	for i, arg := range unnest.Args {
		if kind := arg.Type.Kind; kind == types.JSON || kind == types.Variant {
			arg = c.coerce(node, arg, types.Opened(jsonShape(node)))
			unnest.Args[i] = arg
		}
		if arg.Type.Kind != types.Array && arg.Type.Kind != types.Map {
			c.fail(node, "UNNEST takes an array or a map, not %s; for text, write split(x, ',') or json_parse(x)", arg.Type)
		}
		for _, t := range UnnestedTypes(arg.Type) {
			described = append(described, Column{Name: cmp.Or(t.Field, fmt.Sprint("_col", len(described))), Type: t})
		}
	}
	if unnest.Ordinality {
		described = append(described, Column{Name: "ordinality", Type: types.Of(types.Bigint)})
	}
	switch node.Function {
	case "json_each":
		described[0].Name, described[1].Name = "key", "value"
	case "posexplode":
		// Hive's position comes first, and counts from 0.
		alias.Columns = append(slices.Clone(alias.Columns[1:]), alias.Columns[0])
	}
	var fields []field
	unnest.Columns, fields = c.declare(c.renamed(described, alias), alias)
	if node.Function == "posexplode" {
		last := len(fields) - 1
		fields[last].value = c.define(node, "$1 - 1", fields[last].value)
		fields = append(fields[last:], fields[:last]...)
	}
	return unnest, fields
}

// jsonShape takes JSON for a map if the alias names a key and a value, and else for an array.
func jsonShape(node *syntax.Unnest) types.Kind {
	numbered := node.Ordinality || node.Function == "posexplode"
	if len(node.Args) == 1 && len(node.Alias.Columns)-int(types.Bit(numbered)) == 2 {
		return types.Map
	}
	return types.Array
}

func (c checker) jsonMembers(node *syntax.Unnest, args []*Expr) *Expr {
	switch len(args) {
	case 1:
		return c.define(node, "$each($document($1))", args...)
	case 2:
		return c.define(node, "$each(json_extract($document($1), $path($2)))", args...)
	}
	c.fail(node, "json_each takes JSON, and perhaps a path")
	return nil
}

// UnnestedTypes returns the types of the columns that an array or a map gives to UNNEST.
func UnnestedTypes(t types.Type) []types.Type {
	if t.Kind == types.Array && t.Args[0].Kind == types.Row {
		return t.Args[0].Args
	}
	return t.Args
}
