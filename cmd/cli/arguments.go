package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// Arguments accepts from least to most arguments, or any more if most is negative.
func Arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := fmt.Sprintf("usage: %s; see `%s --help`", strings.Replace(cmd.Use, cmd.Name(), cmd.CommandPath(), 1), cmd.CommandPath())
		placeholders := Placeholders(cmd)
		for i, arg := range args[:min(len(args), len(placeholders))] {
			database, table, dotted := strings.Cut(arg, ".")
			_, noNumber := strconv.ParseUint(arg, 10, 63)
			switch placeholder := placeholders[i]; {
			case (placeholder == "ID" || placeholder == "RUN") && noNumber != nil:
				return fmt.Errorf("%s is a job's number, not %q; `sluice jobs` lists them", placeholder, arg)
			case placeholder == "DB" && dotted && strings.Contains(cmd.Use, " DB TABLE"):
				return fmt.Errorf("give the database and the table as two words: %s %s\n%s", database, table, usage)
			}
		}
		if len(args) < least || (most >= 0 && len(args) > most) {
			return errors.New(usage)
		}
		return nil
	}
}

// Placeholders returns what a command's usage calls each of its arguments.
func Placeholders(cmd *cobra.Command) []string {
	return strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use))[1:]
}

// Family makes a command that only holds others print its help, or name the one that was meant.
func Family(cmd *cobra.Command) *cobra.Command {
	cmd.SuggestionsMinimumDistance = 2
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("there is no command %q; did you mean %s?", args[0], strings.Join(near, " or "))
		}
		return fmt.Errorf("there is no command %q; `%s --help` lists them", args[0], cmd.CommandPath())
	}
	return cmd
}
