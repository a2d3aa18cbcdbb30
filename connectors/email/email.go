// Package email sends mail through an SMTP server: a result, or an alert.
package email

import (
	"context"
	"errors"
	"net/mail"
	"regexp"
	"strings"

	"github.com/wneessen/go-mail/smtp"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
)

// Type is the connector's name in authentications.
const Type = "email"

// The ways to secure a connection.
const (
	StartTLS    = "starttls"
	ImplicitTLS = "tls"
	NoTLS       = "none"
)

const (
	securityOption   = "security"
	fromOption       = "from"
	subjectOption    = "subject"
	messageOption    = "message"
	attachmentOption = "attachment"
	noAttachment     = "none"
)

// encrypted keeps a password off a plain connection.
var encrypted = []option.Condition{option.When(securityOption, StartTLS, ImplicitTLS)}

// ServerOptions declare a mail server and the sender.
var ServerOptions = option.Set{
	{
		Name: "host", Label: "SMTP server", Concealable: true, Required: true, Address: true, Example: "smtp.example.com",
		Pattern: regexp.MustCompile(`^([\w.-]+|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*)$`), Rule: "give a host name or IP address alone, without a port",
		Help: "Microsoft 365 no longer takes a password for SMTP by default. Use a relay connector or another mail service.",
	},
	{
		Name: securityOption, Label: "Security", Kind: option.Choice, Default: StartTLS, Address: true,
		Choices: []option.Item{{Value: StartTLS, Label: "STARTTLS"}, {Value: ImplicitTLS, Label: "TLS"}, {Value: NoTLS, Label: "None"}},
		Help:    "None is for a relay that needs no login.",
	},
	{Name: "port", Label: "Port", Kind: option.Int, Min: 1, Max: 65535, Address: true, Help: "If left empty: 587 for STARTTLS, 465 for TLS, 25 for none."},
	{Name: "username", Label: "User name", Concealable: true, ShownWhen: encrypted, Help: "Leave it empty if the server asks for no login."},
	{Name: "password", Label: "Password", Kind: option.Secret, ShownWhen: encrypted, Help: "Many services want an app password here."},
	{Name: fromOption, Label: "From", Required: true, Example: "sluice@example.com", Help: "The address that the mail comes from."},
}

// To declares the recipients.
var To = option.Field{Name: "to", Label: "To", Kind: option.List, Required: true, Example: "data@example.com, ops@example.com", Help: "Separate addresses with commas."}

// CheckServer holds the rules of ServerOptions that span options.
func CheckServer(values option.Values) error {
	err := checkAddresses(fromOption, values[fromOption])
	if (values["username"] == "") != (values["password"] == "") {
		err = errors.Join(err, fault.Field("password", "goes with a user name; give both or neither"))
	}
	return err
}

// CheckTo checks each recipient.
func CheckTo(values option.Values) error { return checkAddresses(To.Name, values.List(To.Name)...) }

func checkAddresses(name string, addresses ...string) error {
	var problems []error
	for _, address := range addresses {
		if _, err := mail.ParseAddress(address); err != nil {
			problems = append(problems, fault.Field(name, "%q is not an email address", address))
		}
	}
	return errors.Join(problems...)
}

type connector struct{ connectors.NoSource }

// New returns the connector.
func New() connectors.Connector { return connector{} }

func (connector) Spec() connectors.Spec {
	return connectors.Spec{
		Type: Type, Name: "Email", Category: connectors.MessagesCategory, WriteOnly: true,
		Summary: "A query's result by mail, as a table in the body and a file.",
		Setup: []string{
			"Find the SMTP server's name and port in your mail service's settings.",
			"Create an account or an app password for Sluice, and choose an address that it may send from.",
		},
		Authentication: ServerOptions, CheckAuthentication: CheckServer,
		Destination: &connectors.DestinationSpec{
			Options: option.Set{
				To,
				{Name: subjectOption, Label: "Subject", Help: "By default, the query's name and the date."},
				{Name: messageOption, Label: "Message", Kind: option.Lines, Help: "Text to put above the table."},
				{
					Name: attachmentOption, Label: "Attachment", Kind: option.Choice, Default: "csv", Choices: option.Items("csv", "xlsx", "jsonl", "parquet", noAttachment),
					Help: "The file has every row, and the body the first 50.",
				},
				connectors.OnlyWithRows,
			},
			Check: CheckTo,
			URL:   connectors.URLForm{Schemes: []string{"smtp"}, User: "username", Password: "password", Host: "host", Port: "port"},
		},
	}
}

func (connector) Test(ctx context.Context, run *connectors.Run) error {
	return Sender{Options: run.Options, Dial: run.Dial}.converse(ctx, func(*smtp.Client) error { return nil })
}

func (connector) Write(ctx context.Context, run *connectors.Run, delivery connectors.Delivery) (string, error) {
	sender := Sender{Options: run.Options, Dial: run.Dial, Committing: delivery.Committing}
	letter, err := compose(sender, delivery)
	if err != nil {
		return "", err
	}
	err = sender.Send(ctx, letter)
	if partly, isPartly := errors.AsType[PartlySentError](err); isPartly {
		run.Flagf("Not everyone was reached: %s", partly)
		return "the other recipients", nil
	}
	return strings.Join(run.Options.List(To.Name), ", "), err
}
