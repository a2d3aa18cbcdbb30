package alert

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"regexp"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const (
	startTLS    = "starttls"
	implicitTLS = "tls"
	noTLS       = "none"
)

// encrypted keeps a password off a plain connection.
var encrypted = []option.Condition{option.When("security", startTLS, implicitTLS)}

var email = Channel{
	Type: "email", Name: "Email",
	Options: option.Set{
		{
			Name: "host", Label: "SMTP server", Required: true, Address: true, Example: "smtp.example.com",
			Pattern: regexp.MustCompile(`^([\w.-]+|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*)$`), Rule: "give a host name or IP address alone, without a port",
			Help: "Microsoft 365 no longer takes a password for SMTP by default. Use a relay connector or another mail service.",
		},
		{
			Name: "security", Label: "Security", Kind: option.Choice, Default: startTLS, Address: true,
			Choices: []option.Item{{Value: startTLS, Label: "STARTTLS"}, {Value: implicitTLS, Label: "TLS"}, {Value: noTLS, Label: "None"}},
			Help:    "None is for a relay that needs no login.",
		},
		{Name: "port", Label: "Port", Kind: option.Int, Min: 1, Max: 65535, Address: true, Help: "If left empty: 587 for STARTTLS, 465 for TLS, 25 for none."},
		{Name: "username", Label: "User name", ShownWhen: encrypted},
		{Name: "password", Label: "Password", Kind: option.Secret, ShownWhen: encrypted},
		{Name: "from", Label: "From", Required: true, Example: "sluice@example.com"},
		{Name: "to", Label: "To", Kind: option.List, Required: true, Example: "data@example.com, ops@example.com", Help: "Separate addresses with commas."},
	},
	check: checkEmail,
	send:  (*Service).mail,
}

var standardPorts = map[string]string{startTLS: "587", implicitTLS: "465", noTLS: "25"}

func checkEmail(values option.Values) error {
	var problems []error
	check := func(name string, addresses ...string) {
		for _, address := range addresses {
			if _, err := netmail.ParseAddress(address); err != nil {
				problems = append(problems, fault.Field(name, "%q is not an email address", address))
			}
		}
	}
	check("from", values["from"])
	check("to", values.List("to")...)
	if (values["username"] == "") != (values["password"] == "") {
		problems = append(problems, fault.Field("password", "goes with a user name; give both or neither"))
	}
	return errors.Join(problems...)
}

func (s *Service) mail(ctx context.Context, values option.Values, m message) error {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(letter.From(values["from"]), letter.To(values.List("to")...)); err != nil {
		return err
	}
	letter.Subject("[Sluice] " + m.Title)
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, m.text())
	err := s.submit(ctx, values, letter)
	if err == nil {
		return nil
	}
	redactor := remote.Client{Secrets: []string{values["password"]}}
	cause := redactor.Quote(err.Error())
	if _, partly := errors.AsType[partlySentError](err); partly {
		return partlySentError(cause)
	}
	return fmt.Errorf("cannot send mail through %s: %s", values["host"], cause)
}

// partlySentError means that a message reached some of its recipients, and so must not be sent again.
type partlySentError string

func (e partlySentError) Error() string { return string(e) }

// submit holds the connection itself, since the library neither closes it after
// a failed login nor gives it up when ctx ends.
func (s *Service) submit(ctx context.Context, values option.Values, letter *mail.Msg) error {
	values = option.Values{"port": standardPorts[values["security"]]}.With(values)
	socket, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(values["host"], values["port"]))
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	secure := &tls.Config{ServerName: values["host"], RootCAs: s.mailRoots}
	connection, policy := socket, mail.NoTLS
	switch values["security"] {
	case startTLS:
		policy = mail.TLSMandatory
	case implicitTLS:
		connection = tls.Client(socket, secure)
	}
	options := []mail.Option{
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return connection, nil }),
		mail.WithTLSPolicy(policy), mail.WithTLSConfig(secure), mail.WithTimeout(2 * sendTimeout), mail.WithoutRset(),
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
	return transmit(session, letter)
}

// transmit goes on past a refused recipient, where the library would send to nobody.
func transmit(session *smtp.Client, letter *mail.Msg) error {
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
	var refusals []string
	for _, recipient := range recipients {
		if err := session.Rcpt(recipient); err != nil {
			refusals = append(refusals, fmt.Sprintf("%s (%v)", strings.Trim(recipient, "<>"), err))
		}
	}
	refused := "the mail server refused " + strings.Join(refusals, " and ")
	if len(refusals) == len(recipients) {
		return errors.New(refused)
	}
	body, err := session.Data()
	if err != nil {
		return err
	}
	if _, err := letter.WriteTo(body); err != nil {
		return err
	}
	if err := body.Close(); err != nil {
		return err
	}
	if len(refusals) > 0 {
		return partlySentError("the other recipients got the message, but " + refused)
	}
	return nil
}
