package email

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

// longestSend bounds a conversation with a server whose context does not.
const longestSend = 5 * time.Minute

var standardPorts = map[string]string{StartTLS: "587", ImplicitTLS: "465", NoTLS: "25"}

// Sender sends mail through one server.
type Sender struct {
	// Options are those of ServerOptions, resolved.
	Options option.Values
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	// Roots, if set, replaces the system's certificate authorities.
	Roots *x509.CertPool
	// Committing, if set, is called just before the server is told that a letter is complete.
	Committing func() error
}

// PartlySentError means that a letter reached some of its recipients, and so must not be sent again.
type PartlySentError string

func (e PartlySentError) Error() string { return string(e) }

// NewLetter starts a letter. The caller gives it a body.
func (s Sender) NewLetter(to []string, subject string) (*mail.Msg, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	letter.Subject(strings.Join(strings.Fields(subject), " "))
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	if err := errors.Join(letter.From(s.Options[fromOption]), letter.To(to...)); err != nil {
		return nil, fault.New(fault.Invalid, "%w", err)
	}
	return letter, nil
}

// Send sends a letter once. Its errors hold no secret, and are connectors.Refused if the server turned the letter down.
func (s Sender) Send(ctx context.Context, letter *mail.Msg) error {
	return s.converse(ctx, func(session *smtp.Client) error { return s.transmit(session, letter) })
}

// converse signs in, lets talk use the session, and explains what went wrong.
func (s Sender) converse(ctx context.Context, talk func(*smtp.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, longestSend)
	defer cancel()
	err := s.signIn(ctx, talk)
	if err == nil {
		return nil
	}
	redactor := remote.Client{Secrets: []string{s.Options["password"]}}
	cause := redactor.Quote(err.Error())
	if _, partly := errors.AsType[PartlySentError](err); partly {
		return PartlySentError(cause)
	}
	failure := fault.New(fault.KindOf(remote.Unreachable("", err)), "cannot send mail through %s: %s", s.Options["host"], cause)
	reply, answered := errors.AsType[*textproto.Error](err)
	if !answered {
		return failure
	}
	// Only a reply that starts with 4 invites another try.
	if reply.Code/100 != 4 {
		failure.Kind = fault.Invalid
	}
	return connectors.Refused(failure)
}

// signIn holds the connection itself, since the library neither closes it after
// a failed login nor gives it up when ctx ends.
func (s Sender) signIn(ctx context.Context, talk func(*smtp.Client) error) error {
	values := option.Values{"port": standardPorts[s.Options[securityOption]]}.With(s.Options)
	socket, err := s.Dial(ctx, "tcp", net.JoinHostPort(values["host"], values["port"]))
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	secure := &tls.Config{ServerName: values["host"], RootCAs: s.Roots}
	connection, policy := socket, mail.NoTLS
	switch values[securityOption] {
	case StartTLS:
		policy = mail.TLSMandatory
	case ImplicitTLS:
		connection = tls.Client(socket, secure)
	}
	options := []mail.Option{
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return connection, nil }),
		mail.WithTLSPolicy(policy), mail.WithTLSConfig(secure), mail.WithTimeout(2 * longestSend), mail.WithoutRset(),
	}
	if values["username"] != "" {
		options = append(options, mail.WithUsername(values["username"]), mail.WithPassword(values["password"]),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	client, err := mail.NewClient(values["host"], options...)
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return err
	}
	// Once the server has taken the letter, a rude goodbye is no reason to send it again.
	defer func() { _ = session.Quit() }()
	err = talk(session)
	if err != nil {
		// A goodbye would end a letter that is half written, and so send it.
		_ = socket.Close()
	}
	return err
}

// transmit goes on past a refused recipient, where the library would send to nobody.
func (s Sender) transmit(session *smtp.Client, letter *mail.Msg) error {
	sender, err := letter.GetSender(false)
	if err != nil {
		return err
	}
	recipients, err := letter.GetRecipients()
	if err != nil {
		return err
	}
	if err := session.Mail(sender); err != nil {
		return err
	}
	var refused error
	refusals := 0
	for _, recipient := range recipients {
		err := session.Rcpt(recipient)
		switch name := strings.Trim(recipient, "<>"); {
		case err == nil:
			continue
		case refused == nil:
			refused = fmt.Errorf("the mail server refused %s (%w)", name, err)
		default:
			refused = fmt.Errorf("%w and %s (%w)", refused, name, err)
		}
		refusals++
	}
	if refusals == len(recipients) {
		return refused
	}
	if err := s.sendBody(session, letter); err != nil {
		return err
	}
	if refused != nil {
		return PartlySentError("the other recipients got the message, but " + refused.Error())
	}
	return nil
}

func (s Sender) sendBody(session *smtp.Client, letter *mail.Msg) error {
	body, err := session.Data()
	if err != nil {
		return err
	}
	if _, err := letter.WriteTo(body); err != nil {
		return err
	}
	if s.Committing != nil {
		if err := s.Committing(); err != nil {
			return err
		}
	}
	return body.Close()
}
