package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/cmd/cli"
	"sluice/cmd/commands/imports"
	"sluice/cmd/commands/jobs"
	"sluice/cmd/commands/sources"
	"sluice/cmd/commands/tables"
)

// completionPatience bounds a wait for the server or the lock, since the shell waits too.
const completionPatience = 2 * time.Second

// addCompletion completes a command's arguments and flags by what its usage calls them.
func addCompletion(g *cli.Globals, cmd *cobra.Command) {
	placeholders := cli.Placeholders(cmd)
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) >= len(placeholders) {
				return nil, cobra.ShellCompDirectiveDefault
			}
			// --auto-create leaves the session's name out, so that a file comes first.
			if cmd.Flags().Changed("auto-create") {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return offer(g, cmd, namesFor(cmd.Name(), placeholders, args))
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		var complete cobra.CompletionFunc
		if words, ok := flag.Value.(*cli.Choice); ok {
			complete = cobra.FixedCompletions(words.Allowed, cobra.ShellCompDirectiveNoFileComp)
		} else if flag.Name == "database" || flag.Name == "table" {
			complete = func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
				if flag.Name == "database" {
					return offer(g, cmd, tables.DatabaseNames)
				}
				database, _ := cmd.Flags().GetString("database") // without one there are no tables to offer
				return offer(g, cmd, tables.Names(database))
			}
		} else {
			return
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // a command's own comes first
	})
}

// nameSource lists the things that an argument can name.
type nameSource func(*cli.Session) ([]string, error)

// namesFor returns the source for the next argument, or nil if it may be a file.
func namesFor(command string, placeholders, args []string) nameSource {
	switch placeholder := placeholders[len(args)]; {
	case placeholder == "DB" || placeholder == "TO_DB":
		return tables.DatabaseNames
	case strings.HasPrefix(placeholder, "TABLE"):
		for i, earlier := range placeholders[:len(args)] {
			if earlier == "DB" {
				return tables.Names(args[i])
			}
		}
	case placeholder == "NAME" && strings.HasPrefix(command, "connector:") && command != "connector:create":
		return sources.Names
	case placeholder == "NAME" && strings.HasPrefix(command, "import:") && command != "import:create":
		return imports.Names
	case placeholder == "ID" && strings.HasPrefix(command, "job:"):
		return jobs.IDs
	}
	return nil
}

func offer(g *cli.Globals, cmd *cobra.Command, source nameSource) (names []string, _ cobra.ShellCompDirective) {
	if source == nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	cmd.SetContext(ctx)
	// A shell has nowhere to show an error, and then offers nothing.
	_ = g.With(cmd, func(s *cli.Session) (err error) { names, err = source(s); return err })
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// explainCompletion words the command that cobra supplies.
func explainCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if cmd, _, err := root.Find([]string{"completion"}); err == nil {
		cmd.Short = "Print a script that completes commands and names in a shell"
		cmd.Example = `  source <(sluice completion bash)
  sluice completion zsh > "${fpath[1]}/_sluice"
  sluice completion fish > ~/.config/fish/completions/sluice.fish`
	}
}
