package setup

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/jobs/query/chart"
)

// schema is as much of JSON Schema as the files need.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Examples    []string           `json:"examples,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	// Others is false, or the schema of every other property.
	Others      any                `json:"additionalProperties,omitempty"`
	If          *schema            `json:"if,omitempty"`
	Then        *schema            `json:"then,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// textTypes are all that YAML may take text without quotes for.
var textTypes = []string{"string", "number", "boolean", "null"}

// enums has the values of the types that have few.
var enums = map[reflect.Type][]string{
	reflect.TypeFor[record.Mode]():       textsOf(record.Modes...),
	reflect.TypeFor[catalog.ChartKind](): textsOf(chart.Kinds...),
	reflect.TypeFor[catalog.CheckKind](): textsOf(catalog.UniqueCheck, catalog.NotNullCheck, catalog.ValuesCheck,
		catalog.ReferencesCheck, catalog.FreshCheck, catalog.SQLCheck),
}

func textsOf[T ~string](values ...T) (texts []string) {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

func closedObject() *schema {
	return &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Others: false}
}

func having(name string, property *schema) *schema {
	return &schema{Properties: map[string]*schema{name: property}}
}

func (s *schema) requiring(names ...string) *schema {
	s.Required = names
	return s
}

func schemaFor[T any]() *schema { return schemaOf(reflect.TypeFor[T]()) }

func schemaOf(t reflect.Type) *schema {
	switch {
	case enums[t] != nil:
		return &schema{Enum: enums[t]}
	case t == reflect.TypeFor[option.Values]():
		return &schema{Type: []string{"object"}}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()):
		either := &schema{}
		for field := range t.Fields() {
			either.AnyOf = append(either.AnyOf, schemaOf(field.Type))
		}
		return either
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Struct:
		return structSchema(t)
	case reflect.Map:
		return &schema{Type: []string{"object"}, Others: schemaOf(t.Elem())}
	case reflect.Slice:
		return listOf(schemaOf(t.Elem()), t.Elem().Kind() == reflect.String)
	case reflect.String:
		return &schema{Type: textTypes}
	case reflect.Bool:
		return &schema{Type: []string{"boolean"}}
	default:
		return &schema{Type: []string{"integer"}}
	}
}

// listOf lets a list of texts be one text, with commas.
func listOf(item *schema, ofTexts bool) *schema {
	if ofTexts {
		return &schema{Type: []string{"array", "string"}, Items: item}
	}
	return &schema{Type: []string{"array"}, Items: item}
}

func structSchema(t reflect.Type) *schema {
	block := closedObject()
	for field := range t.Fields() {
		for name := range strings.FieldsFuncSeq(field.Tag.Get("unused"), func(r rune) bool { return r == ',' }) {
			block.Properties[name] = &schema{Description: "It has no effect in Sluice."}
		}
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			block.Properties[name] = schemaOf(field.Type)
			block.Properties[name].Description = field.Tag.Get("help")
		}
	}
	return block
}

// optionsSchema leaves open what is required, since that depends on other options and on what is stored.
func optionsSchema(set option.Set) *schema {
	block := closedObject()
	for _, name := range set.Names() {
		var ways []*schema
		for _, field := range set.Where(func(f option.Field) bool { return f.Name == name }) {
			if way := fieldSchema(field); !slices.ContainsFunc(ways, func(other *schema) bool { return reflect.DeepEqual(other, way) }) {
				ways = append(ways, way)
			}
		}
		block.Properties[name] = ways[0]
		if len(ways) > 1 {
			block.Properties[name] = &schema{AnyOf: ways}
		}
	}
	return block
}

func fieldSchema(field option.Field) *schema {
	s := &schema{Type: textTypes}
	switch field.Kind {
	case option.Secret:
		s = &schema{Examples: []string{option.Reference(strings.ToUpper(field.Name))}}
	case option.Bool:
		s.Type = []string{"boolean"}
	case option.Int:
		s.Type, s.Pattern = []string{"integer", "string"}, `^(-?\d+|\$\{env:\w+\})$`
	case option.List:
		s = listOf(&schema{Enum: choicesOf(field)}, true)
	default:
		if len(field.Choices) > 0 {
			s = &schema{Enum: choicesOf(field)}
		} else if field.Example != "" {
			s.Examples = []string{field.Example}
		}
	}
	s.Description = field.Help
	if field.Default != "" {
		s.Description = strings.TrimSpace(s.Description + " The default is " + field.Default + ".")
	}
	return s
}

func choicesOf(field option.Field) (values []string) {
	for _, choice := range field.Choices {
		values = append(append(values, choice.Value), choice.Aliases...)
	}
	return values
}
