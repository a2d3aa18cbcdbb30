package alert

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"mime"
	"net"
	"net/http/httptest"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"sluice/connectors/email"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/team/access"
)

const password = "correct horse"

// envelope is an SMTP session, and then what it received.
type envelope struct {
	inbox     chan envelope
	conn      *smtp.Conn
	encrypted bool
	user      string
	to        []string
	data      []byte
}

func (e *envelope) AuthMechanisms() []string { return []string{sasl.Plain} }

func (e *envelope) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, given string) error {
		e.user = user
		if given != password {
			return errors.New("wrong password " + given)
		}
		return nil
	}), nil
}

func (e *envelope) Mail(string, *smtp.MailOptions) error { return nil }
func (e *envelope) Reset()                               {}
func (e *envelope) Logout() error                        { return nil }

func (e *envelope) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "gone") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	e.to = append(e.to, to)
	return nil
}

func (e *envelope) Data(r io.Reader) (err error) {
	_, e.encrypted = e.conn.TLSConnectionState()
	e.data, err = io.ReadAll(r)
	e.inbox <- *e
	return err
}

// mailServer starts a server and returns the settings that reach it.
func (b *bench) mailServer(security string) (option.Values, chan envelope) {
	donor := httptest.NewTLSServer(nil) // for its certificate
	donor.Close()
	b.mailRoots = x509.NewCertPool()
	b.mailRoots.AddCert(donor.Certificate())

	inbox := make(chan envelope, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) { return &envelope{inbox: inbox, conn: conn}, nil }))
	server.AllowInsecureAuth, server.ErrorLog = true, log.New(io.Discard, "", 0)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	switch secure := (&tls.Config{Certificates: donor.TLS.Certificates}); security {
	case email.StartTLS:
		server.TLSConfig = secure
	case email.ImplicitTLS:
		listener = tls.NewListener(listener, secure)
	}
	go func() { _ = server.Serve(listener) }()
	b.t.Cleanup(func() { _ = errors.Join(server.Close(), listener.Close()) })
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	return option.Values{
		"host": host, "port": port, "security": security, "username": "sluice", "password": password,
		"from": "Sluice <sluice@example.com>", "to": "data@example.com, ops@example.com",
	}, inbox
}

func TestEmail(t *testing.T) {
	for _, security := range []string{email.StartTLS, email.ImplicitTLS, email.NoTLS} {
		t.Run(security, func(t *testing.T) {
			b := newBench(t, "注文\r\nBcc: other@example.com")
			values, inbox := b.mailServer(security)
			b.must(b.Save(t.Context(), access.Owner, "email", values))
			b.down.Store(true) // a broken webhook holds up no mail
			b.run(errKey)
			b.background(b.Run)

			got := <-inbox
			if wanted := security != email.NoTLS; got.encrypted != wanted || (got.user != "") != wanted {
				t.Errorf("encrypted: %t, as %q", got.encrypted, got.user)
			}
			letter, err := mail.ReadMessage(bytes.NewReader(got.data))
			b.must(err)
			subject, err := new(mime.WordDecoder).DecodeHeader(letter.Header.Get("Subject"))
			b.must(err)
			if !strings.HasPrefix(subject, "[Sluice] Source '注文") || letter.Header.Get("Bcc") != "" || !bytes.Contains(got.data, []byte("/jobs/1")) {
				t.Errorf("%s", got.data)
			}
			if !slices.Equal(got.to, []string{"data@example.com", "ops@example.com"}) {
				t.Error(got.to)
			}
		})
	}
}

func TestOneRefusedRecipientStopsNobodyElsesMail(t *testing.T) {
	b := newBench(t, "orders")
	values, inbox := b.mailServer(email.NoTLS)
	b.must(b.Save(t.Context(), access.Owner, "email", values.With(option.Values{"to": "gone@example.com, ops@example.com"})))
	b.run(errKey, nil)
	if _, err := b.drain(t.Context(), emailChannel); fault.KindOf(err) != fault.NotFound || len(inbox) != 2 {
		t.Fatalf("%d of the two alerts were sent: %v", len(inbox), err)
	}
	if got := <-inbox; !slices.Equal(got.to, []string{"ops@example.com"}) {
		t.Error(got.to)
	}
	settings, err := b.Settings(t.Context(), access.Owner, "email")
	if err != nil || settings.Failing || !strings.Contains(settings.LastError, "gone@example.com (550") {
		t.Errorf("got %+v, %v", settings, err)
	}

	b.must(b.Save(t.Context(), access.Owner, "email", values.With(option.Values{"to": "gone@example.com"})))
	if err := b.Test(t.Context(), access.Owner, "email"); err == nil || !strings.Contains(err.Error(), "no such user") {
		t.Errorf("with nobody to send to: %v", err)
	}
}

func TestEmailFailuresNameTheirCause(t *testing.T) {
	b := newBench(t, "orders")
	expect := func(values option.Values, want string) {
		t.Helper()
		b.must(b.Save(t.Context(), access.Owner, "email", values))
		err := b.Test(t.Context(), access.Owner, "email")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), values["password"]) {
			t.Errorf("got %v, want a word of %q", err, want)
		}
	}
	plain, _ := b.mailServer(email.NoTLS)
	expect(plain.With(option.Values{"security": email.StartTLS}), "does not support STARTTLS")
	secure, _ := b.mailServer(email.StartTLS)
	expect(secure.With(option.Values{"password": "hunter2"}), "wrong password")
	b.mailRoots = x509.NewCertPool()
	expect(secure, "certificate")
}

func TestEmailSettings(t *testing.T) {
	b := newBench(t, "orders")
	values, _ := b.mailServer(email.StartTLS)
	b.must(b.Save(t.Context(), access.Owner, "email", values))
	values["password"] = secret.Mask
	for _, c := range []struct{ name, value, refused string }{
		{"port", "2525", "password"}, {"host", "mail.example.com", "password"}, {"username", "", "password"},
		{"from", "a@example.com\r\nBcc: b@example.com", "from"}, {"to", "a@example.com, ops", "to"},
	} {
		problems := fault.All(b.Save(t.Context(), access.Owner, "email", values.With(option.Values{c.name: c.value})))
		if len(problems) != 1 || problems[0].Field != c.refused {
			t.Errorf("%s %q: %v", c.name, c.value, problems)
		}
	}
	b.must(b.Save(t.Context(), access.Owner, "email", values.With(option.Values{"to": "new@example.com"})))
	b.must(b.Test(t.Context(), access.Owner, "email"))
}
