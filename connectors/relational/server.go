package relational

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
)

const (
	sslOption       = "ssl"
	authorityOption = "ssl_ca"
	// verifyAuthority is the TLS mode that checks who signed a certificate, but not whom it names.
	verifyAuthority = "verify-ca"
)

func serverOptions(port int) option.Set {
	return option.Set{
		{Name: "host", Label: "Host", Concealable: true, Required: true, Address: true, Example: "db.example.com", Help: "The server's name or IP address."},
		{
			Name: "port", Label: "Port", Concealable: true, Kind: option.Int, Default: strconv.Itoa(port), Min: 1, Max: 65535, Address: true,
			Help: "The server's TCP port.",
		},
		{Name: "database", Label: "Database", Concealable: true, Required: true, Address: true, Help: "The database on the server."},
		{Name: "user", Label: "User", Concealable: true, Required: true, Address: true, Help: "The account on the server. For sources, choose one that can only read."},
		{Name: "password", Label: "Password", Kind: option.Secret, Help: "Leave it empty if the server asks for none."},
		{
			Name: sslOption, Label: "TLS", Kind: option.Choice, Default: "auto", Address: true, Tuning: true,
			Choices: []option.Item{
				{Value: "auto", Label: "Verified, unless the server is on this machine"},
				{Value: "verify", Label: "Verified", Aliases: []string{"true", "verify-full", "verify_identity"}},
				{Value: verifyAuthority, Label: "Verified by its authority, whatever its name", Aliases: []string{"verify_ca"}},
				{Value: "require", Label: "Encrypted, but not verified", Aliases: []string{"enable"}},
				{Value: "disable", Label: "Off", Aliases: []string{"false"}},
			},
			Help: "Verified TLS encrypts the connection and checks the server's certificate and name. If the certificate names no host, as on Cloud SQL, check only its authority.",
		},
		{
			Name: authorityOption, Label: "CA Certificate", Kind: option.Lines, Address: true, Tuning: true, Advanced: true,
			ShownWhen: []option.Condition{option.When(sslOption, "auto", "verify", verifyAuthority)}, Example: "-----BEGIN CERTIFICATE-----",
			Help: "The PEM text of the authority that signed the server's certificate, to trust in place of the public ones.",
		},
	}
}

var hostName = regexp.MustCompile(`^[\w.-]+$`)

func checkServer(values option.Values) error {
	_, err := authorities(values)
	// Anyone can get a certificate from a public authority, so that alone would prove nothing.
	if values[sslOption] == verifyAuthority && values[authorityOption] == "" {
		err = fault.Field(authorityOption, "this is required when only the certificate's authority is checked")
	}
	if _, notIP := netip.ParseAddr(values["host"]); notIP != nil && !hostName.MatchString(values["host"]) {
		err = errors.Join(err, fault.Field("host", "must be a name or an IP address alone, without a scheme, port or path"))
	}
	return err
}

// authorities returns nil for the public ones.
func authorities(values option.Values) (*x509.CertPool, error) {
	if values[authorityOption] == "" {
		return nil, nil
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(values[authorityOption])) {
		return nil, fault.Field(authorityOption, "must be the text of a certificate, from -----BEGIN CERTIFICATE----- on, not a file's name")
	}
	return pool, nil
}

// Server is where and how to connect. It watches its connections, since
// drivers hide why one failed.
type Server struct {
	Host                     string
	Port                     uint16
	User, Password, Database string
	// TLS is nil for none. If TLSOptional is set, a server that offers none will do.
	TLS         *tls.Config
	TLSOptional bool
	// RowSecurity says that the source wants only the rows that policies let the user see.
	RowSecurity bool

	dial     func(ctx context.Context, network, address string) (net.Conn, error)
	patience time.Duration
	stalled  atomic.Bool
	broken   atomic.Pointer[error]
}

func newServer(run *connectors.Run) (*Server, error) {
	values := run.Options
	s := &Server{
		Host: values["host"], Port: uint16(values.Int("port")),
		User: values["user"], Password: values["password"], Database: values["database"],
		RowSecurity: values.Bool(rowSecurityOption),
		dial:        run.Dial, patience: cmp.Or(time.Duration(values.Int(stallOption))*time.Second, connectTimeout),
	}
	roots, err := authorities(values)
	if mode := values[sslOption]; mode != "disable" {
		s.TLSOptional = mode == "auto" && roots == nil && onThisMachine(s.Host)
		s.TLS = &tls.Config{ServerName: s.Host, RootCAs: roots, InsecureSkipVerify: s.TLSOptional || mode == "require"}
	}
	if values[sslOption] == verifyAuthority {
		s.TLS.InsecureSkipVerify = true
		s.TLS.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, roots) }
	}
	return s, err
}

// verifyChain is the usual check of a server's certificates, without that of its name.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates}); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

func onThisMachine(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

func (s *Server) Address() string { return net.JoinHostPort(s.Host, strconv.Itoa(int(s.Port))) }

// Dial connects to the server, whatever address a driver asks for.
func (s *Server) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := s.dial(ctx, "tcp", s.Address())
	if err != nil {
		return nil, s.note(err)
	}
	return &watchedConn{Conn: conn, server: s, buffer: bufio.NewReaderSize(conn, 128<<10)}, nil
}

// note keeps the first failure that is not just the driver's own closing.
func (s *Server) note(err error) error {
	if err != nil && !errors.Is(err, net.ErrClosed) {
		first := err
		s.broken.CompareAndSwap(nil, &first)
	}
	return err
}

type watchedConn struct {
	net.Conn
	server *Server
	buffer *bufio.Reader
}

// Read uses a timer for stalls, since the deadline belongs to the driver.
func (c *watchedConn) Read(p []byte) (int, error) {
	if c.buffer.Buffered() == 0 {
		defer time.AfterFunc(c.server.patience, c.giveUp).Stop()
	}
	n, err := c.buffer.Read(p)
	return n, c.server.note(err)
}

func (c *watchedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.server.note(err)
}

func (c *watchedConn) giveUp() {
	c.server.stalled.Store(true)
	_ = c.Close()
}
