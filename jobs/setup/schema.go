package setup

import (
	"encoding/json"
	"maps"
	"path"
	"slices"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/jobs/export/destination"
	"sluice/jobs/health/alert"
	"sluice/jobs/load"
	"sluice/jobs/load/filter"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
)

const (
	authenticationSchema = "authentication"
	sourceSchema         = "source"
	checksSchema         = "checks"
	querySchema          = "query"
	workflowSchema       = "workflow"
	backupsSchema        = "backups"
	// loadSchema is that of a load config on its own.
	loadSchema = "load"
)

func alertSchema(channel alert.Channel) string { return "alert-" + channel.Type }

func schemaPath(name string) string { return path.Join(schemasFolder, name+".json") }

// Schemas returns the JSON Schema of each sort of file, by name. They come from the types and the declarations that read the files.
func Schemas(registry connectors.Registry) map[string]string {
	all := map[string]*schema{
		authenticationSchema: authenticationSchemaOf(registry),
		sourceSchema:         withLoadConfig(schemaFor[sourceFile]().requiring("database", "table", "in"), registry),
		loadSchema:           withLoadConfig(closedObject().requiring("in"), registry),
		checksSchema:         schemaFor[checksFile](),
		querySchema:          querySchemaOf(registry),
		workflowSchema:       schemaFor[projectFile](),
		backupsSchema:        schemaFor[backupsSettings](),
	}
	for _, channel := range alert.Channels {
		all[alertSchema(channel)] = optionsSchema(channel.Options)
	}
	texts := map[string]string{}
	for name, s := range all {
		s.Dialect = "http://json-schema.org/draft-07/schema#"
		text, _ := json.MarshalIndent(s, "", "  ") // plain values
		texts[name] = string(text) + "\n"
	}
	return texts
}

// byType gives a block's type its choices, and for each the schema that a function returns. That may be nil, for no choice.
func byType(block *schema, registry connectors.Registry, of func(connectors.Spec) *schema) {
	block.Properties["type"] = &schema{Description: "The connector."}
	for _, connector := range registry {
		spec := connector.Spec()
		then := of(spec)
		if then == nil {
			continue
		}
		names := append([]string{spec.Type}, spec.OtherTypes...)
		block.Properties["type"].Enum = append(block.Properties["type"].Enum, names...)
		block.AllOf = append(block.AllOf, &schema{If: having("type", &schema{Enum: names}).requiring("type"), Then: then})
	}
}

func authenticationSchemaOf(registry connectors.Registry) *schema {
	file := schemaFor[authenticationFile]().requiring("type")
	byType(file, registry, func(spec connectors.Spec) *schema {
		if len(spec.Authentication) == 0 {
			return nil
		}
		return &schema{Properties: map[string]*schema{"options": optionsSchema(spec.Authentication), "defaults": optionsSchema(destinationOptions(spec))}}
	})
	return file
}

func querySchemaOf(registry connectors.Registry) *schema {
	file := schemaFor[queryFile]().requiring("database")
	byType(file.Properties["export"], registry, func(spec connectors.Spec) *schema {
		if spec.Destination == nil {
			return nil
		}
		return having("options", optionsSchema(slices.Concat(spec.Authentication, spec.Destination.Options)))
	})
	return file
}

func withLoadConfig(file *schema, registry connectors.Registry) *schema {
	parser, names := schemaFor[format.Settings](), schemaFor[[]string]()
	for _, field := range format.Options {
		if known := parser.Properties[field.Name]; known != nil {
			known.Description, known.Examples = field.Help, choicesOf(field)
		}
	}
	override := closedObject()
	override.Properties = map[string]*schema{
		"table": schemaFor[string](), "leave_out": names, "hash": names, "in": schemaFor[option.Values](),
		"parser": {Ref: "#/definitions/parser"}, "out": {Ref: "#/definitions/out"},
	}
	in := &schema{Type: []string{"object"}, Properties: map[string]*schema{
		destination.AuthenticationField: {Type: textTypes, Description: "The name of a saved authentication."},
		"parser":                        {Ref: "#/definitions/parser"},
		"tables":                        names, "exclude": names,
		"overrides": {Type: []string{"object"}, Others: override},
	}}
	own := slices.Sorted(maps.Keys(in.Properties))
	byType(in, registry, func(spec connectors.Spec) *schema {
		if spec.WriteOnly {
			return nil
		}
		options := optionsSchema(slices.Concat(runner.InOptions(spec, config.Config{}), runner.SourceOptions(spec, true)))
		for _, name := range slices.Concat(own, slices.Collect(maps.Keys(spec.Aliases)), []string{"type", "decoders"}) {
			options.Properties[name] = &schema{}
		}
		// Such a connector takes more of Treasure Data's options than it declares.
		if spec.Adapt != nil {
			options.Others = nil
		}
		return options
	})
	file.Definitions = map[string]*schema{"parser": parser, "out": schemaFor[load.Output]()}
	file.Properties["in"], file.Properties["exec"] = in, &schema{}
	file.Properties["filters"], file.Properties["out"] = schemaFor[[]filter.Spec](), &schema{Ref: "#/definitions/out"}
	return file
}
