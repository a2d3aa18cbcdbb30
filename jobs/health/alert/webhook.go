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
		Name: "url", Label: "Webhook URL", Kind: option.Secret, Required: true,
		Help: "A Slack incoming webhook, or any address that takes JSON by POST. It is stored encrypted and never shown again.",
	}},
	check: func(values option.Values) error {
		_, err := option.Set{{Name: "url", Kind: option.URL}}.Resolve(values)
		return err
	},
	send: (*Service).post,
}

// inert keeps text from being read as a link or a mention. Slack's own are in
// angle brackets; its imitators also take a bare @channel, which a zero-width
// space breaks.
var inert = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")

type payload struct {
	Text     string `json:"text"`
	Markdown bool   `json:"mrkdwn"`
	message
}

func (s *Service) post(ctx context.Context, values option.Values, m message) error {
	body, err := json.Marshal(payload{Text: inert.Replace(m.text()), message: m})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, values["url"], bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL is not valid; save it again")
	}
	request.Header.Set("Content-Type", "application/json")
	client := remote.NewHTTPClient(dialer.DialContext)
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
