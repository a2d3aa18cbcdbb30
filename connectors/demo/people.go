// Package demo makes up the customers of one pottery shop, the messages that
// they get and when they buy. The fake Batch project and the fake Shopify store
// both draw on it, so that their tables can be joined.
//
// Everything follows from a number or a time alone, so it survives a restart.
package demo

import (
	"fmt"
	"math/rand/v2"
)

// People is how many people the shop knows. Not all of them have bought.
const People = 2500

// Person is a number below People.
type Person int

// Town is where a person lives.
type Town struct {
	City, State, StateCode, Zip, Timezone string
}

var towns = []Town{
	{"Portland", "Oregon", "OR", "97205", "America/Los_Angeles"},
	{"Austin", "Texas", "TX", "78701", "America/Chicago"},
	{"Burlington", "Vermont", "VT", "05401", "America/New_York"},
	{"Madison", "Wisconsin", "WI", "53703", "America/Chicago"},
	{"Asheville", "North Carolina", "NC", "28801", "America/New_York"},
	{"Española", "New Mexico", "NM", "87532", "America/Denver"},
	{"Tacoma", "Washington", "WA", "98402", "America/Los_Angeles"},
}

// Glazes are those in which each product is made.
var Glazes = []string{"Moss", "Oat", "Slate"}

// ID is the person's customer id in Shopify, and custom_id in Batch.
func (p Person) ID() int64 { return 7_200_000_001 + int64(p) }

// Email is the same in both services.
func (p Person) Email() string { return fmt.Sprintf("customer%04d@example.com", p+1) }

// Town is the same in both services.
func (p Person) Town() Town { return towns[int(p)%len(towns)] }

// FavouriteGlaze is a metafield in Shopify, and a custom attribute in Batch.
func (p Person) FavouriteGlaze() string { return Glazes[int(p)%len(Glazes)] }

// Anonymous people have the shop's app, but no account. They never buy.
func (p Person) Anonymous() bool { return p%12 == 11 }

// Subscribed people get email and SMS.
func (p Person) Subscribed() bool { return !p.Anonymous() && p%5 != 0 }

// Streams keep the dice for one moment's messages, purchases and so on apart.
const (
	messageStream = iota + 100
	purchaseStream
	visitorStream
	signUpStream
)

func dice(number int64, stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(number), stream))
}

// someone draws people until one passes a test.
func someone(random *rand.Rand, test func(Person) bool) Person {
	for {
		person := Person(random.IntN(People))
		if test(person) {
			return person
		}
	}
}
