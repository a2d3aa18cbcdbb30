// Package credentials carries saved options through a form that never holds
// their secrets.
package credentials

import (
	"net/url"
	"slices"

	"sluice/connectors/option"
	"sluice/db/secret"
	"sluice/views/kit"
)

// Form shows saved options, in which each secret is secret.Mask. With none
// saved, it shows the presets.
func Form(set option.Set, prefix string, saved option.Values) kit.Options {
	form := kit.Options{Set: set, Prefix: prefix, Values: saved, Removable: true}
	if saved == nil {
		form.Values = set.Presets()
	}
	for _, name := range set.Secrets().Names() {
		if saved[name] == secret.Mask {
			form.Saved = append(form.Saved, name)
		}
	}
	return form
}

// Read fills a form in with what was sent. Its Values then have secret.Mask for
// each saved secret that applies, was left empty and is not to be removed.
func Read(form *kit.Options, sent url.Values) {
	form.Values, form.Removed = kit.ReadOptions(form.Set, form.Prefix, sent), sent[kit.RemoveField]
	resolved, _ := form.Set.Resolve(form.Values) // mistakes are reported on saving
	for _, field := range form.Set.Secrets() {
		kept := slices.Contains(form.Saved, field.Name) && !slices.Contains(form.Removed, field.Name)
		if kept && form.Values[field.Name] == "" && field.Applies(resolved) {
			form.Values[field.Name] = secret.Mask
		}
	}
}
