package dig

import (
	"regexp"
	"slices"
	"strconv"
	"time"
)

// SLA is the time by which a run should have ended.
type SLA struct {
	// Fail has a late run end as failed, and Alert has it flagged.
	Fail, Alert bool
	// Task runs at that time, if it is not nil.
	Task *Task

	// span is a time of day if ofDay is set, and else the time since the run's start.
	span  time.Duration
	ofDay bool
}

var clockTime = regexp.MustCompile(`^(\d{1,3}):([0-5]\d)(?::([0-5]\d))?$`)

func (p *parser) sla(name string, block *Node) *SLA {
	sla := &SLA{Alert: true}
	rest := *block
	rest.Items = slices.DeleteFunc(slices.Clone(block.Items), func(n *Node) bool {
		return slices.Contains([]string{"time", "duration", "fail", "alert"}, n.Key)
	})
	if len(rest.Items) > 0 {
		sla.Task = p.task(name+slaSuffix, &rest)
	}
	for key, setting := range map[string]*bool{"fail": &sla.Fail, "alert": &sla.Alert} {
		if node := block.Member(key); node != nil {
			var err error
			if *setting, err = strconv.ParseBool(node.Text); err != nil {
				p.fail(node.Errorf("%s must be true or false", key))
			}
		}
	}
	limit := block.Member("time")
	sla.ofDay = limit != nil
	if duration := block.Member("duration"); sla.ofDay == (duration != nil) {
		p.fail(block.Errorf("sla needs either time or duration"))
		return sla
	} else if duration != nil {
		limit = duration
	}
	var err error
	sla.span, err = time.ParseDuration(clockTime.ReplaceAllString(limit.Text, "${1}h${2}m0${3}s"))
	if err != nil || !clockTime.MatchString(limit.Text) || sla.ofDay && sla.span >= 24*time.Hour {
		p.fail(limit.Errorf("%s must be written as HH:MM:SS", limit.Key))
	}
	return sla
}

// Deadline returns when a run that starts at a time is late. A time of day is the next one after the start.
func (s *SLA) Deadline(start time.Time) time.Time {
	if !s.ofDay {
		return start.Add(s.span)
	}
	deadline := time.Date(start.Year(), start.Month(), start.Day(), 0, 0, int(s.span.Seconds()), 0, start.Location())
	if deadline.Before(start) {
		return deadline.AddDate(0, 0, 1)
	}
	return deadline
}
