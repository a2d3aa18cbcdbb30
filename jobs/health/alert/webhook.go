package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"sluice/connectors/option"
	"sluice/connectors/remote"
)

const longestReply = 4 << 10

var webhook = Channel{
	Type: "webhook", Name: "Webhook",
	Options: option.Set{{
		Name: "format", Label: "Service", Kind: option.Choice, Default: slackFormat,
		Choices: []option.Item{
			{Value: slackFormat, Label: "Slack, or your own program"}, {Value: teamsFormat, Label: "Microsoft Teams"}, {Value: discordFormat, Label: "Discord"},
		},
		Help: "Each reads a message of its own shape.",
	}, {
		Name: "url", Label: "Webhook URL", Kind: option.Secret, Required: true,
		Help: "For Teams, the URL of a workflow that starts on a webhook request. It is stored encrypted and never shown again.",
	}},
	check: func(values option.Values) error {
		_, err := option.Set{{Name: "url", Kind: option.URL}}.Resolve(option.Values{"url": values["url"]})
		return err
	},
	send: (*Service).post,
}

func bodyOf(format string, m message) ([]byte, error) {
	switch format {
	case teamsFormat:
		return json.Marshal(forTeams(m))
	case discordFormat:
		return json.Marshal(forDiscord(m))
	default:
		return json.Marshal(forSlack(m))
	}
}

func (s *Service) post(ctx context.Context, values option.Values, m message) error {
	body, err := bodyOf(values["format"], m)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, values["url"], bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL is not valid; save it again")
	}
	request.Header.Set("Content-Type", "application/json")
	client := s.Proxy.HTTPClient(dialer)
	defer client.CloseIdleConnections()
	redactor := remote.Client{Secrets: partsOf(request.URL)}
	response, err := client.Do(request)
	if err != nil {
		// The outer error only adds the URL.
		return fmt.Errorf("cannot reach the webhook: %s", redactor.Quote(errors.Unwrap(err).Error()))
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, longestReply)) // the status is enough without it
	return fmt.Errorf("the webhook answered %w", &remote.StatusError{Status: response.StatusCode, Message: redactor.Quote(string(reply))})
}

// partsOf lists each piece of an address that may be its token, since replies and errors echo pieces.
func partsOf(address *url.URL) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune("/?&= ", r) }
	return strings.FieldsFunc(address.Hostname()+" "+address.RequestURI()+" "+address.Path, isSeparator)
}
