package demo

import (
	"iter"
	"math/rand/v2"
	"time"
)

const (
	day = 24 * time.Hour
	// One message is sent in each such interval.
	messageEvery = 5 * time.Minute
	signUpEvery  = 30 * time.Minute
	// Aftermath is the longest time between a message and anything that it leads to.
	Aftermath = 6 * day
)

// campaign is a kind of message, with the chance of each step after the one before.
type campaign struct {
	name, channel string
	// share is how many of each 100 messages it sends.
	share               int
	opens, clicks, buys float64
}

var campaigns = []campaign{
	{name: "newsletter", channel: "email", share: 42, opens: 0.32, clicks: 0.12, buys: 0.06},
	{name: "winback", channel: "email", share: 12, opens: 0.18, clicks: 0.10, buys: 0.12},
	{name: "welcome", channel: "email", share: 6, opens: 0.62, clicks: 0.25, buys: 0.16},
	{name: "abandonedcart", channel: "email", share: 4, opens: 0.48, clicks: 0.35, buys: 0.34},
	{name: "newarrivals", channel: "push", share: 26, opens: 0.09},
	{name: "flashsale", channel: "sms", share: 10},
}

// Message is one message to one person, and what came of it. A step that did
// not happen has the zero time.
type Message struct {
	To Person
	// Channel is email, push or sms.
	Campaign, Channel string

	Sent, Delivered, Bounced, Opened, Clicked, Unsubscribed, Complained time.Time
	// Bought is when the person ordered because of the click.
	Bought time.Time
}

// intervals yields the start of each interval of a length that a range touches.
func intervals(from, to time.Time, length time.Duration) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for start := from.Truncate(length); !start.After(to); start = start.Add(length) {
			if !yield(start.UTC()) {
				return
			}
		}
	}
}

// after returns a whole second that is later than a time, by less than longest.
func after(random *rand.Rand, start time.Time, longest time.Duration) time.Time {
	seconds := 1 + random.Int64N(int64(longest.Seconds())-1)
	return start.Add(time.Duration(seconds) * time.Second)
}

// Messages yields every message that has a step in a range, among others.
func Messages(from, to time.Time) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for start := range intervals(from.Add(-Aftermath), to, messageEvery) {
			if !yield(messageIn(start)) {
				return
			}
		}
	}
}

func pickCampaign(random *rand.Rand) campaign {
	rest := random.IntN(100)
	for _, c := range campaigns {
		rest -= c.share
		if rest < 0 {
			return c
		}
	}
	return campaigns[0]
}

func messageIn(start time.Time) Message {
	random := dice(start.Unix(), messageStream)
	happens := func(chance float64) bool { return random.Float64() < chance }
	c := pickCampaign(random)
	m := Message{
		To:       someone(random, func(p Person) bool { return c.channel == "push" || p.Subscribed() }),
		Campaign: c.name, Channel: c.channel, Sent: after(random, start, messageEvery),
	}
	if happens(0.015) {
		m.Bounced = after(random, m.Sent, time.Minute)
		return m
	}
	m.Delivered = after(random, m.Sent, time.Minute)
	if c.channel != "push" && happens(0.004) {
		m.Unsubscribed = after(random, m.Delivered, day)
		return m
	}
	if !happens(c.opens) {
		return m
	}
	m.Opened = after(random, m.Delivered, 12*time.Hour)
	switch {
	case c.channel == "email" && happens(0.003):
		m.Complained = after(random, m.Opened, time.Minute)
	case happens(c.clicks):
		m.Clicked = after(random, m.Opened, 5*time.Minute)
	}
	if !m.Clicked.IsZero() && happens(c.buys) {
		// Most buy within hours, and a few only after several days.
		delays := []time.Duration{time.Hour, time.Hour, day, 5 * day}
		m.Bought = after(random, m.Clicked.Add(Tick), delays[random.IntN(len(delays))]).Truncate(Tick)
	}
	return m
}

// SignUp is a person's consent to a channel.
type SignUp struct {
	Who     Person
	Channel string
	At      time.Time
}

// SignUps yields every sign-up in a range, and perhaps one on each side of it.
func SignUps(from, to time.Time) iter.Seq[SignUp] {
	return func(yield func(SignUp) bool) {
		for start := range intervals(from, to, signUpEvery) {
			random := dice(start.Unix(), signUpStream)
			signUp := SignUp{Who: someone(random, Person.Subscribed), Channel: pickCampaign(random).channel, At: after(random, start, signUpEvery)}
			if !yield(signUp) {
				return
			}
		}
	}
}
