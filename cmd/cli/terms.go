package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sluice/db/fault"
)

// Terms is how a command words settings and remedies. Actions are other commands.
// Settings are keys of a load config, unless the command has Flags in its place.
type Terms struct {
	Flags []SettingFlag
	// ColumnFlag spells the flag that gives a field a type and perhaps a format, or returns "".
	ColumnFlag func(field, columnType, format string) string
	// NameFlag is the flag that takes FIELD=COLUMN, if there is one.
	NameFlag string
}

// SettingFlag is a flag, and the key of a load config that it sets.
type SettingFlag struct {
	Name, Key string
	// Sets is the value that a flag without one stands for.
	Sets string
}

// Unchosen stands for a value that the person has to supply.
const Unchosen = "VALUE"

// Explain returns an error whose message has the remedies of err, in these terms.
func (t Terms) Explain(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(fault.WordError(err, t))
}

// Tell prints a note, indented, with its remedies below it.
func (t Terms) Tell(note fault.Note) {
	for line := range strings.SplitSeq(note.Word(t), "\n") {
		Notef("  %s", line)
	}
}

// Field takes a whole key, or its last part.
func (t Terms) Field(name string) string {
	for _, flag := range t.Flags {
		if flag.Key == name || strings.HasSuffix(flag.Key, "."+name) {
			return "--" + flag.Name
		}
	}
	if _, _, ofColumn := fault.SplitColumnKey(name); t.ColumnFlag != nil && (ofColumn || name == "out.column_options") {
		return "--column-type"
	}
	return name
}

func (t Terms) Remedy(remedy fault.Remedy) string {
	switch {
	case remedy.Action != "":
		return commandFor(remedy.Action, remedy.Target)
	case t.Flags == nil:
		return fault.ConfigTerms{}.Remedy(remedy)
	}
	flags := t.flagsFor(remedy.Settings)
	if slices.Contains(flags, "") {
		return ""
	}
	return strings.Join(flags, " ")
}

// flagsFor has "" for a setting that no flag makes.
func (t Terms) flagsFor(settings []fault.Setting) []string {
	var flags []string
	var field, columnType, format string
	for _, setting := range settings {
		name, option, ofColumn := fault.SplitColumnKey(setting.Key)
		value := cmp.Or(setting.Value, Unchosen)
		switch {
		case !ofColumn:
			flags = append(flags, t.flagFor(setting))
		case option == "type":
			field, columnType = name, value
		case option == "format":
			field, format = name, value
		case option == "name" && t.NameFlag != "":
			flags = append(flags, "--"+t.NameFlag+" "+ShellWord(name+"="+value))
		default:
			return []string{""}
		}
	}
	if field != "" {
		flags = append(flags, t.ColumnFlag(field, columnType, format))
	}
	return flags
}

func (t Terms) flagFor(setting fault.Setting) string {
	for _, flag := range t.Flags {
		switch {
		case flag.Key != setting.Key:
		case flag.Sets == "":
			return "--" + flag.Name + " " + ShellWord(cmp.Or(setting.Value, Unchosen))
		case flag.Sets == setting.Value:
			return "--" + flag.Name
		case flag.Sets == "true" && setting.Value == "false":
			return "--" + flag.Name + "=false"
		}
	}
	return ""
}

var plainWord = regexp.MustCompile(`^[\pL\pN_.,:/%=@+-]+$`)

// ShellWord quotes a value if a shell would not take it as it is.
func ShellWord(value string) string {
	if plainWord.MatchString(value) {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

// commandFor returns "" for an action that no command takes.
func commandFor(action fault.Action, on fault.Target) string {
	switch action {
	case fault.UndoJob:
		return fmt.Sprintf("sluice job:undo %d", on.Job)
	case fault.ShowRejects:
		return fmt.Sprintf("sluice job:rejects %d", on.Job)
	case fault.ShowChecks:
		return fmt.Sprintf("sluice check:list %s %s", on.Database, on.Table)
	case fault.AddColumns:
		return fmt.Sprintf("sluice schema:add %s %s NAME:TYPE", on.Database, on.Table)
	case fault.AllowNewColumns:
		return fmt.Sprintf("sluice table:update %s %s --detect-schema true", on.Database, on.Table)
	case fault.MakeColumnText:
		return fmt.Sprintf("sluice table:retype %s %s %s string", on.Database, on.Table, ShellWord(on.Name))
	case fault.CreateDatabase:
		return "sluice db:create " + on.Database
	case fault.SaveAsSource:
		return fmt.Sprintf("sluice connector:create NAME CRON %s %s CONFIG", on.Database, on.Table)
	case fault.CommitImport:
		return "sluice import:commit " + ShellWord(on.Name)
	case fault.SetSecret:
		return fmt.Sprintf("sluice workflow secrets --project %s --set %s", ShellWord(on.Project), ShellWord(on.Name))
	case fault.SetVariable:
		return "add -p " + ShellWord(on.Name+"="+Unchosen)
	case fault.RenameProject:
		return "add --project NAME"
	case fault.AddWarehouse:
		return "sluice warehouse:add"
	case fault.CreateAPIKey:
		return "sluice apikey:create NAME"
	case fault.RestoreBackup:
		return "sluice restore FILE"
	case fault.ChooseDataDir:
		return "add --data DIR"
	case fault.RunOnServer:
		return "run the command there, without --endpoint"
	case fault.ShowJob:
		return fmt.Sprint("sluice job:show ", on.Job)
	case fault.ListTables:
		return "sluice connector:tables --config CONFIG"
	case fault.LoadDirectly:
		return "sluice load FILE DB.TABLE"
	}
	return ""
}

// RerunTerms are those of a load that has failed, and can be run again with a remedy.
type RerunTerms struct {
	Terms
	JobID    int64
	Problems []fault.Note
}

func (t RerunTerms) Remedy(remedy fault.Remedy) string {
	var offered []fault.Remedy
	for _, problem := range t.Problems {
		offered = append(offered, fault.Automatic(problem.Remedies)...)
	}
	inConfig := t.Terms.Remedy(remedy)
	switch at := slices.IndexFunc(offered, func(r fault.Remedy) bool { return r.Label == remedy.Label }); at {
	case -1:
		return inConfig
	case 0:
		return fmt.Sprintf("%s, or run `sluice job:rerun %d --remedy`", inConfig, t.JobID)
	default:
		return fmt.Sprintf("%s, or run `sluice job:rerun %d --remedy=%d`", inConfig, t.JobID, at+1)
	}
}
