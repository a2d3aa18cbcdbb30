package warehouse

import (
	"regexp"
	"strings"

	"sluice/db/fault"
)

const (
	maxNameLength = 128
	// ownPrefix starts the name of all that Sluice keeps for itself in a file.
	ownPrefix = "_sluice"
)

var (
	notInName  = regexp.MustCompile(`[^a-z0-9_]+`)
	columnName = regexp.MustCompile(`^[\pL\p{Nd}\pM_]+$`)
	// A database's name is also a file's, on any system.
	reservedForDatabases = regexp.MustCompile(`^(main|temp|con|prn|aux|nul|com[0-9]|lpt[0-9])$`)
)

// CheckName says whether name can be that of a "database" or a "table".
func CheckName(what, name string) error {
	what = strings.ToLower(what)
	var problem string
	switch {
	case name == "":
		return fault.New(fault.Invalid, "A %s needs a name", what)
	case len(name) > maxNameLength:
		return fault.New(fault.Invalid, "A %s name has at most %d characters", what, maxNameLength)
	case notInName.MatchString(name):
		problem = "use only lower-case letters a to z, digits and _"
	case reserved(what, name):
		problem = "it is reserved"
	default:
		return nil
	}
	return fault.New(fault.Invalid, "%q cannot be a %s name: %s (try %q)", name, what, problem, respell(what, name))
}

// checkColumnName accepts the names that a load could give a column.
func checkColumnName(name string) error {
	switch {
	case name == rowID:
		return fault.New(fault.Invalid, "%q cannot be a column name: it is reserved", name)
	case !columnName.MatchString(name) || name != strings.ToLower(name):
		return fault.New(fault.Invalid, "%q cannot be a column name: use only lower-case letters, digits and _", name)
	}
	return nil
}

func reserved(what, name string) bool {
	if what == "database" {
		return reservedForDatabases.MatchString(name)
	}
	return internalTable(name)
}

// internalTable reports whether a name belongs to Sluice or to SQLite.
func internalTable(name string) bool {
	return strings.HasPrefix(name, ownPrefix) || strings.HasPrefix(name, "sqlite_") || name == "dbstat"
}

func respell(what, name string) string {
	name = strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "_"), "_")
	switch {
	case name == "":
		return "my_" + what
	case reserved(what, name):
		name = "my_" + name
	}
	return name[:min(len(name), maxNameLength)]
}
