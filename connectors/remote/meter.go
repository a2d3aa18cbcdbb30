package remote

import "sluice/connectors"

// Meter reports the bytes that are written to it as a job's progress.
type Meter struct {
	Job   connectors.Job
	Doing string
	// Total is 0 when it is not known.
	Done, Total int64
}

func (m *Meter) Write(p []byte) (int, error) {
	m.Done += int64(len(p))
	m.Job.Progress(m.Doing, m.Done, m.Total)
	return len(p), nil
}
