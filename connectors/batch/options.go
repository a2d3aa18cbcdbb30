package batch

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/connectors/window"
	"sluice/db/fault"
)

const (
	apiKeyOption         = "rest_api_key"
	projectOption        = "project_key"
	sourceOption         = "profile_source"
	identifiersOption    = "identifiers"
	nativeOption         = "native_attributes"
	customOption         = "custom_attributes"
	segmentOption        = "segment"
	eventsOption         = "events"
	orchestrationsOption = "orchestration_ids"
	channelsOption       = "channels"
	startOption          = "start_date"
	fromOldestOption     = "from_oldest"
	endOption            = "end_date"
	partialOption        = "allow_partial_history"
	timeoutOption        = "export_timeout"
)

// The kinds of export. Attributes are a snapshot; the other two are logs.
const (
	attributes   = "ATTRIBUTES"
	events       = "EVENTS"
	reachability = "REACHABILITY"
)

var (
	forAttributes   = []option.Condition{option.When(sourceOption, attributes)}
	forEvents       = []option.Condition{option.When(sourceOption, events)}
	forReachability = []option.Condition{option.When(sourceOption, reachability)}
	forLogs         = []option.Condition{option.When(sourceOption, events, reachability)}
)

var authenticationOptions = option.Set{
	{Name: apiKeyOption, Label: "REST API Key", Kind: option.Secret, Required: true, Help: "Your company's key for Batch's REST API."},
	{Name: projectOption, Label: "Project Key", Kind: option.Secret, Required: true, Account: true, Help: "The key of the project to import."},
	remote.EndpointField(standardEndpoint, "Replaces the address of Batch's API, version included."),
}

var sourceOptions = slices.Concat(option.Set{
	{
		Name: sourceOption, Label: "Profile Source", Kind: option.Choice, Required: true, Preset: attributes,
		Choices: []option.Item{{Value: attributes, Label: "Attributes"}, {Value: events, Label: "Events"}, {Value: reachability, Label: "Reachability"}},
		Help:    "Attributes are the profiles as they are now. Events are what happened to messages. Reachability is opt-ins and opt-outs.",
	},
	identifiersField("installation_ids", "installation_id", forAttributes),
	identifiersField("installation_id", "installation_ids", forLogs),
	allOf(nativeChoices(), option.Field{
		Name: nativeOption, Label: "Native Attributes", ShownWhen: forAttributes,
		Help: "The attributes that Batch defines. Their columns leave out the $.",
	}),
	{
		Name: customOption, Label: "Custom Attributes", Kind: option.List, ShownWhen: forAttributes, Example: "loyalty_tier, renewal_date",
		Pattern: regexp.MustCompile(`^[a-z0-9_]{1,30}$`), Rule: "a name has at most 30 lower-case letters, digits and underscores",
		Help: "Your own attributes, separated by commas. Batch exports only those that you name.",
	},
	{
		Name: segmentOption, Label: "Segment", ShownWhen: forAttributes, Example: "GOLD-MEMBERS",
		Help: "The code of a segment, to import only its profiles. Batch allows five such exports an hour, so they are kept 12 minutes apart.",
	},
	allOf(option.Items(
		"email_sent", "email_delivered", "email_open", "email_click", "email_bounced", "email_spam_complaint", "email_unsubscribed",
		"sms_sent", "sms_delivered", "sms_bounced", "sms_unsubscribed", "push_sent", "push_open", "push_bounced",
	), option.Field{Name: eventsOption, Label: "Events", ShownWhen: forEvents, Help: "The kinds of event to import."}),
	{
		Name: orchestrationsOption, Label: "Orchestration IDs", Kind: option.List, ShownWhen: forEvents, Example: "orchestration_4mz8",
		Help: "Import only the events of these campaigns and automations, separated by commas.",
	},
	allOf(option.Items("email", "push", "sms"), option.Field{
		Name: channelsOption, Label: "Channels", ShownWhen: forReachability, Help: "The channels whose changes to import.",
	}),
	{
		Name: fromOldestOption, Label: "Start From the Oldest", Kind: option.Bool, Window: true, ShownWhen: forLogs,
		Help: "Start from the oldest time that Batch keeps, 90 days ago, in place of a date.",
	},
	{
		Name: startOption, Label: "Start Date", Kind: option.Time, Required: true, ShownWhen: []option.Condition{option.When(fromOldestOption, "false")},
		Help: "The first moment to import, within the last 90 days. UTC unless it names an offset.",
	},
	{
		Name: endOption, Label: "End Date", Kind: option.TimeOrNow, Default: "now", ShownWhen: forLogs,
		Help: "Import up to this moment, leaving it out. With incremental loading it bounds only the first run.",
	},
}, window.Options("24h", forLogs...), option.Set{
	window.CatchUpField("30d", forLogs...),
	{
		Name: partialOption, Label: "Allow Partial History", Kind: option.Bool, Advanced: true, Tuning: true, ShownWhen: forLogs,
		Help: "If part of the range is older than the 90 days that Batch keeps, import the rest and flag the job.",
	},
	{
		Name: timeoutOption, Label: "Export Timeout", Kind: option.Duration, Default: "6h", Advanced: true, Tuning: true,
		Help: "How long to wait for Batch to prepare an export.",
	},
})

// identifiersField accepts both spellings of the installation, since Batch
// wants the plural for attributes and the singular for logs.
func identifiersField(installation, alias string, shownWhen []option.Condition) option.Field {
	return allOf([]option.Item{{Value: "custom_id"}, {Value: installation, Aliases: []string{alias}}}, option.Field{
		Name: identifiersOption, Label: "Identifiers", ShownWhen: shownWhen,
		Help: "The identifiers to import with each record. Anonymous profiles have no custom_id.",
	})
}

func nativeChoices() []option.Item {
	choices := make([]option.Item, len(natives))
	for i, native := range natives {
		choices[i] = option.Item{Value: "$" + native.Name, Aliases: []string{native.Name}}
	}
	return choices
}

// allOf makes a field a list of choices that defaults to all of them.
func allOf(choices []option.Item, field option.Field) option.Field {
	values := make([]string, len(choices))
	for i, choice := range choices {
		values[i] = choice.Value
	}
	field.Kind, field.Choices, field.Default = option.List, choices, strings.Join(values, ",")
	return field
}

func readsLog(values option.Values) bool { return values[sourceOption] != attributes }

func checkDates(values option.Values, now time.Time, resumed bool) error {
	if !readsLog(values) {
		return nil
	}
	var problems []error
	oldest := oldestKept(now)
	configured := configuredWindow(values, now, oldest)
	start, end := configured.Start, configured.End
	switch {
	case start.After(now):
		return fault.Field(startOption, "must not be in the future")
	case start.Before(oldest) && !resumed && !values.Bool(partialOption):
		problems = append(problems, fault.Field(startOption,
			"must be in the last 90 days, which is all that Batch keeps: %s or later", oldest.Format(time.RFC3339)))
	}
	switch {
	case end.After(now):
		problems = append(problems, fault.Field(endOption, `must not be in the future; "now" reads up to each run`))
	case !end.After(start) && !resumed:
		problems = append(problems, fault.Field(endOption, "must be later than the start (%s)", start.Format(time.RFC3339)))
	}
	return errors.Join(problems...)
}
