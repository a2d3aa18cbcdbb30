package fake

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// request is the body that orders an export.
type request struct {
	Type           string   `json:"export_type"`
	From           string   `json:"from,omitempty"`
	To             string   `json:"to,omitempty"`
	Identifiers    []string `json:"identifiers,omitempty"`
	Attributes     []string `json:"attributes,omitempty"`
	Events         []string `json:"events,omitempty"`
	Channels       []string `json:"channels,omitempty"`
	Orchestrations []string `json:"orchestration_ids,omitempty"`
	Filter         *struct {
		Segment string `json:"segment"`
	} `json:"filter,omitempty"`

	from, to time.Time
}

// These lists are the service's own, so that a slip in the connector's shows.
var (
	nativeNames = strings.Fields(`$email_address $email_marketing $phone_number $sms_marketing $language $region
		$timezone $city $creation_date $install_date $last_activity $last_visit_date $last_email_marketing_click
		$last_email_marketing_open $last_email_transactional_click $last_email_transactional_open
		$push_subscriptions $email_open_tracking_consent $topic_preferences`)
	eventNames = strings.Fields(`email_sent email_delivered email_open email_click email_bounced email_spam_complaint
		email_unsubscribed sms_sent sms_delivered sms_bounced sms_unsubscribed push_sent push_open push_bounced`)
	channelNames = []string{"email", "push", "sms"}
	customName   = regexp.MustCompile(`^[a-z0-9_]{1,30}$`)
)

func (r *request) check(now time.Time) error {
	switch r.Type {
	case "ATTRIBUTES":
		return r.checkAttributes()
	case "EVENTS":
		return cmp.Or(r.checkLog(now), checkList("events", r.Events, eventNames, true))
	case "REACHABILITY":
		return cmp.Or(r.checkLog(now), checkList("channels", r.Channels, channelNames, true))
	}
	return errors.New("export_type must be ATTRIBUTES, EVENTS or REACHABILITY")
}

func (r *request) checkAttributes() error {
	switch {
	case r.From != "", r.To != "", r.Events != nil, r.Channels != nil, r.Orchestrations != nil:
		return errors.New("an attributes export takes only attributes, identifiers and filter")
	case r.Filter != nil && r.Filter.Segment == "":
		return errors.New("filter.segment is empty")
	}
	known := slices.Concat(nativeNames, slices.DeleteFunc(slices.Clone(r.Attributes), func(name string) bool { return !customName.MatchString(name) }))
	return cmp.Or(
		checkList("attributes", r.Attributes, known, r.Identifiers == nil),
		checkList("identifiers", r.Identifiers, []string{"custom_id", "installation_ids"}, false),
	)
}

func (r *request) checkLog(now time.Time) (err error) {
	if r.from, err = time.Parse(time.RFC3339, r.From); err != nil {
		return errors.New("from must be an RFC 3339 date")
	}
	if r.To == "now" {
		r.to = now
	} else if r.to, err = time.Parse(time.RFC3339, r.To); err != nil {
		return errors.New("to must be an RFC 3339 date or now")
	}
	switch {
	case r.Attributes != nil, r.Filter != nil:
		return errors.New("only an attributes export takes attributes and filter")
	case r.from.Before(now.Add(-90 * 24 * time.Hour)):
		return errors.New("from must be within the last 90 days")
	case r.to.After(now):
		return errors.New("to must not be in the future")
	case !r.to.After(r.from):
		return errors.New("to must be after from")
	}
	return checkList("identifiers", r.Identifiers, []string{"custom_id", "installation_id"}, false)
}

func checkList(name string, items, allowed []string, required bool) error {
	if len(items) == 0 && (required || items != nil) {
		return fmt.Errorf("%s needs at least one item", name)
	}
	for _, item := range items {
		if !slices.Contains(allowed, item) {
			return fmt.Errorf("%s does not allow %s", name, item)
		}
	}
	return nil
}
