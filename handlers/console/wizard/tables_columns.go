package wizard

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/storage/naming"
	"sluice/handlers/console/respond"
	"sluice/jobs/source/config"
	"sluice/jobs/source/tableset"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

// tableKey keeps, among the typed steps, the form of one table.
func tableKey(name string) string { return "table:" + name }

// applyOverrides lays the forms of single tables over their overrides, and keeps what those forms have no field for.
func (p *picker) applyOverrides() {
	overrides := maps.Collect(maps.All(p.change.Config.In.Overrides))
	for _, m := range p.members {
		form := p.draft.Typed[tableKey(m.Name)]
		if form == nil {
			continue
		}
		key, override := cmp.Or(m.OverrideKey, m.Name), readOverride(m, form)
		overrides[key] = override
		if reflect.ValueOf(override).IsZero() {
			delete(overrides, key)
		}
	}
	p.change.Config.In.Overrides = overrides
}

func readOverride(m *tableset.Member, form url.Values) config.Override {
	override := m.Override
	override.Table = strings.TrimSpace(form.Get(view.TableField))
	if len(m.Columns) > 0 {
		override.Hash, override.LeaveOut = nil, nil
	}
	for _, column := range m.Columns {
		switch form.Get(view.ColumnField(column)) {
		case view.HashColumn:
			override.Hash = append(override.Hash, column)
		case view.DropColumn:
			override.LeaveOut = append(override.LeaveOut, column)
		}
	}
	// A table of new rows may hold more than the source still has, which a whole reading would drop.
	if m.Method != connectors.Changes {
		return override
	}
	override.In = override.In.With(option.Values{connectors.Incremental: "false"})
	if form.Get(view.WholeField) != "true" {
		delete(override.In, connectors.Incremental)
	}
	if len(override.In) == 0 {
		override.In = nil
	}
	return override
}

// member returns the table that the address names, or nil.
func (p *picker) member() (*tableset.Member, error) {
	if err := p.prepare(); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(p.members, func(m *tableset.Member) bool { return m.Name == p.c.QueryParam(view.TableParam) })
	if i < 0 {
		return nil, nil
	}
	return p.members[i], nil
}

func (p *picker) showColumns() error {
	m, err := p.member()
	if m == nil {
		return respond.Done(p.c, view.TablesPath(p.draft.ID), "", err)
	}
	return respond.Page(p.c, view.TableColumnsPage(p.frame(), tableColumns(m)))
}

func (p *picker) submitColumns() error {
	m, err := p.member()
	if m == nil {
		return respond.Done(p.c, view.TablesPath(p.draft.ID), "", err)
	}
	form := maps.Clone(p.c.Request().PostForm)
	delete(form, kit.CSRFField)
	m.Override = readOverride(m, form)
	if name := m.Override.Table; name != "" {
		if err := naming.Check("table", name); err != nil {
			refusal, frame := fault.Field(view.TableField, "%w", err), p.frame()
			frame.Errors = kit.ErrorsOf(refusal, "")
			return respond.Form(p.c, refusal, view.TableColumnsPage(frame, tableColumns(m)))
		}
	}
	p.draft.Typed[tableKey(m.Name)] = form
	return respond.Done(p.c, view.TablesPath(p.draft.ID), "", p.Sources.SaveDraft(p.ctx, p.actor, p.draft))
}

func tableColumns(m *tableset.Member) view.TableColumns {
	way := m.Way()
	page := view.TableColumns{
		TableRow: view.TableRow{Name: m.Name, Method: string(m.Method), Why: m.Why}, Table: m.Override.Table, Usual: m.Into,
		CanBeWhole: m.Method == connectors.Changes, Whole: way.Method == connectors.Whole,
	}
	among := func(names []string, column string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return tableset.ResolveColumn(m.Columns, name) == column })
	}
	for _, name := range m.Columns {
		column := view.TableColumn{Name: name, Choice: view.StoreColumn, InKey: among(way.Key, name)}
		if among(m.Override.LeaveOut, name) {
			column.Choice = view.DropColumn
		} else if among(m.Override.Hash, name) {
			column.Choice = view.HashColumn
		}
		page.Columns = append(page.Columns, column)
	}
	return page
}
