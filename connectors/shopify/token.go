package shopify

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"sluice/connectors/remote"
	"sluice/db/fault"
)

const (
	tokenHeader = "X-Shopify-Access-Token"
	renewEarly  = 5 * time.Minute
)

func (c *client) exchangesTokens() bool { return c.Run.Options["client_id"] != "" }

// authorize exchanges client credentials for a token, unless the last one is still good.
func (c *client) authorize(ctx context.Context) error {
	if !c.exchangesTokens() || c.Run.Now().Before(c.renewAt) {
		return nil
	}
	form := url.Values{
		"grant_type": {"client_credentials"}, "client_id": {c.Run.Options["client_id"]}, "client_secret": {c.Run.Options["client_secret"]},
	}
	var grant struct {
		Token   string `json:"access_token"`
		Seconds int64  `json:"expires_in"`
	}
	c.Credentials = nil
	err := c.JSON(ctx, remote.Request{
		Method: http.MethodPost, URL: c.Origin + "/admin/oauth/access_token", Body: []byte(form.Encode()),
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}},
	}, &grant)
	switch {
	case remote.StatusOf(err) == http.StatusBadRequest:
		return fault.New(fault.Invalid, "%w. Check the client ID and secret, that the app is installed on the store, "+
			"and that app and store belong to one organization", err)
	case err != nil:
		return err
	case grant.Token == "":
		return fault.New(fault.Invalid, "Shopify gave no token for the client ID and secret")
	}
	c.Credentials = http.Header{tokenHeader: {grant.Token}}
	c.Secrets = append(c.Secrets, grant.Token)
	c.renewAt = c.Run.Now().Add(time.Duration(grant.Seconds)*time.Second - renewEarly)
	return nil
}
