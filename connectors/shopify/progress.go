package shopify

import (
	"fmt"
	"time"
)

// progress tells the job how far a scan has come, and how long the rest will take.
type progress struct {
	*reader
	started     time.Time
	done, total int64
}

func (r *reader) startProgress(pieces []slice) *progress {
	p := &progress{reader: r, started: r.run.Now()}
	for _, piece := range pieces {
		p.total += piece.count
	}
	r.run.Progress("Reading "+r.noun, 0, p.total)
	return p
}

// advance counts one record, and reports after each page.
func (p *progress) advance() {
	p.done++
	if p.done%int64(p.pageSize) != 0 {
		return
	}
	p.api.timeLeft = p.timeLeft()
	p.run.Progress("Reading "+p.noun+p.api.timeLeft, min(p.done, p.total), p.total)
}

func (p *progress) end() { p.api.timeLeft = "" }

// timeLeft is a clause for the end of a sentence. It is empty in the first
// minute, when the points that the store has saved up make the pace look better than it is.
func (p *progress) timeLeft() string {
	elapsed := p.run.Now().Sub(p.started)
	if elapsed < time.Minute || p.done >= p.total {
		return ""
	}
	minutes := 1 + int(elapsed.Minutes()*float64(p.total-p.done)/float64(p.done))
	if minutes < 60 {
		return fmt.Sprintf(", about %d min left", minutes)
	}
	return fmt.Sprintf(", about %d h %d min left", minutes/60, minutes%60)
}
