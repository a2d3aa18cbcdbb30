package queries

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/jobs/export/destination"
	"sluice/views/kit"
	view "sluice/views/pages/queries"
)

// prefixOf keeps the connectors' options apart from each other, and from the editor's own fields.
func prefixOf(spec connectors.Spec) string { return spec.Type + "_" }

// offerExports fills in the editor's choice of destinations. current is the one that the query has, or nil.
func (h *Handlers) offerExports(c echo.Context, editor *view.Editor, current *destination.Destination) error {
	destinations := h.Queries.Destinations
	usable, err := destinations.Usable(httpio.Caller(c))
	if err != nil {
		return err
	}
	chosen := view.NoExport
	switch {
	case current == nil:
	case slices.ContainsFunc(usable, func(a catalog.Authentication) bool { return a.ID == current.AuthenticationID }):
		chosen = fmt.Sprint(current.AuthenticationID)
	case editor.ID != 0:
		chosen = view.KeepExport
		editor.Export.Choices = []option.Item{{Value: view.KeepExport, Label: current.URL}}
	}
	editor.Values[view.ExportField] = cmp.Or(editor.Values[view.ExportField], chosen)
	for _, writer := range destinations.Connectors.Writers() {
		spec := writer.Spec()
		settings := view.ExportSettings{Options: kit.Options{Set: spec.Destination.Options, Prefix: prefixOf(spec)}}
		for _, saved := range usable {
			if saved.Type == spec.Type {
				settings.Authentications = append(settings.Authentications, fmt.Sprint(saved.ID))
				editor.Export.Choices = append(editor.Export.Choices, option.Item{Value: fmt.Sprint(saved.ID), Label: saved.Name + " (" + spec.Name + ")"})
			}
		}
		if current != nil && current.Type == spec.Type {
			settings.Options.Values = current.Options
		}
		if settings.Authentications != nil {
			editor.Export.Settings = append(editor.Export.Settings, settings)
		}
	}
	return nil
}

// readExport returns the destination that a form chose, and leaves what was typed in the editor.
// Its errors name the inputs.
func (h *Handlers) readExport(c echo.Context, editor *view.Editor, current *destination.Destination) (*destination.Destination, error) {
	chosen := editor.Values[view.ExportField]
	switch chosen {
	case view.NoExport:
		return nil, nil
	case view.KeepExport:
		return current, nil
	}
	i := slices.IndexFunc(editor.Export.Settings, func(s view.ExportSettings) bool { return slices.Contains(s.Authentications, chosen) })
	if i < 0 {
		return nil, fault.Field(view.ExportField, "this is no longer there, or no longer shared; choose another")
	}
	options := &editor.Export.Settings[i].Options
	options.Values = kit.ReadOptions(options.Set, options.Prefix, c.Request().Form)
	ctx, actor := httpio.Caller(c)
	prepared, err := h.Queries.Destinations.Prepare(ctx, actor, destination.Form{Authentication: chosen, Options: options.Values}, nil)
	if err != nil {
		options.Errors = kit.ErrorsOf(err, options.Prefix)
	}
	if editor.Values[view.WritesField] == "true" {
		err = errors.Join(err, fault.Field(view.ExportField, "cannot go with writing the result to a table; choose one of the two"))
	}
	return prepared, err
}
