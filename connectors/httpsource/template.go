package httpsource

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/connectors/option"
	"sluice/db/fault"
)

// placeholder stands for a field of a parent record, as in /tickets/{id}/comments.
var placeholder = regexp.MustCompile(`\{([\w.-]+)\}`)

// template is a path that is read once, or once for each record of its parent.
type template struct {
	path string
	// parent is nil unless the path has placeholders.
	parent *template
	// from is where in the path the placeholders start that the parent's records
	// fill. Those before it belong to the parent's own parents.
	from int
}

func templateOf(values option.Values) *template {
	if parent := values[parentOption]; parent != "" {
		return &template{path: values[pathOption], parent: nestedTemplate(parent)}
	}
	return nestedTemplate(values[pathOption])
}

// nestedTemplate takes what precedes the last segment with a placeholder to be the parent's path.
func nestedTemplate(whole string) *template {
	withoutQuery, _, _ := strings.Cut(whole, "?")
	places := placeholder.FindAllStringIndex(withoutQuery, -1)
	if places == nil {
		return &template{path: whole, from: len(whole)}
	}
	from := max(strings.LastIndex(withoutQuery[:places[len(places)-1][0]], "/"), 0)
	return &template{path: whole, parent: nestedTemplate(whole[:from]), from: from}
}

// segments returns the parts of a path that are not placeholders, without a file's ending.
func segments(whole string) []string {
	withoutQuery, _, _ := strings.Cut(whole, "?")
	literal := placeholder.ReplaceAllString(withoutQuery, "")
	return strings.FieldsFunc(strings.TrimSuffix(literal, path.Ext(literal)), func(r rune) bool { return r == '/' })
}

// noun is what the path lists: comments, for /tickets/{id}/comments.json.
func (t *template) noun() string {
	if all := segments(t.path); len(all) > 0 {
		return all[len(all)-1]
	}
	return "parent"
}

// fields lists what the path takes from each record of its parent.
func (t *template) fields() []string {
	var fields []string
	for _, match := range placeholder.FindAllStringSubmatch(t.path[t.from:], -1) {
		if !slices.Contains(fields, match[1]) {
			fields = append(fields, match[1])
		}
	}
	return fields
}

// columns names the fields that tell a record's parents apart, the outermost first: tickets_id.
func (t *template) columns() []string {
	if t.parent == nil {
		return nil
	}
	columns := t.parent.columns()
	for _, field := range t.fields() {
		columns = append(columns, t.parent.noun()+"_"+strings.ReplaceAll(field, ".", "_"))
	}
	return columns
}

// place is a template's path for one parent record.
type place struct {
	path string
	// parents has the JSON value of each of the template's columns.
	parents []string
}

// below returns the template's place for a record that was found at a place of
// its parent. ok is false if the record lacks a value that the path needs.
func (t *template) below(above place, record gjson.Result) (found place, ok bool, err error) {
	found.parents = slices.Clone(above.parents)
	rest := t.path[t.from:]
	for _, field := range t.fields() {
		value := at(record, field)
		switch text(value) {
		case "":
			return found, false, nil
		case ".", "..":
			return found, false, fault.Field(pathOption, "a parent record has %s at %s, which would lead to another path", value.Raw, field)
		}
		found.parents = append(found.parents, value.Raw)
		rest = strings.ReplaceAll(rest, "{"+field+"}", escape(text(value)))
	}
	found.path = rest
	if t.from > 0 {
		found.path = above.path + rest
	}
	return found, true, nil
}
