package access

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/crypto/bcrypt"

	"sluice/db/catalog"
	"sluice/db/fault"
)

const email, password = "admin@example.com", "correct horse"

func setUp(t *testing.T) (*Accounts, *clockwork.FakeClock, string) {
	store, err := catalog.Open(t.Context(), filepath.Join(t.TempDir(), "catalog.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	clock := clockwork.NewFakeClock()
	accounts := NewAccounts(store, clock)
	accounts.PasswordCost = bcrypt.MinCost
	_, err = accounts.SetUp(t.Context(), "guess", email, password)
	expect(t, "a wrong link", err, fault.Forbidden)
	_, err = accounts.SetUp(t.Context(), accounts.setupToken, "nobody", "short")
	if len(fault.All(err)) != 2 {
		t.Errorf("a bad email and password: %v", err)
	}
	session, err := accounts.SetUp(t.Context(), accounts.setupToken, email, password)
	if err != nil {
		t.Fatal(err)
	}
	return accounts, clock, session
}

func expect(t *testing.T, what string, err error, kind fault.Kind) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind {
		t.Errorf("%s: got %v, want an error of kind %d", what, err, kind)
	}
}

func TestPasswordsCostBcryptsDefaultUnlessToldOtherwise(t *testing.T) {
	hash, err := NewAccounts(nil, nil).HashPassword(password)
	if cost, _ := bcrypt.Cost([]byte(hash)); err != nil || cost != bcrypt.DefaultCost {
		t.Errorf("the cost is %d, %v", cost, err)
	}
}

func TestSetupLinkWorksOnce(t *testing.T) {
	accounts, _, _ := setUp(t)
	_, err := accounts.SetUp(t.Context(), accounts.setupToken, "other@example.com", password)
	expect(t, "second use", err, fault.Conflict)
}

func TestSessionsEnd(t *testing.T) {
	accounts, clock, first := setUp(t)
	second, err := accounts.SignIn(t.Context(), " Admin@Example.com", password, "client")
	if actor, _ := accounts.BySession(t.Context(), second); err != nil || actor.Email != email || actor.Local {
		t.Fatalf("signed in as %+v, %v", actor, err)
	}
	if err := accounts.SignOut(t.Context(), second); err != nil {
		t.Fatal(err)
	}
	_, err = accounts.BySession(t.Context(), second)
	expect(t, "after signing out", err, fault.Unauthenticated)
	clock.Advance(SessionLifetime)
	_, err = accounts.BySession(t.Context(), first)
	expect(t, "after its lifetime", err, fault.Unauthenticated)
}

func TestGuessingIsThrottledAndTheOwnerCannotSignIn(t *testing.T) {
	accounts, clock, _ := setUp(t)
	for range clientTries {
		_, err := accounts.SignIn(t.Context(), "owner", "", "guesser")
		expect(t, "the owner", err, fault.Unauthenticated)
	}
	_, err := accounts.SignIn(t.Context(), email, password, "guesser")
	expect(t, "after many failures", err, fault.Temporary)
	clock.Advance(signInInterval)
	for _, client := range []string{"guesser", "guesser", "another"} {
		if _, err := accounts.SignIn(t.Context(), email, password, client); err != nil {
			t.Errorf("%s: %v", client, err)
		}
	}
}

func TestKeysActAsTheirUserButNeverLocally(t *testing.T) {
	accounts, _, _ := setUp(t)
	key, err := accounts.CreateKey(t.Context(), Owner, KeyOrder{Name: "nightly"})
	if err != nil || !regexp.MustCompile(`^\d+/[0-9a-f]{40}$`).MatchString(key) {
		t.Fatalf("key %q, %v", key, err)
	}
	actor, err := accounts.ByKey(t.Context(), key)
	if err != nil || !actor.Can(Administer, Object{}) || actor.Can(ReadAnyPath, Object{}) {
		t.Errorf("actor %+v, %v", actor, err)
	}
	keys, _ := accounts.Keys(t.Context(), actor)
	if err := accounts.RevokeKey(t.Context(), actor, keys[0].ID); err != nil || keys[0].LastUsedAt.IsZero() {
		t.Fatalf("%+v, %v", keys, err)
	}
	for _, key := range []string{key, ""} {
		_, err = accounts.ByKey(t.Context(), key)
		expect(t, "key "+key, err, fault.Unauthenticated)
	}
	_, err = accounts.CreateKey(t.Context(), Actor{}, KeyOrder{Name: "mine"})
	expect(t, "nobody", err, fault.Unauthenticated)
}

func TestManyClientsCannotGuessAtOneAccountNorLockItsUserOut(t *testing.T) {
	throttle, now := newThrottle(), time.Now()
	usual := attemptOf(email, "192.0.2.1")
	if err := throttle.admit(usual, now); err != nil {
		t.Fatal(err)
	}
	throttle.forgive(usual, now)
	for i := range accountTries + 1 {
		if err := throttle.admit(attemptOf("ADMIN@example.com", fmt.Sprint("198.51.100.", i)), now); (err == nil) != (i < accountTries) {
			t.Errorf("guess %d: %v", i, err)
		}
	}
	if err := throttle.admit(usual, now); err != nil {
		t.Errorf("from where the user signs in: %v", err)
	}
	if attemptOf(email, "2001:db8::1") != attemptOf(email, "2001:db8::2") {
		t.Error("one IPv6 network counts as many clients")
	}
}
