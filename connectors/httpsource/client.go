package httpsource

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/time/rate"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const renewEarly = 30 * time.Second

// client makes one run's requests, with its authentication's credentials.
type client struct {
	remote.Client
	// renewAt is when an OAuth2 token is due; zero if the provider did not say.
	renewAt time.Time
	// pagesByLinks is set once the API has led to a next page, so a list without a link is known to be whole.
	pagesByLinks bool
}

func newClient(run *connectors.Run, limiters *remote.Limiters) *client {
	options := run.Options
	c := &client{Client: clientOf(run, options[remote.EndpointOption])}
	switch options[methodOption] {
	case "bearer":
		present(&c.Client, "Authorization", "Bearer ", options["token"])
	case "basic":
		present(&c.Client, "Authorization", "Basic ", basic(options["user"], options["password"]))
	case "header":
		present(&c.Client, options["header_name"], "", options["header_value"])
	}
	if perMinute := options.Int("requests_per_minute"); perMinute > 0 {
		c.Limiter = limiters.For(fmt.Sprint(c.Origin, " ", perMinute), rate.Limit(perMinute)/60, 1)
	}
	return c
}

func clientOf(run *connectors.Run, origin string) remote.Client {
	address, _ := url.Parse(origin) // checked as an option.URL
	c := remote.Client{Run: run, Service: address.Host, Origin: origin}
	for _, name := range authenticationOptions.Secrets().Names() {
		c.Secrets = append(c.Secrets, run.Options[name])
	}
	return c
}

func present(c *remote.Client, header, scheme, secret string) {
	c.Credentials, c.Secrets = http.Header{header: {scheme + secret}}, append(c.Secrets, secret)
}

func basic(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

// send is Do with a good token. One that is refused is renewed once, since even
// a new one can expire while the request waits for its turn.
func (c *client) send(ctx context.Context, call remote.Request, handle func(*http.Response) error) error {
	for renewable := c.Run.Options[methodOption] == "oauth2"; ; renewable = false {
		if err := c.authorize(ctx); err != nil {
			return err
		}
		err := c.Do(ctx, call, handle)
		if remote.StatusOf(err) != http.StatusUnauthorized {
			return err
		}
		if !renewable {
			return fault.New(fault.KindOf(err), "%w. Check the way of signing in, and its credentials", err)
		}
		c.Credentials = nil
	}
}

// authorize exchanges OAuth2 client credentials for a token, unless the last one is still good.
func (c *client) authorize(ctx context.Context) error {
	options := c.Run.Options
	if options[methodOption] != "oauth2" || c.Credentials != nil && (c.renewAt.IsZero() || c.Run.Now().Before(c.renewAt)) {
		return nil
	}
	provider := clientOf(c.Run, options["token_url"])
	provider.Retry = c.Retry
	form, sent := url.Values{"grant_type": {"client_credentials"}}, []string{"scope", "audience"}
	if options["client_auth"] == "body" {
		sent = append(sent, "client_id", "client_secret")
	} else {
		present(&provider, "Authorization", "Basic ", basic(url.QueryEscape(options["client_id"]), url.QueryEscape(options["client_secret"])))
	}
	for _, name := range sent {
		if options[name] != "" {
			form.Set(name, options[name])
		}
	}
	var grant struct {
		Token   string      `json:"access_token"`
		Seconds json.Number `json:"expires_in"`
	}
	err := provider.JSON(ctx, remote.Request{
		Method: http.MethodPost, URL: provider.Origin, Body: []byte(form.Encode()),
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}},
	}, &grant)
	switch {
	case remote.StatusOf(err) != 0 && fault.KindOf(err) != fault.Temporary:
		return fault.New(fault.Invalid, "no token was given: %w. Check the client's id and secret, and try sending the secret in the other way", err)
	case err != nil:
		return err
	case grant.Token == "":
		return fault.New(fault.Invalid, "the reply of %s has no access_token; check the token URL", provider.Service)
	}
	present(&c.Client, "Authorization", "Bearer ", grant.Token)
	c.renewAt = time.Time{}
	if seconds, err := grant.Seconds.Int64(); err == nil && seconds > 0 {
		c.renewAt = c.Run.Now().Add(time.Duration(seconds)*time.Second - renewEarly)
	}
	return nil
}
