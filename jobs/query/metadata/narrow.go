package metadata

import (
	"path"
	"regexp"
	"strings"

	"sluice/db/sql/syntax"
)

// For returns the catalog as a statement needs it. Drivers ask about one table at a time, and each
// question would otherwise describe them all. The query still applies its own filter.
func (c Catalog) For(statement syntax.Statement, parameters []syntax.Expr) Catalog {
	query, isQuery := statement.Body.(*syntax.Query)
	if !isQuery {
		return c
	}
	// With a second SELECT, another part of the query might need the rows that this one leaves out.
	text := strings.ToLower(statement.Text(statement))
	selection, isSelect := query.Body.(*syntax.Select)
	if !isSelect || len(query.With) > 0 || len(startsQuery.FindAllString(text, 2)) > 1 {
		return c
	}
	if from, isTable := selection.From.(*syntax.Table); isTable && from.Alias.Columns == nil {
		c.narrow(selection.Filter, parameters)
	}
	return c
}

var (
	startsQuery = regexp.MustCompile(`select\b|\(\s*table\b`)
	// plainPattern has nothing that path.Match would read in another way than LIKE does.
	plainPattern = regexp.MustCompile(`^([a-z0-9_%]|\\_)+$`)
	// An escaped _ becomes any character too, since matching too much does no harm.
	likeToGlob = strings.NewReplacer(`\_`, "?", "_", "?", "%", "*")
)

func (c *Catalog) narrow(filter syntax.Expr, parameters []syntax.Expr) {
	call, isCall := filter.(*syntax.Call)
	if !isCall {
		return
	}
	if call.Name == "and" {
		for _, part := range call.Args {
			c.narrow(part, parameters)
		}
		return
	}
	if call.Name != "=" && call.Name != "like" || len(call.Args) < 2 {
		return
	}
	column, isName := call.Args[0].(*syntax.Name)
	pattern := textOf(call.Args[1], parameters)
	otherEscape := len(call.Args) > 2 && textOf(call.Args[2], parameters) != `\`
	if !isName || !plainPattern.MatchString(pattern) || otherEscape {
		return
	}
	switch column.Parts[len(column.Parts)-1] {
	case "table_schema", "table_schem", "schema_name":
		c.schemaPattern = likeToGlob.Replace(pattern)
	case "table_name":
		c.tablePattern = likeToGlob.Replace(pattern)
	}
}

// textOf returns "" for anything but a string, or a ? that stands for one.
func textOf(value syntax.Expr, parameters []syntax.Expr) string {
	if mark, isMark := value.(*syntax.Parameter); isMark && 0 <= mark.Index && mark.Index < len(parameters) {
		value = parameters[mark.Index]
	}
	if literal, isLiteral := value.(*syntax.Literal); isLiteral && literal.Kind == syntax.String {
		return literal.Text
	}
	return ""
}

func matches(glob, name string) bool {
	matched, _ := path.Match(glob, name) // plainPattern has kept it valid
	return matched || glob == ""
}
