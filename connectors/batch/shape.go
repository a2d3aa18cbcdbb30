package batch

import (
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/record"
)

// timeField holds a log record's time, under whatever name Batch gave it.
const timeField = "event_date"

// natives are the attributes that Batch defines, without their $.
var natives = []record.Field{
	{Name: "email_address", Type: record.String},
	{Name: "email_marketing", Type: record.String},
	{Name: "email_open_tracking_consent", Type: record.String},
	{Name: "phone_number", Type: record.String},
	{Name: "sms_marketing", Type: record.String},
	{Name: "push_subscriptions"},
	{Name: "topic_preferences"},
	{Name: "language", Type: record.String},
	{Name: "region", Type: record.String},
	{Name: "city", Type: record.String},
	{Name: "timezone", Type: record.String},
	{Name: "creation_date", Type: record.Timestamp},
	{Name: "install_date", Type: record.Timestamp},
	{Name: "last_activity", Type: record.Timestamp},
	{Name: "last_visit_date", Type: record.Timestamp},
	{Name: "last_email_marketing_click", Type: record.Timestamp},
	{Name: "last_email_marketing_open", Type: record.Timestamp},
	{Name: "last_email_transactional_click", Type: record.Timestamp},
	{Name: "last_email_transactional_open", Type: record.Timestamp},
}

var identifiers = []record.Field{
	{Name: "profile_id", Type: record.String},
	{Name: "custom_id", Type: record.String},
	{Name: "installation_id", Type: record.String},
	{Name: "installation_ids"},
}

// shape declares only what the source asks for by name, and the time field,
// which Sluice fills. Batch's other field names are not documented.
func shape(values option.Values) connectors.Shape {
	var fields []record.Field
	for _, name := range values.List(identifiersOption) {
		fields = append(fields, fieldNamed(identifiers, name))
	}
	if readsLog(values) {
		fields = append(fields, record.Field{Name: timeField, Type: record.Timestamp})
		return connectors.Shape{Fields: fields, TimeField: timeField, Windowed: true}
	}
	for _, key := range attributeKeys(values) {
		fields = append(fields, attributeField(key))
	}
	return connectors.Shape{Fields: fields}
}

// attributeKeys lists the requested attributes as Batch spells them.
func attributeKeys(values option.Values) []string {
	return slices.Concat(values.List(nativeOption), values.List(customOption))
}

// attributeField keeps a custom "city" apart from "$city" even if the native one
// was not requested, so that requesting it later moves no column.
func attributeField(key string) record.Field {
	switch {
	case key[0] == '$':
		return fieldNamed(natives, key[1:])
	case fieldNamed(natives, key).Name != "", isIdentifier(key):
		return record.Field{Name: attributesGroup.path(key)}
	default:
		return record.Field{Name: key}
	}
}

func isIdentifier(name string) bool { return fieldNamed(identifiers, name).Name != "" }

func fieldNamed(fields []record.Field, name string) record.Field {
	if i := slices.IndexFunc(fields, func(field record.Field) bool { return field.Name == name }); i >= 0 {
		return fields[i]
	}
	return record.Field{}
}
