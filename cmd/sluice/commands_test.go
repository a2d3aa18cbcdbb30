package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExampleAndARowInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.HasSubCommands() && cmd.Name() != "completion" {
			for _, child := range cmd.Commands() {
				check(child)
			}
			return
		}
		name := strings.TrimPrefix(cmd.CommandPath(), "sluice ")
		if !cmd.Hidden && !strings.Contains(string(manual), "`"+name+" ") && !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/commands.md lacks %s", name)
		}
		if !cmd.Hidden && cmd.Example == "" {
			t.Errorf("%s has no example", name)
		}
	}
	check(newRoot())
}
