package queries

import (
	"cmp"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"sluice/connectors/option"
	"sluice/db/record"
	"sluice/handlers/console/planform"
	"sluice/jobs/query"
	"sluice/views/kit"
	view "sluice/views/pages/queries"
)

// valuesOf fills the editor's fields.
func valuesOf(q query.Saved) option.Values {
	into := cmp.Or(q.Into, &query.Destination{Database: q.Database})
	values := option.Values{
		view.NameField: q.Name, view.DatabaseField: q.Database, view.SQLField: q.SQL, view.EngineField: q.Engine,
		view.WritesField: strconv.FormatBool(q.Into != nil), view.IntoDatabaseField: into.Database, view.IntoTableField: into.Table,
		view.ModeField: string(cmp.Or(into.Mode, record.Append)), view.KeysField: strings.Join(into.MergeKeys, ", "),
		view.PausedField: strconv.FormatBool(q.Paused),
	}
	maps.Copy(values, planform.Values(q.Schedule, view.Unscheduled))
	if q.OnChange {
		values[kit.FrequencyField] = view.OnChange
	}
	return values
}

// typed lays a form over the fields that it leaves out, as it does those that are hidden.
func typed(form url.Values) option.Values {
	values := valuesOf(query.Saved{Order: query.Order{Database: form.Get(view.DatabaseField)}})
	for name, sent := range form {
		values[name] = kit.Chosen(sent)
	}
	// A form sends its line ends as CRLF, which would change a string that spans lines.
	values[view.SQLField] = strings.ReplaceAll(values[view.SQLField], "\r\n", "\n")
	return values
}

// engineOf is Hive only for a query that came with that engine, and has kept it.
func engineOf(values option.Values) string {
	if values[view.EngineField] == view.Hive {
		return view.Hive
	}
	return ""
}

// savedOf is the reverse of valuesOf.
func savedOf(id int64, values option.Values) (query.Saved, error) {
	text := func(name string) string { return strings.TrimSpace(values[name]) }
	q := query.Saved{ID: id, Name: text(view.NameField), Order: query.Order{Spec: query.Spec{SQL: values[view.SQLField], Engine: engineOf(values)}, Database: text(view.DatabaseField)}}
	if id != 0 {
		q.Seen = text(view.SeenField)
	}
	if text(view.WritesField) == "true" {
		q.Into = &query.Destination{
			Database: text(view.IntoDatabaseField), Table: text(view.IntoTableField),
			Mode: record.Mode(text(view.ModeField)), MergeKeys: query.SplitKeys(text(view.KeysField)),
		}
	}
	if text(kit.FrequencyField) == view.Unscheduled {
		return q, nil
	}
	var err error
	q.Paused = text(view.PausedField) == "true"
	q.OnChange = text(kit.FrequencyField) == view.OnChange
	if q.OnChange {
		return q, nil
	}
	q.Schedule, err = planform.Plan(values)
	return q, err
}
