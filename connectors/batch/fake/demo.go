package fake

import (
	"net/http"
	"strconv"
	"time"

	"sluice/connectors/demo"
	"sluice/connectors/option"
)

// Demo returns the project of the demo's shop, whose events keep arriving, and
// an authentication for it, less its endpoint. Profiles have the custom
// attributes loyalty_tier and favourite_glaze.
func Demo(now func() time.Time) (http.Handler, option.Values) {
	service := New(now)
	service.Takes, service.data.demo = time.Second, true
	for person := range demo.Person(demo.People) {
		service.AddProfiles(demoProfile(person))
	}
	return service, Credentials()
}

func demoIdentity(person demo.Person) Identity {
	who := identity(int(person))
	who.CustomID = ""
	if !person.Anonymous() {
		who.CustomID = strconv.FormatInt(person.ID(), 10)
	}
	return who
}

// demoProfile is a generated profile that agrees with what the store knows.
func demoProfile(person demo.Person) Profile {
	profile := newProfile(int(person), demoIdentity(person))
	attributes, town := profile.Attributes, person.Town()
	attributes["$city"], attributes["$timezone"] = town.City, town.Timezone
	attributes["$region"], attributes["$language"] = "US", "en"
	delete(attributes, "orders_count")
	delete(attributes, "lifetime_value")
	if person.Anonymous() {
		return profile
	}
	consent := "unsubscribed"
	if person.Subscribed() {
		consent = "subscribed"
	}
	attributes["$email_marketing"], attributes["$sms_marketing"] = consent, consent
	attributes["$email_address"], attributes["favourite_glaze"] = person.Email(), person.FavouriteGlaze()
	return profile
}

// demoEvents has an event for each step of a message. The request then leaves
// out those beyond its range, and the kinds that Batch does not have.
func demoEvents(from, to time.Time) []Event {
	var events []Event
	for m := range demo.Messages(from, to) {
		who := demoIdentity(m.To)
		for _, step := range []struct {
			name string
			at   time.Time
		}{
			{"sent", m.Sent}, {"delivered", m.Delivered}, {"bounced", m.Bounced}, {"open", m.Opened},
			{"click", m.Clicked}, {"unsubscribed", m.Unsubscribed}, {"spam_complaint", m.Complained},
		} {
			if step.at.IsZero() {
				continue
			}
			event := Event{Identity: who, At: step.at, Type: m.Channel + "_" + step.name, Orchestration: "orchestration_" + m.Campaign}
			if step.name == "click" {
				event.URL = "https://shop.example.com/?utm_campaign=" + m.Campaign
			}
			events = append(events, event)
		}
	}
	return events
}

func demoChanges(from, to time.Time) []Reachability {
	var changes []Reachability
	for m := range demo.Messages(from, to) {
		if !m.Unsubscribed.IsZero() {
			changes = append(changes, Reachability{Identity: demoIdentity(m.To), At: m.Unsubscribed, Channel: m.Channel, Reason: "UNSUBSCRIBED"})
		}
	}
	for signUp := range demo.SignUps(from, to) {
		changes = append(changes, Reachability{Identity: demoIdentity(signUp.Who), At: signUp.At, Channel: signUp.Channel, Reason: "SUBSCRIBED"})
	}
	return changes
}
