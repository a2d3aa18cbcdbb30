package format

import "testing"

func TestAPathGivesColumns(t *testing.T) {
	for _, c := range []struct {
		name, want string
		settings   Settings
	}{
		{name: "s3://b/day=2026-09-21/city=S%C3%A3o%20Paulo/x=1.csv", want: "a|day|city / 1|2026-09-21|São Paulo"},
		{name: "t/day=__HIVE_DEFAULT_PARTITION__/part.csv", want: "a|day / 1|~"},
		{name: "A=2/part.csv", want: "a / 1"},
		{name: "day=1/part.csv", want: "a / 1", settings: Settings{FolderColumns: new(false)}},
		{name: "in/part.csv", want: "a|file / 1|in/part.csv", settings: Settings{FileNameColumn: "file"}},
	} {
		if got := mustRead(t, inMemory(c.name, []byte("a\n1")), c.settings); got.String() != c.want {
			t.Errorf("%s: %s", c.name, got)
		}
	}
}
