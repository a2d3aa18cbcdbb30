package alert

import (
	"context"
	"encoding/json"

	"sluice/connectors/option"
	"sluice/connectors/webhook"
)

var webhookChannel = Channel{
	Type: "webhook", Name: "Webhook",
	Options: option.Set{{
		Name: "format", Label: "Service", Kind: option.Choice, Default: webhook.Slack,
		Choices: []option.Item{
			{Value: webhook.Slack, Label: "Slack, or your own program"}, {Value: webhook.Teams, Label: "Microsoft Teams"}, {Value: webhook.Discord, Label: "Discord"},
		},
		Help: "Each reads a message of its own shape.",
	}, {
		Name: "url", Label: "Webhook URL", Kind: option.Secret, Required: true,
		Help: "For Teams, the URL of a workflow that starts on a webhook request. It is stored encrypted and never shown again.",
	}},
	check: webhook.CheckURL,
	send:  (*Service).post,
}

// payload is for Slack, and has the plain fields for any other program.
type payload struct {
	webhook.SlackPayload
	message
}

func bodyOf(format string, m message) ([]byte, error) {
	chat := webhook.Message{Title: m.Title, Detail: m.Detail, URL: m.URL}
	if format == webhook.Teams || format == webhook.Discord {
		return chat.For(format)
	}
	return json.Marshal(payload{SlackPayload: chat.ForSlack(), message: m})
}

func (s *Service) post(ctx context.Context, values option.Values, m message) error {
	body, err := bodyOf(values["format"], m)
	if err != nil {
		return err
	}
	client := s.Proxy.HTTPClient(dialer)
	defer client.CloseIdleConnections()
	return webhook.Post(ctx, client, webhook.Request{URL: values["url"], Body: body})
}
