package alert

import (
	"context"
	"errors"
	"slices"

	"github.com/wneessen/go-mail"

	"sluice/connectors/email"
	"sluice/connectors/option"
)

var emailChannel = Channel{
	Type: "email", Name: "Email",
	Options: slices.Concat(email.ServerOptions, option.Set{email.To}),
	check:   func(values option.Values) error { return errors.Join(email.CheckServer(values), email.CheckTo(values)) },
	send:    (*Service).mail,
}

func (s *Service) mail(ctx context.Context, values option.Values, m message) error {
	sender := email.Sender{Options: values, Dial: dialer.DialContext, Roots: s.mailRoots}
	letter, err := sender.NewLetter(values.List(email.To.Name), "[Sluice] "+m.Title)
	if err != nil {
		return err
	}
	letter.SetBodyString(mail.TypeTextPlain, m.text())
	return sender.Send(ctx, letter)
}
