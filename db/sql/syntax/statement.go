package syntax

import "strings"

// Statement is one statement of a script.
type Statement struct {
	Span
	// Source is the whole script, which every Span refers to.
	Source  string
	Dialect Dialect
	// Body is a *Query or one of the types below.
	Body any
	// Parameters counts the ? marks.
	Parameters int
}

// Text returns the source of the statement, or of any node in it.
func (s Statement) Text(node interface{ Where() Span }) string {
	return s.Source[node.Where().Start:node.Where().End]
}

// Query returns the query that the statement is or holds, or nil.
func (s Statement) Query() *Query {
	switch body := s.Body.(type) {
	case *Query:
		return body
	case *Explain:
		return body.Query
	case *CreateTable:
		return body.Query
	case *CreateView:
		return body.Query
	case *Insert:
		return body.Query
	}
	return nil
}

type (
	// Explain is EXPLAIN, or SQLite's EXPLAIN QUERY PLAN.
	Explain struct{ Query *Query }
	// CreateTable has a Query, or Columns with types. With a Query, Columns may rename its columns.
	CreateTable struct {
		Name                   TableName
		OrReplace, IfNotExists bool
		Columns                []ColumnDefinition
		// Properties are those of WITH (name = value).
		Properties map[string]Expr
		Query      *Query
		NoData     bool
	}
	CreateView struct {
		Name                                 TableName
		OrReplace, IfNotExists, Materialized bool
		Query                                *Query
	}
	// Insert is INSERT INTO, or Hive's INSERT OVERWRITE TABLE. VALUES is a Query too.
	Insert struct {
		Name      TableName
		Overwrite bool
		Columns   []string
		Query     *Query
	}
	// Delete has a nil Filter if it deletes every row.
	Delete struct {
		Name   TableName
		Filter Expr
	}
	Drop struct {
		Name                         TableName
		View, Materialized, IfExists bool
	}
	// Refresh is REFRESH MATERIALIZED VIEW.
	Refresh struct{ Name TableName }
	// Show is SHOW or DESCRIBE. What is "catalogs", "schemas", "tables", "columns", "functions",
	// "session", "create table", "create view" or "create materialized view".
	Show struct {
		What string
		// Name has only a Catalog for schemas, and no Table for tables.
		Name         TableName
		Like, Escape *string
	}
	// DescribePrepared is DESCRIBE INPUT, or DESCRIBE OUTPUT.
	DescribePrepared struct {
		Name   string
		Output bool
	}
	Prepare struct {
		Name      string
		Statement Statement
	}
	// Execute names a prepared statement, or has the SQL of EXECUTE IMMEDIATE.
	Execute struct {
		Name, SQL string
		Using     []Expr
	}
	Deallocate struct{ Name string }
	Use        struct{ Catalog, Database string }
	// Session is SET SESSION, or RESET SESSION if it has no Value.
	Session struct {
		Name  string
		Value Expr
	}
	// Transaction is "start", "commit" or "rollback".
	Transaction struct{ Action string }
)

// ColumnDefinition is a column of CREATE TABLE.
type ColumnDefinition struct {
	Span
	Name    string
	Type    TypeName
	NotNull bool
}

func (p *parser) statement() Statement {
	defer p.nest()()
	start := p.peek().Start
	p.parameters = 0
	body := p.statementBody()
	return Statement{Span: p.from(start), Source: p.source, Dialect: p.dialect, Body: body, Parameters: p.parameters}
}

func (p *parser) statementBody() any {
	switch {
	case p.accept("explain"):
		p.accept("query", "plan")
		return &Explain{p.query()}
	case p.accept("create"):
		return p.create()
	case p.is("insert"):
		return p.insert()
	case p.accept("delete", "from"):
		return &Delete{Name: p.tableName(), Filter: p.clause("where")}
	case p.accept("drop"):
		return p.drop()
	case p.accept("refresh"):
		p.expect("materialized")
		p.expect("view")
		return &Refresh{p.tableName()}
	case p.accept("show"):
		return p.show()
	case p.accept("describe"), p.accept("desc"):
		return p.describe()
	case p.accept("prepare"):
		name := p.name()
		p.expect("from")
		return &Prepare{Name: name, Statement: p.statement()}
	case p.accept("execute"):
		return p.execute()
	case p.accept("deallocate"):
		p.accept("prepare")
		return &Deallocate{p.name()}
	case p.accept("use"):
		name := p.databaseName()
		return &Use{Catalog: name.Catalog, Database: name.Database}
	case p.accept("set", "session"):
		return &Session{Name: strings.Join(p.dottedName().Parts, "."), Value: p.clause("=")}
	case p.accept("reset", "session"):
		return &Session{Name: strings.Join(p.dottedName().Parts, ".")}
	case p.is("start", "transaction"), p.is("commit"), p.is("rollback"):
		action := p.next().text
		for p.peek().kind == wordToken || p.is(",") {
			p.next()
		}
		return &Transaction{action}
	case p.is("with"), p.is("select"), p.is("values"), p.is("table"), p.is("("):
		return p.queryOrInsert()
	}
	if word := p.peek(); word.kind == wordToken && otherStatements[word.text] {
		p.fail(word.Span, "%s statements are not supported", strings.ToUpper(word.text))
	}
	p.expected("a statement such as SELECT")
	return nil
}

var otherStatements = wordSet("update merge alter truncate grant revoke call comment analyze set pragma attach vacuum reindex begin")

// queryOrInsert also reads Hive's WITH ... INSERT, whose query's Span then covers the whole statement.
func (p *parser) queryOrInsert() any {
	start, q := p.peek().Start, &Query{}
	p.with(q)
	if !p.is("insert") {
		return p.queryAfterWith(start, q)
	}
	insert := p.insert()
	q.Body, q.Span = insert.Query, p.from(start)
	insert.Query = q
	return insert
}

func (p *parser) create() any {
	orReplace, materialized := p.accept("or", "replace"), p.accept("materialized")
	if !materialized && p.accept("table") {
		return p.createTable(orReplace)
	}
	if !p.accept("view") {
		p.expected("TABLE or VIEW")
	}
	view := &CreateView{OrReplace: orReplace, Materialized: materialized, IfNotExists: p.accept("if", "not", "exists"), Name: p.tableName()}
	p.comment()
	p.expect("as")
	view.Query = p.query()
	return view
}

func (p *parser) createTable(orReplace bool) *CreateTable {
	table := &CreateTable{OrReplace: orReplace, IfNotExists: p.accept("if", "not", "exists"), Name: p.tableName()}
	if p.is("(") {
		table.Columns = parenthesized(p, p.columnDefinition)
	}
	p.comment()
	if p.accept("with") {
		table.Properties = map[string]Expr{}
		parenthesized(p, func() string {
			name := p.name()
			p.expect("=")
			table.Properties[name] = p.expression()
			return name
		})
	}
	if p.accept("as") {
		table.Query = p.query()
		table.NoData = p.accept("with", "no", "data")
		p.accept("with", "data")
		return table
	}
	if table.Columns == nil {
		p.expected("AS or a list of columns")
	}
	for _, column := range table.Columns {
		if column.Type.Name == "" {
			p.fail(column.Span, "column %s needs a type", column.Name)
		}
	}
	return table
}

func (p *parser) columnDefinition() ColumnDefinition {
	column := ColumnDefinition{Span: p.peek().Span, Name: p.name()}
	if !p.is(",") && !p.is(")") {
		column.Type = p.typeName()
		column.NotNull = p.accept("not", "null")
		p.comment()
	}
	return column
}

func (p *parser) comment() {
	if p.accept("comment") {
		p.text()
	}
}

func (p *parser) insert() *Insert {
	p.expect("insert")
	insert := &Insert{Overwrite: p.accept("overwrite")}
	if !insert.Overwrite {
		p.expect("into")
	}
	p.accept("table")
	insert.Name = p.tableName()
	if p.is("(") && !p.startsQuery() {
		insert.Columns = parenthesized(p, p.name)
	}
	insert.Query = p.query()
	return insert
}

func (p *parser) drop() *Drop {
	drop := &Drop{Materialized: p.accept("materialized"), View: p.accept("view")}
	if !drop.View && (drop.Materialized || !p.accept("table")) {
		p.expected("TABLE or VIEW")
	}
	drop.IfExists = p.accept("if", "exists")
	drop.Name = p.tableName()
	return drop
}

func (p *parser) show() *Show {
	show := &Show{}
	from := func() bool { return p.accept("from") || p.accept("in") }
	switch {
	case p.is("catalogs"), p.is("functions"), p.is("session"):
		show.What = p.next().text
	case p.accept("schemas"), p.accept("databases"):
		show.What = "schemas"
		if from() {
			show.Name.Catalog = p.name()
		}
	case p.accept("tables"):
		show.What = "tables"
		if from() {
			show.Name = p.databaseName()
		}
	case p.accept("columns", "from"), p.accept("columns", "in"):
		show.What, show.Name = "columns", p.tableName()
	case p.accept("create", "table"):
		show.What, show.Name = "create table", p.tableName()
	case p.accept("create", "view"):
		show.What, show.Name = "create view", p.tableName()
	case p.accept("create", "materialized", "view"):
		show.What, show.Name = "create materialized view", p.tableName()
	default:
		p.expected("CATALOGS, SCHEMAS, TABLES, COLUMNS FROM, FUNCTIONS or CREATE TABLE")
	}
	if p.accept("like") {
		show.Like = new(p.text())
		if p.accept("escape") {
			show.Escape = new(p.text())
		}
	}
	return show
}

func (p *parser) describe() any {
	if (p.is("input") || p.is("output")) && p.ahead(1).isName() {
		return &DescribePrepared{Output: p.next().text == "output", Name: p.name()}
	}
	return &Show{What: "columns", Name: p.tableName()}
}

func (p *parser) execute() *Execute {
	execute := &Execute{}
	if p.is("immediate") && p.ahead(1).kind == stringToken {
		p.next()
		execute.SQL = p.text()
	} else {
		execute.Name = p.name()
	}
	if p.accept("using") {
		execute.Using = list(p, p.expression)
	}
	return execute
}

func (p *parser) tableName() TableName {
	name := p.dottedName()
	if len(name.Parts) > 3 {
		p.fail(name.Span, "a table's name is table, database.table or catalog.database.table")
	}
	parts := append(make([]string, 3-len(name.Parts)), name.Parts...)
	return TableName{Span: name.Span, Catalog: parts[0], Database: parts[1], Table: parts[2]}
}

func (p *parser) databaseName() TableName {
	name := p.tableName()
	if name.Catalog != "" {
		p.fail(name.Span, "a database's name is database or catalog.database")
	}
	return TableName{Span: name.Span, Catalog: name.Database, Database: name.Table}
}
