package cli

import (
	"testing"

	"sluice/db/fault"
)

func TestACommandOffersOnlyTheRemediesThatItHas(t *testing.T) {
	note := fault.Note{Text: "is odd", Field: "mode", Remedies: []fault.Remedy{
		fault.Set("Merge", "out.mode", "merge").And("out.merge_keys", ""),
		fault.Set("Split", "in.parser.delimiter", "'|"),
		fault.Set("Partly known", "out.mode", "merge").And("in.incremental", "true"),
		fault.Do("Undo", fault.UndoJob, fault.Target{Job: 4}),
		fault.Do("Only in the console", fault.ShowLoads, fault.Target{}),
	}}
	flags := Terms{Flags: []SettingFlag{
		{Name: "mode", Key: "out.mode"}, {Name: "merge-keys", Key: "out.merge_keys"}, {Name: "delimiter", Key: "in.parser.delimiter"},
	}}
	want := `--mode: is odd
  Merge: --mode merge --merge-keys VALUE
  Split: --delimiter ''\''|'
  Undo: sluice job:undo 4`
	if got := note.Word(flags); got != want {
		t.Errorf("got:\n%s", got)
	}
}
