package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"sluice/db/fault"
)

// maxReplyBytes bounds a reply that is held in memory, after decompression.
const maxReplyBytes = 64 << 20

// JSON makes a request and decodes its reply.
func (c *Client) JSON(ctx context.Context, request Request, into any) error {
	return c.Do(ctx, request, func(response *http.Response) error { return ReadJSON(response, into) })
}

// ReadJSON decodes a whole reply, with untyped numbers as json.Number. A reply
// that is not complete JSON leaves into untouched and is a fault.Temporary.
func ReadJSON(response *http.Response, into any) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return err
	case len(body) > maxReplyBytes:
		return fault.New(fault.TooLarge, "the reply is larger than %d MiB", maxReplyBytes>>20)
	case !json.Valid(body):
		return fault.New(fault.Temporary, "the reply is cut off or is not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return fault.New(fault.Invalid, "the reply is not of the expected form: %w", err)
	}
	return nil
}
