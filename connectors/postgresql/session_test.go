package postgresql_test

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"

	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/connectors/postgresql"
)

func TestAServerWithoutTLSIsToldFromOneThatHangsUp(t *testing.T) {
	for answer, lacksTLS := range map[string]bool{"N": true, "S": false, "": false} {
		h := conformance.New(t, postgresql.New())
		h.Set(option.Values{"host": "127.0.0.1", "user": "u", "database": "d", "ssl": "require", "table": "t"})
		run, err := h.Run()
		if err != nil {
			t.Fatal(err)
		}
		run.Dial = func(context.Context, string, string) (net.Conn, error) { return answering(answer), nil }
		err = postgresql.New().Test(t.Context(), run)
		if err == nil || strings.Contains(err.Error(), "offers no TLS") != lacksTLS {
			t.Errorf("the answer %q gave %v", answer, err)
		}
	}
}

// answering returns a connection to a server that answers the request for TLS and hangs up.
func answering(answer string) net.Conn {
	const requestBytes = 8
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		if _, err := io.CopyN(io.Discard, server, requestBytes); err == nil && answer != "" {
			_, _ = io.WriteString(server, answer)
		}
	}()
	return client
}
