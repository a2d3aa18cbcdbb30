// Package naming says what databases, tables and columns may be called.
package naming

import (
	"regexp"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

const (
	maxNameLength = 128
	// MaxColumnBytes keeps the widest table's declaration well within the SQL that a query may have.
	MaxColumnBytes = 255
	// OwnPrefix starts the name of all that Sluice keeps for itself in a file.
	OwnPrefix = "_sluice"
	// RowID is the one name for SQLite's row id that no column may take.
	RowID = "_rowid_"
)

var (
	notInName  = regexp.MustCompile(`[^a-z0-9_]+`)
	columnName = regexp.MustCompile(`^[\pL\p{Nd}\pM_]+$`)
	// A database's name is also a file's, on any system.
	reservedForDatabases = regexp.MustCompile(`^(main|temp|con|prn|aux|nul|com[0-9]|lpt[0-9])$`)
)

// Check says whether name can be that of a "database" or a "table".
func Check(what, name string) error {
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

// CheckColumn accepts the names that a load could give a column.
func CheckColumn(name string) error {
	switch {
	case len(name) > MaxColumnBytes:
		return fault.New(fault.Invalid, "A column name has at most %d bytes", MaxColumnBytes)
	case name == RowID:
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
	return Internal(name)
}

// Internal reports whether a name belongs to Sluice or to SQLite.
func Internal(name string) bool {
	return strings.HasPrefix(name, OwnPrefix) || strings.HasPrefix(name, "sqlite_") || name == "dbstat"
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

// FindColumn returns a column's position, or a fault that suggests another name.
func FindColumn(table string, columns []record.Column, name string) (int, error) {
	names := record.ColumnNames(columns)
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	return 0, fault.New(fault.Invalid, "Table '%s' has no column %q%s", table, name, fault.Suggest(name, names))
}
