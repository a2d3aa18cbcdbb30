package fake

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// GeneratedSegment holds the generated profiles whose loyalty_tier is gold.
const GeneratedSegment = "GOLD-MEMBERS"

// Generated describes made-up records. Each is worked out from its number when
// it is downloaded, so it takes no memory and is the same in every export.
type Generated struct {
	Profiles int
	// EventEvery and ChangeEvery put one record in each such interval of all
	// time; zero makes none.
	EventEvery, ChangeEvery time.Duration
}

// Generate adds made-up records to the exports that are ordered from now on.
func (s *Service) Generate(generated Generated) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.data.generated = generated
}

// ticks returns the intervals, counted from 1970, that a range touches.
func ticks(from, to time.Time, every time.Duration) (first int64, count int) {
	if every == 0 {
		return 0, 0
	}
	first = from.UnixNano() / int64(every)
	return first, int(to.UnixNano()/int64(every)-first) + 1
}

func momentIn(tick int64, every time.Duration, dice *rand.Rand) time.Time {
	return time.Unix(0, tick*int64(every)+dice.Int64N(int64(every))).Truncate(min(every, time.Second))
}

func diceFor(number int64, stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(number), stream))
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func identity(number int) Identity {
	dice := diceFor(int64(number), 0)
	who := Identity{
		ProfileID:      fmt.Sprintf("profile_%012x", dice.Uint64()>>16),
		InstallationID: fmt.Sprintf("%08x-%04x", dice.Uint32(), dice.Uint32()>>16),
	}
	if number%12 != 11 {
		who.CustomID = fmt.Sprintf("%07d", 10_000+number)
	}
	return who
}

func (g Generated) someone(dice *rand.Rand) Identity { return identity(dice.IntN(max(g.Profiles, 1))) }

var places = []struct{ city, region, language, timezone string }{
	{"Paris", "FR", "fr", "Europe/Paris"}, {"Lyon", "FR", "fr", "Europe/Paris"},
	{"Berlin", "DE", "de", "Europe/Berlin"}, {"München", "DE", "de", "Europe/Berlin"},
	{"London", "GB", "en", "Europe/London"}, {"Madrid", "ES", "es", "Europe/Madrid"},
	{"Montréal", "CA", "fr", "America/Toronto"}, {"東京", "JP", "ja", "Asia/Tokyo"},
}

func (Generated) profile(number int) Profile { return newProfile(number, identity(number)) }

func newProfile(number int, who Identity) Profile {
	dice := diceFor(int64(number), 1)
	place, tier, orders := pick(dice, places...), pick(dice, "bronze", "bronze", "bronze", "silver", "silver", "gold"), dice.IntN(25)
	created := time.Date(2024, 1, 1, 0, 0, dice.IntN(600*86400), 0, time.UTC)
	later := func() time.Time { return created.Add(time.Duration(dice.IntN(200*86400)) * time.Second) }
	consent := func() string { return pick(dice, "subscribed", "subscribed", "subscribed", "unsubscribed") }
	profile := Profile{Identity: who, Attributes: map[string]any{
		"$city": place.city, "$region": place.region, "$language": place.language, "$timezone": place.timezone,
		"$creation_date": created, "$install_date": created, "$last_activity": later(), "$last_visit_date": later(),
		"$push_subscriptions": []map[string]string{{"platform": pick(dice, "ios", "android", "web"), "status": consent()}},
		"$topic_preferences":  pick(dice, []string{"offers"}, []string{"news", "offers"}, []string{"new_arrivals"}),
		"loyalty_tier":        tier, "orders_count": orders, "lifetime_value": float64(orders*(1500+dice.IntN(6000))) / 100,
	}}
	if profile.CustomID != "" {
		known := profile.Attributes
		known["$email_address"], known["$email_marketing"] = "customer"+profile.CustomID+"@example.com", consent()
		// 555-01xx numbers are reserved for fiction.
		known["$phone_number"], known["$sms_marketing"] = fmt.Sprintf("+120255501%02d", dice.IntN(100)), consent()
		known["$email_open_tracking_consent"] = pick(dice, "granted", "granted", "denied")
		for _, action := range []string{"marketing_open", "marketing_click", "transactional_open", "transactional_click"} {
			if dice.IntN(3) > 0 {
				known["$last_email_"+action] = later()
			}
		}
	}
	if tier == "gold" {
		profile.Segments = []string{GeneratedSegment}
	}
	return profile
}

// funnel has every kind of event, and the common ones again in proportion.
var funnel = append(strings.Fields(
	strings.Repeat("email_sent email_delivered ", 40)+strings.Repeat("email_open ", 16)+strings.Repeat("email_click ", 5)+
		strings.Repeat("push_sent ", 30)+strings.Repeat("push_open ", 4)+strings.Repeat("sms_sent sms_delivered ", 14),
), eventNames...)

func (g Generated) event(tick int64) Event {
	dice := diceFor(tick, 2)
	campaign := pick(dice, "welcome", "newsletter", "newsletter", "abandonedcart", "winback")
	event := Event{Identity: g.someone(dice), At: momentIn(tick, g.EventEvery, dice), Type: pick(dice, funnel...), Orchestration: "orchestration_" + campaign}
	if event.Type == "email_click" {
		event.URL = "https://shop.example.com/" + campaign
	}
	return event
}

func (g Generated) change(tick int64) Reachability {
	dice := diceFor(tick, 3)
	return Reachability{
		Identity: g.someone(dice), At: momentIn(tick, g.ChangeEvery, dice),
		Channel: pick(dice, channelNames...), Reason: pick(dice, "SUBSCRIBED", "SUBSCRIBED", "UNSUBSCRIBED"),
	}
}
