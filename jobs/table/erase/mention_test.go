package erase

import "testing"

func TestRedactor(t *testing.T) {
	for _, c := range [][3]string{
		{"7", "WHERE id IN (7,7,7, 77) AND a7 = '7 x'", "WHERE id IN ([erased],[erased],[erased], 77) AND a7 = '[erased] x'"},
		{"ann@x.org", "IN ('to:ANN@x.org;', 'mailann@x.orgs')", "IN ('to:[erased];', 'mail[erased]s')"},
		{"O'Brien", `= 'Mr O''Brien' OR "O'Brien"`, `= 'Mr [erased]' OR "[erased]"`},
		{"ann@example.org", "WHERE email = 'ann@exam…", "WHERE email = '[erased]…"},
		{"erased", "'erased' [erased]", "'[erased]' [erased]"},
		{"$1", "'$1'", "'[erased]'"},
	} {
		if got := redactor(c[0])(c[1]); got != c[2] {
			t.Errorf("%s from %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
	const line, want = `line 7: "a \" 7" and "7" of 7`, `line 7: "a \" [erased]" and [erased] of 7`
	if got := logRedactor("7")(line); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
