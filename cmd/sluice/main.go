// Sluice loads data from files and services into SQLite, and shows it in a browser.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	root := newRoot()
	root.SetArgs(respell(root, os.Args[1:]))
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", printable(strings.ReplaceAll(err.Error(), "\n", "\n       ")))
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	g := &globals{}
	root := &cobra.Command{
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
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("there is no command %q; did you mean %s?", args[0], strings.Join(near, " or "))
			}
			return fmt.Errorf("there is no command %q; `sluice --help` lists them", args[0])
		},
		SuggestionsMinimumDistance: 2,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.PersistentFlags().StringVar(&g.data, "data", "", "data directory (or SLUICE_DATA; default: your own data folder)")
	root.Flags().StringVarP(&g.endpoint, "endpoint", "e", "", "address of a Sluice server (or SLUICE_ENDPOINT)")
	root.Flags().StringVarP(&g.key, "apikey", "k", "", "API key for that server (or SLUICE_API_KEY)")
	root.Flags().BoolVar(&g.insecure, "insecure", false, "use HTTP for an endpoint that names no scheme")
	ignoreFlag(root, "import-endpoint", "")
	ignoreFlag(root, "verbose", "v").NoOptDefVal = "true"
	ignoreFlag(root, "retry-post-requests", "r").NoOptDefVal = "true"
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})

	group := func(title string, commands ...[]*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range slices.Concat(commands...) {
			command.GroupID = title
			root.AddCommand(command)
			g.addCompletion(command)
		}
	}
	group("Everyday", []*cobra.Command{serveCommand(g), loadCommand(g), queryCommand(g)})
	group("Connectors and saved sources", oneOffConnectorCommands(g), savedConnectorCommands(g))
	group("Databases and tables", databaseCommands(g), tableCommands(g), schemaCommands(g))
	group("Warehouses", warehouseCommands(g))
	group("Bulk imports", importCommands(g))
	group("Workflows", workflowCommands(g))
	group("Jobs", jobCommands(g), undoCommands(g))
	group("Administration", peopleCommands(g), adminCommands(g), []*cobra.Command{statusCommand(g), versionCommand()})
	explainCompletion(root)
	plainSwitches(root)
	return root
}

// arguments accepts from least to most arguments, or any more if most is negative.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || (most >= 0 && len(args) > most) {
			return fmt.Errorf("usage: sluice %s; see `%s --help`", cmd.Use, cmd.CommandPath())
		}
		return nil
	}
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
		Use: "version", Short: "Print the version", Example: "  sluice version", Args: arguments(0, 0),
		Run: func(*cobra.Command, []string) { fmt.Println("sluice", version()) },
	}
}
