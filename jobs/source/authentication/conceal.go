package authentication

import (
	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
	"sluice/db/secret"
)

// Concealer hides the options that credentials keep as secrets, though they need not be any, such as a host.
type Concealer struct{ redactor remote.Client }

// Conceal returns the concealer of a run, and has it edit what the run's job logs.
func Conceal(spec connectors.Spec, credentials Credentials, run *connectors.Run) *Concealer {
	c := &Concealer{}
	for _, field := range spec.Authentication {
		if field.Concealable && credentials.Options[field.Name] == secret.Mask {
			c.redactor.Secrets = append(c.redactor.Secrets, run.Options[field.Name])
			run.Concealed = true
		}
	}
	if run.Concealed {
		run.Job = concealingJob{Job: run.Job, concealer: c}
	}
	return c
}

func (c *Concealer) Text(text string) string { return c.redactor.HideSecrets(text) }

// Failure drops the errors that err wraps, since a job stores the text of each.
func (c *Concealer) Failure(err error) error {
	if err == nil || len(c.redactor.Secrets) == 0 {
		return err
	}
	hidden := fault.New(fault.KindOf(err), "%s", c.Text(err.Error()))
	return hidden.WithCause(fault.CauseOf(err)).WithRemedy(fault.RemediesOf(err)...)
}

type concealingJob struct {
	connectors.Job
	concealer *Concealer
}

func (j concealingJob) hide(note fault.Note) fault.Note {
	note.Text = j.concealer.Text(note.Text)
	return note
}

func (j concealingJob) Log(note fault.Note)              { j.Job.Log(j.hide(note)) }
func (j concealingJob) Flag(note fault.Note)             { j.Job.Flag(j.hide(note)) }
func (j concealingJob) Logf(format string, args ...any)  { j.Log(fault.Notef(format, args...)) }
func (j concealingJob) Flagf(format string, args ...any) { j.Flag(fault.Notef(format, args...)) }
