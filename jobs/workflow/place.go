package workflow

import (
	"strings"

	"sluice/db/storage/naming"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// place is a database, or a table in one.
type place struct{ database, table string }

func (p place) String() string { return strings.TrimSuffix(p.database+"."+p.table, ".") }

// database reads the name of a database in which the actor is to do an action.
// Without a node, it is the task's own.
func (s *session) database(step *dig.Step, node *dig.Node, action access.Action) string {
	if node == nil {
		node = step.Param("database")
	}
	if node == nil {
		step.Fail(step.Command.Errorf("%s needs a database; add `database: NAME` to the task, or to `td:` under _export", step.Operator))
		return ""
	}
	value := step.Value(node)
	name := nameIn(value)
	if !value.Pending {
		s.checkDatabase(step, node, name, action)
	}
	return name
}

// nameIn ignores the case of a name, as SQL does.
func nameIn(value dig.Value) string { return strings.ToLower(value.String()) }

func (s *session) checkDatabase(step *dig.Step, node *dig.Node, name string, action access.Action) {
	err := naming.Check("database", name)
	if err == nil {
		err = s.actor.May(action, access.Database(name))
	}
	step.FailAt(node, err)
}

// table reads the name of a table to change: TABLE in the task's database, or DATABASE.TABLE.
func (s *session) table(step *dig.Step, node *dig.Node) place {
	value := step.Value(node)
	database, table, qualified := strings.Cut(nameIn(value), ".")
	if !qualified {
		database, table = s.database(step, nil, access.Write), database
	}
	if !value.Pending {
		step.FailAt(node, naming.Check("table", table))
		if qualified {
			s.checkDatabase(step, node, database, access.Write)
		}
	}
	return place{database, table}
}
