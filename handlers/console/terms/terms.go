// Package terms words settings as the console's forms label them, and turns
// remedies into links.
package terms

import (
	"fmt"
	"strings"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/views/kit"
	"sluice/views/pages"
	"sluice/views/pages/imports"
	"sluice/views/pages/workbench"
	"sluice/views/pages/workflows"
)

// Form is the terms of a source's forms. It offers the remedies whose settings
// they have. Actions are left to Links.
type Form struct {
	Connector connectors.Spec
}

// outputFields are the keys of the out block that the wizard has inputs for.
var outputFields = option.Set{
	{Name: "mode", Label: "Method"},
	{Name: "merge_keys", Label: "Merge Keys"},
	{Name: "repeated_keys", Label: "Repeated Keys", Choices: []option.Item{{Value: "last", Label: "Keep the last row"}}},
	{Name: "skip_held_rows", Label: "Skip the rows that the table has", Kind: option.Bool},
	{Name: "time_column", Label: "Timestamp-based Partition Key"},
	{Name: "default_timezone", Label: "Data Storage Timezone"},
	{Name: "stop_on_invalid_record", Label: "Invalid rows", Choices: []option.Item{{Value: "false", Label: "Set them aside"}}},
}

// find takes a whole key, or only its last part.
func (f Form) find(key string) (option.Field, bool) {
	for _, block := range []struct {
		prefix string
		fields option.Set
	}{{"in.", f.Connector.Source}, {"in.", f.Connector.Authentication}, {"out.", outputFields}, {"in.parser.", format.Options}} {
		for _, field := range block.fields {
			if !field.Internal && (key == field.Name || key == block.prefix+field.Name) {
				return field, true
			}
		}
	}
	return option.Field{}, false
}

func (f Form) Field(name string) string {
	if field, found := f.find(name); found {
		return field.Label
	}
	return name
}

func (f Form) Remedy(remedy fault.Remedy) string {
	var steps []string
	for _, setting := range remedy.Settings {
		step := f.step(setting)
		if step == "" {
			return ""
		}
		steps = append(steps, step)
	}
	return strings.Join(steps, " and ")
}

// step says how to make one setting, or returns "" if no form has it.
func (f Form) step(setting fault.Setting) string {
	if name, part, ok := fault.SplitColumnKey(setting.Key); ok {
		if setting.Value == "" {
			return fmt.Sprintf("set the %s of “%s”", part, name)
		}
		return fmt.Sprintf("set the %s of “%s” to “%s”", part, name, setting.Value)
	}
	if setting.Key == "out.date_order" || setting.Key == "out.number_format" {
		// The wizard settles these for each column.
		return "answer for the column in Data Settings"
	}
	field, found := f.find(setting.Key)
	switch {
	case !found:
		return ""
	case setting.Value == "":
		return fmt.Sprintf("set “%s”", field.Label)
	case field.Kind == option.Bool && setting.Value == "true":
		return fmt.Sprintf("turn on “%s”", field.Label)
	}
	value := setting.Value
	for _, choice := range field.Choices {
		if choice.Value == setting.Value && choice.Label != "" {
			value = choice.Label
		}
	}
	return fmt.Sprintf("set “%s” to “%s”", field.Label, value)
}

// Links returns a link for each remedy whose action a page of the console takes.
func Links(remedies []fault.Remedy) []kit.Action {
	var links []kit.Action
	for _, remedy := range remedies {
		if path := pathFor(remedy.Action, remedy.Target); path != "" {
			links = append(links, kit.Action{Label: remedy.Label, Href: path})
		}
	}
	return links
}

func pathFor(action fault.Action, on fault.Target) string {
	table := workbench.Place{Database: on.Database, Name: on.Table}
	switch action {
	case fault.UndoJob:
		return pages.JobPath(on.Job) + "/undo"
	case fault.ShowLoads:
		return table.Path("/loads")
	case fault.ShowChecks:
		return table.Path("/checks")
	case fault.AddColumns, fault.MakeColumnText:
		return table.Path("/schema")
	case fault.AllowNewColumns:
		return table.Path("/settings")
	case fault.CommitImport:
		return imports.Path(on.Name)
	case fault.SetSecret:
		return workflows.ProjectPath(on.Project)
	}
	return ""
}
