package authentication

import (
	"net/url"
	"regexp"
	"strings"

	"sluice/connectors"
	"sluice/db/fault"
	"sluice/db/secret"
)

// Concealer hides the options that credentials keep as secrets, though they need not be any, such as a host.
type Concealer struct {
	// hidden is nil if there are none.
	hidden *regexp.Regexp
}

const (
	// ipAddress matches what a hidden name may have resolved to.
	ipAddress = `\b\d{1,3}(\.\d{1,3}){3}\b|\[[\da-f:]*:[\da-f:]+\]`
	// longestName is where PostgreSQL cuts a name.
	longestName = 63
)

// Conceal returns the concealer of a run, and has it edit what the run's job logs.
func Conceal(spec connectors.Spec, credentials Credentials, run *connectors.Run) *Concealer {
	var patterns []string
	for _, field := range spec.Authentication {
		if value := run.Options[field.Name]; field.Concealable && credentials.Options[field.Name] == secret.Mask {
			for _, spelling := range []string{value, url.QueryEscape(value), value[:min(len(value), longestName)]} {
				patterns = append(patterns, wholeWord(strings.ToValidUTF8(spelling, "")))
			}
		}
	}
	if len(patterns) == 0 {
		return &Concealer{}
	}
	c := &Concealer{hidden: regexp.MustCompile("(?i)" + strings.Join(append(patterns, ipAddress), "|"))}
	c.hidden.Longest()
	run.Job, run.Concealed = concealingJob{Job: run.Job, concealer: c}, true
	return c
}

var shortWord = regexp.MustCompile(`^\w{0,3}$`)

// wholeWord keeps a short name from matching inside other words.
func wholeWord(text string) string {
	if shortWord.MatchString(text) {
		return `\b` + text + `\b`
	}
	return regexp.QuoteMeta(text)
}

func (c *Concealer) text(text string) string { return c.hidden.ReplaceAllString(text, "[hidden]") }

// Failure drops the errors that err wraps, since a job stores the text of each.
func (c *Concealer) Failure(err error) error {
	if err == nil || c.hidden == nil {
		return err
	}
	hidden := fault.New(fault.KindOf(err), "%s", c.text(err.Error()))
	return hidden.WithCause(fault.CauseOf(err)).WithRemedy(fault.RemediesOf(err)...)
}

type concealingJob struct {
	connectors.Job
	concealer *Concealer
}

func (j concealingJob) hide(note fault.Note) fault.Note {
	note.Text = j.concealer.text(note.Text)
	return note
}

func (j concealingJob) Log(note fault.Note)              { j.Job.Log(j.hide(note)) }
func (j concealingJob) Flag(note fault.Note)             { j.Job.Flag(j.hide(note)) }
func (j concealingJob) Logf(format string, args ...any)  { j.Log(fault.Notef(format, args...)) }
func (j concealingJob) Flagf(format string, args ...any) { j.Flag(fault.Notef(format, args...)) }
