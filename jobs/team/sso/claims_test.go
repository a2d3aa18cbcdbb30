package sso

import (
	"encoding/json"
	"strings"
	"testing"

	"sluice/connectors/option"
)

func TestWhoseAddressAnIssuerVouchesFor(t *testing.T) {
	const (
		tenant   = "https://login.microsoftonline.com/11111111-2222-3333-4444-555555555555/v2.0"
		personal = "https://login.microsoftonline.com/" + personalTenant + "/v2.0"
		other    = "https://id.example.com"
		ana      = "ana@example.com"
		unproved = "has not verified"
	)
	for _, test := range []struct{ name, issuer, token, want string }{
		{"verified", other, `{"email":"ana@example.com","email_verified":true}`, ana},
		{"verified as text", other, `{"email":"ana@example.com","email_verified":"true"}`, ana},
		{"unverified", other, `{"email":"ana@example.com","preferred_username":"ana@example.com"}`, unproved},
		{"a member", tenant, `{"email":"ana@example.com"}`, ana},
		{"a member without a mailbox", tenant, `{"preferred_username":"ana@example.com"}`, ana},
		{"a member with a doubted address", tenant, `{"email":"boss@example.com","xms_edov":false,"preferred_username":"ana@example.com"}`, ana},
		{"a guest", tenant, `{"email":"ana@example.com","preferred_username":"ana@example.com","idp":"https://sts.windows.net/another/"}`, unproved},
		{"a guest by account type", tenant, `{"email":"ana@example.com","acct":1}`, unproved},
		{"a guest with a verified domain", tenant, `{"email":"ana@example.com","idp":"live.com","xms_edov":true}`, ana},
		{"a personal Microsoft account", personal, `{"email":"ana@example.com"}`, unproved},
		{"a lookalike of Entra", "https://login.microsoftonline.com.example.org/a/v2.0", `{"email":"ana@example.com"}`, unproved},
		{"Workspace", googleIssuer, `{"email":"ana@example.com","email_verified":true,"hd":"example.com"}`, ana},
		{"a personal Google account", googleIssuer, `{"email":"ana@example.com","email_verified":true}`, "personal Google account"},
		{"another Workspace", googleIssuer, `{"email":"ana@example.com","email_verified":true,"hd":"example.org"}`, "managed by example.org"},
		{"Gmail", googleIssuer, `{"email":"ana@gmail.com","email_verified":true}`, "ana@gmail.com"},
	} {
		var said claims
		if err := json.Unmarshal([]byte(test.token), &said); err != nil {
			t.Fatal(err)
		}
		email, err := said.admittedEmail(test.issuer, []string{"example.com", "gmail.com"})
		admits := strings.Contains(test.want, "@")
		if admits && email != test.want || !admits && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%s: got %q, %v; want %s", test.name, email, err, test.want)
		}
	}
}

func TestAnIssuerForManyTenantsIsRefused(t *testing.T) {
	err := checkIssuer(option.Values{"issuer": "https://login.microsoftonline.com/common/v2.0"})
	if err == nil || !strings.Contains(err.Error(), "tenant") {
		t.Errorf("got %v", err)
	}
}
