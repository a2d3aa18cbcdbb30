package proxy

import (
	"fmt"
	"path/filepath"
	"testing"

	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/team/access"
)

func TestTheProxyIsCheckedKeptAndTurnedOff(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := catalog.Open(t.Context(), filepath.Join(t.TempDir(), "catalog.sqlite"))
	must(err)
	defer store.Close()
	box, err := secret.Load("", "a key for these tests")
	must(err)
	s := &Service{Catalog: store, Box: box, Proxy: &remote.Proxy{}}
	isOn := func() bool {
		direct := (&remote.Proxy{}).HTTPClient(remote.Dialer{})
		return fmt.Sprintf("%T", s.Proxy.HTTPClient(remote.Dialer{}).Transport) != fmt.Sprintf("%T", direct.Transport)
	}

	good := option.Values{"url": "http://127.0.0.1:3128", "username": "sluice", "password": "p@ss"}
	must(s.Save(t.Context(), access.Owner, good))
	for _, test := range []struct{ name, value, blamed string }{
		{"url", "127.0.0.1:3128", "url"}, {"url", "http://me:secret@127.0.0.1:3128", "url"}, {"url", "http://127.0.0.1/proxy.pac", "url"},
		{"username", "", "username"}, {"exceptions", "https://example.com", "exceptions"},
	} {
		problems := fault.All(s.Save(t.Context(), access.Owner, good.With(option.Values{test.name: test.value})))
		if len(problems) != 1 || problems[0].Field != test.blamed {
			t.Errorf("%s %q: %v", test.name, test.value, problems)
		}
	}

	s.Proxy = &remote.Proxy{} // as after a restart
	must(s.Start(t.Context()))
	saved, err := s.Settings(t.Context(), access.Owner)
	if err != nil || saved["password"] != secret.Mask || !isOn() {
		t.Errorf("got %v, %v; on: %t", saved, err, isOn())
	}
	must(s.TurnOff(t.Context(), access.Owner))
	if isOn() {
		t.Error("it is still on")
	}
}
