package main

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

// completionPatience bounds a wait for the server or the lock, since the shell waits too.
const completionPatience = 2 * time.Second

// addCompletion completes a command's arguments and flags by what its usage calls them.
func (g *globals) addCompletion(cmd *cobra.Command) {
	placeholders := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use))[1:]
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) >= len(placeholders) {
				return nil, cobra.ShellCompDirectiveDefault
			}
			// --auto-create leaves the session's name out, so that a file comes first.
			if cmd.Flags().Changed("auto-create") {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return g.complete(cmd, namesFor(cmd.Name(), placeholders, args))
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		var complete cobra.CompletionFunc
		if words, ok := flag.Value.(*choice); ok {
			complete = cobra.FixedCompletions(words.allowed, cobra.ShellCompDirectiveNoFileComp)
		} else if flag.Name == "database" || flag.Name == "table" {
			complete = func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
				if flag.Name == "database" {
					return g.complete(cmd, (*session).databaseNames)
				}
				database, _ := cmd.Flags().GetString("database") // without one there are no tables to offer
				return g.complete(cmd, tableNames(database))
			}
		} else {
			return
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // a command's own comes first
	})
}

// nameSource lists the things that an argument can name.
type nameSource func(*session) ([]string, error)

// namesFor returns the source for the next argument, or nil if it may be a file.
func namesFor(command string, placeholders, args []string) nameSource {
	switch placeholder := placeholders[len(args)]; {
	case placeholder == "DB" || placeholder == "TO_DB":
		return (*session).databaseNames
	case strings.HasPrefix(placeholder, "TABLE"):
		for i, earlier := range placeholders[:len(args)] {
			if earlier == "DB" {
				return tableNames(args[i])
			}
		}
	case placeholder == "NAME" && strings.HasPrefix(command, "connector:") && command != "connector:create":
		return (*session).sourceNames
	case placeholder == "NAME" && strings.HasPrefix(command, "import:") && command != "import:create":
		return (*session).importNames
	case strings.HasSuffix(placeholder, "ID") && strings.HasPrefix(command, "job:"):
		return (*session).jobIDs
	}
	return nil
}

func (g *globals) complete(cmd *cobra.Command, source nameSource) (names []string, _ cobra.ShellCompDirective) {
	if source == nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	cmd.SetContext(ctx)
	// A shell has nowhere to show an error, and then offers nothing.
	_ = g.run(func(s *session, _ []string) (err error) { names, err = source(s); return err })(cmd, nil)
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func namesOf[T any](things []T, name func(T) string) []string {
	names := make([]string, len(things))
	for i, thing := range things {
		names[i] = name(thing)
	}
	return names
}

func (s *session) databaseNames() ([]string, error) {
	databases, err := s.databases()
	return namesOf(databases, func(database tdapi.Database) string { return database.Name }), err
}

func tableNames(database string) nameSource {
	return func(s *session) ([]string, error) {
		tables, err := s.tables(database)
		return namesOf(tables, func(table tdapi.Table) string { return table.Name }), err
	}
}

func (s *session) sourceNames() ([]string, error) {
	sources, err := client.Get[[]tdapi.Connector](s.ctx, s.Client, "/v3/bulk_loads")
	return namesOf(sources, func(source tdapi.Connector) string { return printable(source.Name) }), err
}

func (s *session) importNames() ([]string, error) {
	list, err := client.Get[tdapi.BulkImportList](s.ctx, s.Client, "/v3/bulk_import/list")
	return namesOf(list.BulkImports, func(bulk tdapi.BulkImport) string { return printable(bulk.Name) }), err
}

func (s *session) jobIDs() ([]string, error) {
	jobs, err := s.jobs(url.Values{}, 0, 20)
	return namesOf(jobs, func(job tdapi.Job) string { return job.JobID + "\t" + job.Type + ", " + string(job.Status) }), err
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
