// Package webhook posts JSON to an address: a result, or an alert.
package webhook

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
)

const (
	urlOption           = "url"
	serviceOption       = "service"
	authorizationOption = "authorization"
	methodOption        = "method"
	// program is the service that takes all the rows as data.
	program = "json"
)

type connector struct{ connectors.NoSource }

// New returns the connector.
func New() connectors.Connector { return connector{} }

func (connector) Spec() connectors.Spec {
	return connectors.Spec{
		Type: "webhook", Name: "Webhook", Category: connectors.MessagesCategory, WriteOnly: true,
		Summary: "A query's result as JSON for your own program, or as a message in Slack, Teams or Discord.",
		Setup: []string{
			"In Slack or Discord, create an incoming webhook for a channel. In Teams, create a workflow that starts on a webhook request.",
			"Copy its URL. For your own program, give any address that takes JSON.",
		},
		Authentication: option.Set{{
			Name: serviceOption, Label: "Service", Kind: option.Choice, Default: program,
			Choices: []option.Item{{Value: program, Label: "Your own program"}, {Value: Slack, Label: "Slack"}, {Value: Teams, Label: "Microsoft Teams"}, {Value: Discord, Label: "Discord"}},
			Help:    "A program gets every row. A chat service gets a message with the first few.",
		}, {
			Name: urlOption, Label: "Webhook URL", Kind: option.Secret, Required: true, Address: true, Help: "It is stored encrypted and never shown again.",
		}, {
			Name: authorizationOption, Label: "Authorization Header", Kind: option.Secret, ShownWhen: []option.Condition{option.When(serviceOption, program)},
			Help: "Such as Bearer and a token, if the program asks for one.",
		}},
		CheckAuthentication: CheckURL,
		Destination: &connectors.DestinationSpec{
			Options: option.Set{connectors.OnlyWithRows, {
				Name: methodOption, Label: "Method", Kind: option.Choice, Default: "post", Choices: option.Items("post", "put"), Advanced: true, Help: "The HTTP method.",
			}},
			URL: connectors.URLForm{Schemes: []string{"webs", "web", "https", "http"}, Read: readURL},
		},
	}
}

// CheckURL checks the option named url, which is a secret and so has no check of its own.
func CheckURL(values option.Values) error {
	_, err := option.Set{{Name: urlOption, Kind: option.URL}}.Resolve(option.Values{urlOption: values[urlOption]})
	return err
}

// readURL takes the options that it knows out of the query, and leaves the rest for the webhook.
func readURL(given *url.URL) option.Values {
	address, options := *given, option.Values{}
	// Treasure Data's web:// and webs:// put by default.
	if secure, isWeb := strings.CutPrefix(address.Scheme, "web"); isWeb {
		address.Scheme, options[methodOption] = "http"+secure, "put"
	}
	if address.User != nil {
		password, _ := address.User.Password()
		options[authorizationOption] = "Basic " + base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password))
		address.User = nil
	}
	var kept []string
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if name == methodOption || name == serviceOption || name == connectors.OnlyWithRows.Name {
			options[name] = value
		} else {
			kept = append(kept, pair)
		}
	}
	address.RawQuery = strings.Join(kept, "&")
	options[urlOption] = address.String()
	return options
}

// Test only reaches the address, since a real request would show up there. Any answer will do.
func (connector) Test(ctx context.Context, run *connectors.Run) error {
	err := Post(ctx, run.HTTP, Request{Method: http.MethodOptions, URL: run.Options[urlOption]})
	if _, answered := errors.AsType[*remote.StatusError](err); answered {
		return nil
	}
	return err
}

func (connector) Write(ctx context.Context, run *connectors.Run, delivery connectors.Delivery) (string, error) {
	body, err := bodyOf(run.Options[serviceOption], delivery)
	if err != nil {
		return "", err
	}
	header := http.Header{"Idempotency-Key": {delivery.ID}}
	if authorization := run.Options[authorizationOption]; authorization != "" {
		header.Set("Authorization", authorization)
	}
	if err := delivery.Committing(); err != nil {
		return "", err
	}
	request := Request{Method: strings.ToUpper(run.Options[methodOption]), URL: run.Options[urlOption], Header: header, Body: body}
	return "the webhook", Post(ctx, run.HTTP, request)
}
