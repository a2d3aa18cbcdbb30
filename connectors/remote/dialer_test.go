package remote

import (
	"net"
	"net/url"
	"strings"
	"testing"

	"sluice/db/fault"
)

func TestAddressesAreJudgedWithoutDialling(t *testing.T) {
	for _, test := range []struct {
		hosts              string
		forUser, forAdmins string
	}{
		{"203.0.113.7 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107 172.32.0.1 100.128.0.1", "", ""},
		{`127.0.0.1 127.9.9.9 ::1 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd12::1 fec0::1
			::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:c0a8:101::1`, "an admin must set", ""},
		{`169.254.169.254 169.254.0.1 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1 fe80::1%eth0 fd00:ec2::254 fd00:ec2::254%1
			100.100.100.200 168.63.129.16 0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0 224.0.0.1 ff02::1 255.255.255.255`, "never", "never"},
		{"example.com", "not an IP", "not an IP"},
	} {
		for host := range strings.FieldsSeq(test.hosts) {
			for dialer, want := range map[Dialer]string{{}: test.forUser, {AllowPrivate: true}: test.forAdmins} {
				err := dialer.check(net.JoinHostPort(host, "443"))
				refused := fault.KindOf(err) == fault.Forbidden && strings.Contains(err.Error(), want)
				if (want == "" && err != nil) || (want != "" && !refused) {
					t.Errorf("%+v, %s: got %v, want %q", dialer, host, err, want)
				}
			}
		}
	}
}

func TestOriginIsSchemeHostAndPort(t *testing.T) {
	client := Client{Origin: "https://API.example.com/v2"}
	for address, want := range map[string]bool{
		"https://api.example.com/other": true, "https://api.example.com:443": true,
		"http://api.example.com": false, "https://api.example.com:8443": false, "https://files.api.example.com": false,
	} {
		if parsed, _ := url.Parse(address); client.IsOrigin(parsed) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
