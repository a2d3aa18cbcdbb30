// Sluice loads data from files and services into SQLite, and shows it in a browser.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/cmd/cli"
	"sluice/cmd/commands/admin"
	"sluice/cmd/commands/checks"
	"sluice/cmd/commands/imports"
	"sluice/cmd/commands/jobs"
	"sluice/cmd/commands/loads"
	"sluice/cmd/commands/server"
	"sluice/cmd/commands/setup"
	"sluice/cmd/commands/sources"
	"sluice/cmd/commands/tables"
	"sluice/cmd/commands/undo"
	"sluice/cmd/commands/warehouses"
	"sluice/cmd/commands/workflows"
	"sluice/cmd/output"
	"sluice/db/fault"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	root := newRoot()
	root.SetArgs(cli.Respell(root, os.Args[1:]))
	if err := root.ExecuteContext(ctx); err != nil {
		if status, isAnswer := errors.AsType[cli.ExitStatus](err); isAnswer {
			os.Exit(int(status))
		}
		message := fault.WordError(err, cli.Terms{})
		fmt.Fprintln(os.Stderr, "Error:", output.Printable(strings.ReplaceAll(message, "\n", "\n       ")))
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := cli.Family(&cobra.Command{
		Use:   "sluice",
		Short: "Load data from files and services into SQLite, on a schedule, and see it in a browser",
		Example: `  sluice serve
  sluice load orders.csv shop.orders
  sluice query -d shop -w "SELECT count(*) FROM orders"`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		// -e and -k come before the command's name, since they mean other things after it.
		TraverseChildren: true,
	})
	g := cli.NewGlobals(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && slices.Contains([]string{"e", "endpoint", "k", "apikey"}, unknown.GetSpecifiedName()) {
			return fmt.Errorf("%w; it goes before the command, as in: sluice -e URL -k KEY db:list", err)
		}
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})

	group := func(title string, commands ...[]*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range slices.Concat(commands...) {
			command.GroupID = title
			root.AddCommand(command)
			addCompletion(g, command)
		}
	}
	group("Everyday", []*cobra.Command{server.Command(g), loads.Command(g), jobs.QueryCommand(g), jobs.StatusCommand(g)})
	group("Connectors and saved sources", sources.Commands(g))
	group("Databases and tables", tables.Commands(g))
	group("Saved queries and result URLs", jobs.ScheduleCommands(g), jobs.ResultCommands(g))
	group("Checks", checks.Commands(g))
	group("Warehouses", warehouses.Commands(g))
	group("Bulk imports", imports.Commands(g))
	group("Workflows", []*cobra.Command{workflows.Command(g)})
	group("Jobs", jobs.Commands(g), undo.Commands(g))
	group("The set-up as files", setup.Commands(g))
	group("Administration", admin.Commands(g), []*cobra.Command{server.StatusCommand(g), versionCommand()})
	explainCompletion(root)
	plainSwitches(root)
	return root
}

// release is set by .ci/release. Other builds have the version that Go stamps.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  sluice version", Args: cli.Arguments(0, 0),
		Run: func(*cobra.Command, []string) { fmt.Println("sluice", version()) },
	}
}

// plainSwitches keeps pflag from following each switch in the help with the values it could take.
func plainSwitches(root *cobra.Command) {
	const values = "[=true|false]"
	cobra.AddTemplateFunc("plainSwitches", strings.NewReplacer(values, strings.Repeat(" ", len(values))).Replace)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | plainSwitches"))
}
