package dig

import (
	"strconv"
	"time"

	"sluice/db/fault"
)

const sessionTimeLayout = "2006-01-02T15:04:05-07:00"

// SessionTime reads the session that a person asks for. The default is the
// schedule's latest session or, without a schedule, now.
func (w *Workflow) SessionTime(asked string, now time.Time) (time.Time, error) {
	now = now.In(w.Zone).Truncate(time.Second)
	switch {
	case asked == "" && w.Schedule != nil:
		return w.Schedule.SessionAt(now), nil
	case asked == "" || asked == "now":
		return now, nil
	case asked == "hourly":
		return now.Add(-time.Duration(now.Minute()*60+now.Second()) * time.Second), nil
	case asked == "daily":
		asked = now.Format(time.DateOnly)
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, asked, w.Zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fault.Field("session", "must be now, hourly, daily, a date such as 2026-03-04, or a time such as '2026-03-04 07:00:00'")
}

// TimeVariables returns the variables of a session. lastExecuted is zero if there was no earlier one.
func (w *Workflow) TimeVariables(session, lastExecuted time.Time) map[string]string {
	times := map[string]time.Time{"session_": session}
	if s := w.Schedule; s != nil {
		times["last_session_"], times["next_session_"] = s.SessionAt(session.Add(-time.Second)), next(s.sessions, session)
		times["last_executed_session_"] = lastExecuted
	}
	variables := map[string]string{"timezone": w.Zone.String()}
	for prefix, t := range times {
		local := t.In(w.Zone)
		for name, text := range map[string]string{
			"time": local.Format(sessionTimeLayout), "date": local.Format(time.DateOnly), "date_compact": local.Format("20060102"),
			"local_time": local.Format(time.DateTime), "tz_offset": local.Format("-0700"), "unixtime": strconv.FormatInt(t.Unix(), 10),
		} {
			variables[prefix+name] = text
			if t.IsZero() {
				variables[prefix+name] = ""
			}
		}
	}
	return variables
}
