package remote

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"sluice/db/fault"
)

const (
	hidden = "[hidden]"
	// shortestSecret keeps a key typed as "x" from blanking letters out of words.
	shortestSecret = 4
	longestQuote   = 500
)

// linkQuery is where a signed link keeps its signature.
var linkQuery = regexp.MustCompile(`\?[\w.%-]+=[^\s"'<>]*`)

// Redact blanks the client's secrets, and the query of any link, in text.
func (c *Client) Redact(text string) string {
	return linkQuery.ReplaceAllLiteralString(c.HideSecrets(text), "?"+hidden)
}

// HideSecrets blanks the client's secrets in text, and leaves the rest as it is.
func (c *Client) HideSecrets(text string) string {
	for _, secret := range c.Secrets {
		if len(secret) < shortestSecret {
			continue
		}
		inJSON, _ := json.Marshal(secret) // a string always encodes
		for _, spelling := range []string{secret, url.QueryEscape(secret), string(inJSON[1 : len(inJSON)-1])} {
			text = strings.ReplaceAll(text, spelling, hidden)
		}
	}
	return text
}

// Quote makes a service's text fit for a message: one short line without secrets.
func (c *Client) Quote(text string) string {
	line := []rune(strings.Join(strings.Fields(c.Redact(text)), " "))
	if len(line) > longestQuote {
		return string(line[:longestQuote]) + "…"
	}
	return string(line)
}

// RedactError is Redact for an error, which keeps its kind, remedy and causes.
// What Do returns has been through it.
func (c *Client) RedactError(err error) error {
	if err == nil {
		return nil
	}
	text := c.Redact(err.Error())
	if text == err.Error() {
		return err
	}
	return fault.New(fault.KindOf(err), "%w", &redactedError{text: text, cause: err})
}

type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }
