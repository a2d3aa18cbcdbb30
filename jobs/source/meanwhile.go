package source

import (
	"encoding/json"
	"slices"
	"strings"

	"sluice/db/fault"
)

// checkMeanwhile refuses a change that would undo what was saved after its form was opened.
func checkMeanwhile(opened, current, wanted Definition) error {
	was, is, will := settingsOf(opened), settingsOf(current), settingsOf(wanted)
	var undone []string
	for _, settings := range []map[string]string{was, is} {
		for path := range settings {
			if was[path] != is[path] && will[path] != is[path] && !slices.Contains(undone, path) {
				undone = append(undone, path)
			}
		}
	}
	if len(undone) == 0 {
		return nil
	}
	slices.Sort(undone)
	return fault.New(fault.Conflict, "This source was changed after this form was opened, and saving would undo that (%s). "+
		"Nothing was saved. Edit the source afresh", strings.Join(undone, ", "))
}

// settingsOf lists a definition's values by their paths, such as out.mode.
func settingsOf(d Definition) map[string]string {
	settings := map[string]string{"name": d.Name, "database": d.Database, "table": d.Table}
	schedule, _ := json.Marshal(d.Schedule) // plain values
	settings["schedule"] = string(schedule)
	addSettings(settings, "", d.Config.JSON())
	return settings
}

func addSettings(settings map[string]string, path string, value json.RawMessage) {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil {
		settings[path] = string(value)
		return
	}
	for name, member := range members {
		addSettings(settings, strings.TrimPrefix(path+"."+name, "."), member)
	}
}
