package workflow

import (
	"cmp"
	"context"
	"errors"
	"html"
	"net/mail"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"sluice/connectors/email"
	"sluice/db/catalog"
	"sluice/jobs/source/authentication"
	"sluice/jobs/workflow/dig"
)

// mailTask is what a mail> task asks for.
type mailTask struct {
	server        catalog.Authentication
	to, cc, bcc   []string
	subject, body string
	bodyType      gomail.ContentType
}

func (s *session) prepareMail(ctx context.Context, step *dig.Step) action {
	m := mailTask{
		server: s.mailServer(ctx, step), subject: step.Value(step.Param("subject")).String(),
		to: recipients(step, "to"), cc: recipients(step, "cc"), bcc: recipients(step, "bcc"),
	}
	if step.Param("to") == nil || step.Param("subject") == nil {
		step.Fail(step.Command.Errorf("%s needs a subject, and its recipients as to: [a@example.com]", step.Operator))
	}
	body := step.Value(s.text(step, step.OneOf("data")))
	m.body, m.bodyType = body.String(), gomail.TypeTextPlain
	if step.Bool(step.Param("html")) {
		m.body, m.bodyType = body.Confined(html.EscapeString).String(), gomail.TypeTextHTML
	}
	return action{do: m.do}
}

func recipients(step *dig.Step, name string) []string {
	node := step.Param(name)
	addresses := step.Texts(node)
	for _, address := range addresses {
		if _, err := mail.ParseAddress(address); err != nil {
			step.Fail(node.Errorf("%.100q is not an email address", address))
		}
	}
	return addresses
}

// mailServer returns the authentication that the task names, or else the only one for email.
func (s *session) mailServer(ctx context.Context, step *dig.Step) catalog.Authentication {
	if node := step.Param("connection"); node != nil {
		saved := s.authentication(ctx, step, node)
		if saved.ID != 0 && saved.Type != email.Type {
			step.Fail(node.Errorf("authentication '%s' is for %s, not email", saved.Name, saved.Type))
		}
		return saved
	}
	all, err := s.Authentications.List(ctx, s.actor)
	step.FailAt(step.Command, err)
	servers := slices.DeleteFunc(all, func(saved catalog.Authentication) bool {
		if saved.Type != email.Type {
			return true
		}
		_, err := s.Authentications.Get(ctx, s.actor, saved.ID)
		return err != nil
	})
	switch {
	case len(servers) == 1:
		return servers[0]
	case len(servers) > 1:
		step.Fail(step.Command.Errorf("there are several authentications for email; name one, as in `connection: %s`", servers[0].Name))
	case s.lacks != nil:
		s.lacks.mailServer = true
	default:
		step.Fail(step.Command.Errorf("%s needs an authentication for email, and there is none that this run may use", step.Operator))
	}
	return catalog.Authentication{}
}

func (m mailTask) do(ctx context.Context, task *running) error {
	run, done, err := task.Authentications.Connect(ctx, task.actor, authentication.Of(m.server))
	if err != nil {
		return err
	}
	defer done()
	sender := email.Sender{Options: run.Options, Dial: run.Dial}
	letter, err := sender.NewLetter(m.to, m.subject)
	if err != nil {
		return err
	}
	letter.SetBodyString(m.bodyType, m.body)
	if err := cmp.Or(letter.Cc(m.cc...), letter.Bcc(m.bcc...)); err != nil {
		return err
	}
	task.state.Changes = true
	err = sender.Send(ctx, letter)
	if partly, isPartly := errors.AsType[email.PartlySentError](err); isPartly {
		task.job.Flagf("%s did not reach everyone: %s", task.state.Name, partly)
		return nil
	}
	if err == nil {
		task.logf("has sent mail to %s", strings.Join(slices.Concat(m.to, m.cc), ", "))
	}
	return err
}
