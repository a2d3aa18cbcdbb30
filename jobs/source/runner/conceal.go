package runner

import (
	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
	"sluice/db/secret"
)

// concealed returns a redactor of the options that a config keeps as secrets, though they need not be any.
func (c Checked) concealed(run *connectors.Run) *remote.Client {
	redactor := &remote.Client{}
	for _, field := range c.Connector.Authentication {
		if field.Concealable && c.credentials.Options[field.Name] == secret.Mask {
			redactor.Secrets = append(redactor.Secrets, run.Options[field.Name])
		}
	}
	return redactor
}

// concealingJob keeps those options out of what a connector logs.
type concealingJob struct {
	connectors.Job
	redactor *remote.Client
}

func (j concealingJob) hide(note fault.Note) fault.Note {
	note.Text = j.redactor.HideSecrets(note.Text)
	return note
}

func (j concealingJob) Log(note fault.Note)  { j.Job.Log(j.hide(note)) }
func (j concealingJob) Flag(note fault.Note) { j.Job.Flag(j.hide(note)) }

func (j concealingJob) Logf(format string, args ...any) {
	j.Log(fault.Notef(format, args...))
}

func (j concealingJob) Flagf(format string, args ...any) {
	j.Flag(fault.Notef(format, args...))
}
