package relational

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	"sluice/db/fault"
)

// ErrNoTLS is what Explain returns for a server that offers no encryption.
var ErrNoTLS = fault.Field(sslOption, "the server offers no TLS. Turn it on there or, on a network that you trust, set this to disable")

// failure says what an error from a driver, or from the spool, means for the run.
func (e Engine) failure(ctx context.Context, server *Server, err error, connected bool) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if own, ok := errors.AsType[*fault.Error](err); ok {
		return own
	}
	if explained := e.Explain(err); explained != nil {
		return explained
	}
	if misnamed, ok := errors.AsType[x509.HostnameError](err); ok {
		return fault.Field(sslOption, "the server's certificate does not name it (%w). If it is the server's own, as MySQL's and Cloud SQL's are, "+
			"give its authority's certificate and set this to %s", misnamed, verifyAuthority)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Field(sslOption, "the server's certificate is not trusted (%w). Give its authority's certificate, "+
			"or set this to require, which encrypts without checking who answers", untrusted.Err)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return fault.New(fault.Temporary, "no host is named %s; check the spelling", server.Host)
	}
	switch broken := server.broken.Load(); {
	case server.stalled.Load():
		return fault.New(fault.Temporary, "%s sent nothing for %s", server.Address(), server.patience).
			WithRemedy(fault.Choose("Give the query longer", "in."+stallOption))
	case broken != nil && connected:
		return fault.New(fault.Temporary, "the connection to %s was lost: %w", server.Address(), *broken)
	case broken != nil:
		return fault.New(fault.Temporary, "no %s server answered at %s (%w). Check the host and port, and that it is running", e.Name, server.Address(), *broken)
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.Temporary, "no %s server answered at %s within %s", e.Name, server.Address(), connectTimeout)
	case !connected:
		return fault.New(fault.Invalid, "could not sign in to %s as to a %s server: %w", server.Address(), e.Name, err)
	}
	return err
}
