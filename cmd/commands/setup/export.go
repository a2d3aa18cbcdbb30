// Package setup has the commands that keep a set-up in files.
package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/connectors/all"
	"sluice/handlers/api"
	"sluice/jobs/setup"
)

func Commands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{exportCommand(g), applyCommand(g), schemaCommand(), resumeCommand(g)}
}

func exportCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "setup:export DIR", Short: "Write authentications, sources, views, checks, queries, workflows and settings as files",
		Long: `Write all that you may change as YAML and SQL, one file a thing, over the files that DIR has.
Each secret becomes ${env:NAME}. People, keys and data are left out.`,
		Example: "  sluice setup:export pipelines", Args: cli.Arguments(1, 1),
	}
	prune := cmd.Flags().Bool("prune", false, "delete the files of things that do not exist")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		exported, err := cli.Get[setup.Exported](s, "/api/setup")
		if err != nil {
			return err
		}
		if err := writeFiles(args[0], exported, *prune); err != nil {
			return err
		}
		for _, note := range exported.Notes {
			cli.Notef("%s", note)
		}
		cli.Notef("Exported %s to %s.", english.Plural(exported.Things, "thing", ""), args[0])
		if len(exported.Variables) > 0 {
			cli.Notef("To apply them elsewhere, set these variables to their secrets:\n  %s", strings.Join(exported.Variables, "\n  "))
		}
		return nil
	})
	return cmd
}

// writeFiles goes through a root, so that no path that a server names leads out of the folder.
func writeFiles(folder string, exported setup.Exported, prune bool) error {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	present, err := setup.Gather(root.FS())
	if err != nil {
		return err
	}
	for name, text := range exported.Files {
		if !setup.Holds(name) {
			return fmt.Errorf("the server sent %q, which is no file of a set-up", name)
		}
		if err := root.MkdirAll(path.Dir(name), 0o750); err != nil {
			return err
		}
		if err := root.WriteFile(name, []byte(text), 0o640); err != nil {
			return err
		}
	}
	for _, name := range exported.Stale(present) {
		if !prune {
			cli.Notef("%s is no part of this export, and stays; --prune deletes it.", name)
			continue
		}
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		cli.Notef("Deleted %s.", name)
	}
	return nil
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "setup:schema NAME", Short: "Print the JSON Schema of a load config, or of another file of a set-up",
		Long:    "Print a JSON Schema, with which an editor completes and checks a file. An export has them all in .schemas.",
		Example: "  sluice setup:schema load > load.schema.json", Args: cli.Arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			schemas := setup.Schemas(all.New())
			schema, found := schemas[args[0]]
			if !found {
				return fmt.Errorf("%q is not one of %s", args[0], strings.Join(slices.Sorted(maps.Keys(schemas)), ", "))
			}
			fmt.Print(schema)
			return nil
		},
	}
}

func resumeCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use: "setup:resume", Short: "Resume every schedule that a restore paused",
		Long:    "Resume the sources, queries, workflows and backups that a restore paused. What was paused before the backup stays so.",
		Example: "  sluice setup:resume", Args: cli.Arguments(0, 0),
		RunE: g.Run(func(s *cli.Session, _ []string) error {
			reply, err := cli.Post[api.Resumed](s, "/api/schedules/resume", nil)
			if err != nil {
				return err
			}
			for _, title := range reply.Resumed {
				cli.Notef("%s is resumed.", title)
			}
			if len(reply.Resumed) == 0 {
				cli.Notef("No schedule is paused by a restore.")
			}
			return nil
		}),
	}
}
