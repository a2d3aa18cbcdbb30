package naming

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	for _, c := range [][3]string{
		{"table", "2026_orders", ""},
		{"table", "main", ""},
		{"table", "Web Orders!", `try "web_orders"`},
		{"table", "sqlite_x", `try "my_sqlite_x"`},
		{"table", "_sluice_ledger", `try "sluice_ledger"`},
		{"table", "a\n", `try "a"`},
		{"database", "../x", `try "x"`},
		{"database", "注文", `try "my_database"`},
		{"database", "com1", `try "my_com1"`},
		{"database", "temp", "reserved"},
		{"database", "", "needs a name"},
		{"database", strings.Repeat("a", 129), "at most 128"},
	} {
		err := Check(c[0], c[1])
		if (err == nil) != (c[2] == "") || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}
