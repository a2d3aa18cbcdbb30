package fault

import (
	"slices"
	"strings"
)

// Remedy is one way out of a fault, or one alternative to what a note reports.
// It either changes Settings or takes an Action. A front end that has no way to
// do so leaves it out.
type Remedy struct {
	// Label is a short command that fits on a button, such as "Skip invalid rows".
	Label    string    `json:"label"`
	Settings []Setting `json:"settings,omitempty"`
	// Once applies the settings to one run, leaving the saved source as it is.
	Once   bool   `json:"once,omitempty"`
	Action Action `json:"action,omitempty"`
	Target Target `json:"target,omitzero"`
}

// Setting is a value for one key of a load config.
type Setting struct {
	// Key is a path, such as "in.parser.charset" or "out.force".
	Key string `json:"key"`
	// Value is empty when the person has to choose it.
	Value string `json:"value,omitempty"`
}

// Action is a remedy that is not a change of a load's settings.
type Action string

// The comment of each action names the fields of Target that it uses.
const (
	UndoJob         Action = "undo_job"          // Job
	ShowJob         Action = "show_job"          // Job
	ShowRejects     Action = "show_rejects"      // Job
	ShowLoads       Action = "show_loads"        // Database, Table
	ShowChecks      Action = "show_checks"       // Database, Table
	AddColumns      Action = "add_columns"       // Database, Table
	AllowNewColumns Action = "allow_new_columns" // Database, Table
	MakeColumnText  Action = "make_column_text"  // Database, Table, Name
	CreateDatabase  Action = "create_database"   // Database
	SaveAsSource    Action = "save_as_source"    // Database, Table
	CommitImport    Action = "commit_import"     // Name
	SetSecret       Action = "set_secret"        // Project, Name
	SetVariable     Action = "set_variable"      // Name
	RenameProject   Action = "rename_project"
	AddWarehouse    Action = "add_warehouse"
	CreateAPIKey    Action = "create_api_key"
	RestoreBackup   Action = "restore_backup"
	ChooseDataDir   Action = "choose_data_directory"
	RunOnServer     Action = "run_on_server"
	LoadDirectly    Action = "load_directly"
	ListTables      Action = "list_tables"
)

// Target is what an Action is done to.
type Target struct {
	Job      int64  `json:"job,omitempty"`
	Database string `json:"database,omitempty"`
	Table    string `json:"table,omitempty"`
	Project  string `json:"project,omitempty"`
	// Name is that of a column, a secret, a variable or a bulk import.
	Name string `json:"name,omitempty"`
}

// Set is the remedy of giving a key of the load config a value.
func Set(label, key, value string) Remedy {
	return Remedy{Label: label, Settings: []Setting{{Key: key, Value: value}}}
}

// Choose is the remedy of giving a key a value that only the person knows.
func Choose(label, key string) Remedy { return Set(label, key, "") }

// Do is the remedy of taking an action.
func Do(label string, action Action, target Target) Remedy {
	return Remedy{Label: label, Action: action, Target: target}
}

// And returns a remedy that also sets another key.
func (r Remedy) And(key, value string) Remedy {
	r.Settings = append(slices.Clip(r.Settings), Setting{Key: key, Value: value})
	return r
}

// ForOneRun returns a remedy that leaves the saved source as it is.
func (r Remedy) ForOneRun() Remedy {
	r.Once = true
	return r
}

// Automatic reports whether the load can be run again with r, with nothing more to ask.
func (r Remedy) Automatic() bool {
	return len(r.Settings) > 0 && !slices.ContainsFunc(r.Settings, func(s Setting) bool { return s.Value == "" })
}

const columnKeyPrefix = "out.column_options."

// ColumnKey is the key of one option, such as "type", of an input field.
func ColumnKey(field, option string) string { return columnKeyPrefix + field + "." + option }

// SplitColumnKey undoes ColumnKey. The field's name may hold dots.
func SplitColumnKey(key string) (field, option string, ok bool) {
	rest, ok := strings.CutPrefix(key, columnKeyPrefix)
	dot := strings.LastIndex(rest, ".")
	if !ok || dot < 0 {
		return "", "", false
	}
	return rest[:dot], rest[dot+1:], true
}

// Automatic returns the remedies with which a load can be run again at once.
// The console and the commands number them from 1, in this order.
func Automatic(remedies []Remedy) []Remedy {
	return slices.DeleteFunc(slices.Clone(remedies), func(r Remedy) bool { return !r.Automatic() })
}
