package alert

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"regexp"

	"github.com/wneessen/go-mail"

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
	if err := s.submit(ctx, values, letter); err != nil {
		redactor := remote.Client{Secrets: []string{values["password"]}}
		return fmt.Errorf("cannot send mail through %s: %s", values["host"], redactor.Quote(err.Error()))
	}
	return nil
}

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
	// Once the server has taken the letter, a rude goodbye is no reason to send it again.
	if err := client.DialAndSendWithContext(ctx, letter); !letter.IsDelivered() {
		return err
	}
	return nil
}
