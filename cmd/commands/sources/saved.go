package sources

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/handlers/tdapi"
	"sluice/jobs/source"
	"sluice/jobs/source/config"
)

// savedCommands manage the sources that the console shows too.
func savedCommands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		createSourceCommand(g), listSourcesCommand(g),
		{
			Use: "connector:show NAME", Short: "Show a saved source and its cursor",
			Example: "  sluice connector:show nightly_orders", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				return describeSource(s, http.MethodGet, sourcePath(args[0]), nil)
			}),
		},
		updateSourceCommand(g),
		{
			Use: "connector:delete NAME", Short: "Delete a saved source; its table stays",
			Example: "  sluice connector:delete nightly_orders", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				deleted, err := cli.Call[tdapi.Connector](s, http.MethodDelete, sourcePath(args[0]), nil)
				if err != nil {
					return err
				}
				fmt.Println("Deleted session\n--")
				return printSource(deleted)
			}),
		},
	}
}

func sourcePath(name string) string { return client.Path("/v3/bulk_loads/%s", name) }

func createSourceCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "connector:create NAME CRON DB TABLE CONFIG", Short: "Save a source, with a schedule",
		Long:    `Save a source, creating the database and the table if they are missing. A CRON of "" means no schedule.`,
		Example: `  sluice connector:create nightly_orders "10 0 * * *" shop orders load.yml --timezone Asia/Tokyo`,
		Args:    cli.Arguments(5, 5),
	}
	cmd.Flags().StringP("timezone", "t", "", "IANA zone of the schedule (default UTC)")
	cmd.Flags().IntP("delay", "D", 0, "seconds to wait after each tick")
	cmd.Flags().String("time-column", "", "long or timestamp column that fills the table's time")
	cmd.Flags().Bool("force", false, "save a source whose runs would replace or double rows")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		params, err := configParams(s, args[4])
		if err != nil {
			return err
		}
		params["name"], params["cron"], params["database"], params["table"] = args[0], args[1], args[2], args[3]
		cli.FlagParams(cmd, params)
		return describeSource(s, http.MethodPost, "/v3/bulk_loads", params)
	})
	return cmd
}

func updateSourceCommand(g *cli.Globals) *cobra.Command {
	var configPath, diffPath string
	var keep, reset bool
	cmd := &cobra.Command{
		Use: "connector:update NAME [CONFIG]", Short: "Change a saved source",
		Example: `  sluice connector:update nightly_orders -s "0 6 * * *"
  sluice connector:update nightly_orders load.yml --keep-cursor`,
		Args: cli.Arguments(1, 2),
	}
	cmd.Flags().StringP("newname", "n", "", "new name")
	cmd.Flags().StringP("database", "d", "", "database to load into")
	cmd.Flags().StringP("table", "t", "", "table to load into")
	cmd.Flags().StringP("schedule", "s", "", "cron expression; with none, the schedule is removed")
	cli.ValueIfBare(cmd, "schedule", "")
	cmd.Flags().StringP("timezone", "z", "", "IANA zone of the schedule")
	cmd.Flags().IntP("delay", "D", 0, "seconds to wait after each tick")
	cmd.Flags().StringP("time-column", "T", "", "long or timestamp column that fills the table's time")
	cmd.Flags().StringVarP(&configPath, "config", "c", "", "new load config")
	cmd.Flags().StringVar(&diffPath, "config-diff", "", "file with a new cursor, as connector:show prints it")
	cmd.Flags().BoolVar(&keep, "keep-cursor", false, "go on from the cursor, although what is read changes")
	cmd.Flags().BoolVar(&reset, "reset-cursor", false, "read again from the configured start")
	cmd.Flags().Bool("force", false, "go ahead with a change that replaces or may double rows")
	cmd.MarkFlagsMutuallyExclusive("keep-cursor", "reset-cursor", "config-diff")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) (err error) {
		params := client.Params{}
		if path := cmp.Or(append(args[1:], configPath)...); path != "" {
			if params, err = configParams(s, path); err != nil {
				return err
			}
		}
		cli.FlagParams(cmd, params)
		params["cursor"] = "ask"
		switch {
		case keep:
			params["cursor"] = source.KeepCursor
		case reset:
			params["config_diff"] = tdapi.ConfigDiff{}
		case diffPath != "":
			if params["config_diff"], err = readConfigDiff(diffPath); err != nil {
				return err
			}
		}
		return describeSource(s, http.MethodPut, sourcePath(args[0]), params)
	})
	return cmd
}

func readConfigDiff(path string) (diff tdapi.ConfigDiff, err error) {
	text, err := cli.ReadText(path, config.MaxBytes)
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &diff)
	}
	return diff, err
}

func listSourcesCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "connector:list", Short: "List the saved sources", Example: "  sluice connector:list -f json", Args: cli.Arguments(0, 0)}
	list := cli.NewListing(cmd, "Name", "Cron", "Timezone", "Delay", "Database", "Table")
	cmd.RunE = g.Run(func(s *cli.Session, _ []string) error {
		sources, err := cli.Get[[]tdapi.Connector](s, "/v3/bulk_loads")
		if err != nil {
			return err
		}
		var paused []string
		for _, c := range sources {
			list.Add(c.Name, cronOf(c), c.Timezone, c.Delay, c.Database, c.Table)
			if c.Paused {
				paused = append(paused, c.Name)
			}
		}
		err = list.Print()
		if len(paused) > 0 {
			cli.Notef("Paused: %s. `sluice connector:resume NAME` starts one again.", strings.Join(paused, ", "))
		}
		noteUnfired(s, sources...)
		return err
	})
	return cmd
}

func cronOf(c tdapi.Connector) string { return *cmp.Or(c.Cron, new(string)) }

// describeSource makes a call about one source, and prints the reply.
func describeSource(s *cli.Session, method, path string, params client.Params) error {
	c, err := cli.Call[tdapi.Connector](s, method, path, params)
	if err != nil {
		return withConfirmFlags(err)
	}
	for _, warning := range c.Warnings {
		cli.Notef("Warning: %s", warning)
	}
	defer noteUnfired(s, c)
	return printSource(c)
}

// withConfirmFlags names the flags that answer a refusal's questions.
func withConfirmFlags(err error) error {
	refusal, ok := errors.AsType[*client.Error](err)
	switch {
	case !ok || refusal.Details == nil || len(refusal.Details.Confirm) == 0:
		return err
	case slices.Contains(refusal.Details.Confirm, source.ConfirmCursor):
		return fmt.Errorf("%w\nAdd --keep-cursor or --reset-cursor.", err)
	default:
		return fmt.Errorf("%w\nAdd --force to go ahead.", err)
	}
}

func printSource(c tdapi.Connector) error {
	diff, _ := json.Marshal(c.ConfigDiff) // strings always encode
	configText, configErr := config.YAML(c.Config)
	diffText, diffErr := config.YAML(diff)
	cli.Details(9, "Name", c.Name, "Cron", cronOf(c), "Timezone", c.Timezone, "Delay", fmt.Sprint(c.Delay), "Database", c.Database, "Table", c.Table)
	if c.Paused {
		cli.Details(9, "Paused", "true")
	}
	fmt.Printf("Config\n---\n%s\nConfig Diff\n---\n%s", configText, diffText)
	return errors.Join(configErr, diffErr)
}

func noteUnfired(s *cli.Session, sources ...tdapi.Connector) {
	if s.Reach == cli.InMemory && slices.ContainsFunc(sources, func(c tdapi.Connector) bool { return c.Cron != nil && !c.Paused }) {
		cli.Notef("No server is running, so schedules do not fire. Start one with `sluice serve`.")
	}
}

func Names(s *cli.Session) ([]string, error) {
	sources, err := cli.Get[[]tdapi.Connector](s, "/v3/bulk_loads")
	return cli.NamesOf(sources, func(source tdapi.Connector) string { return output.Printable(source.Name) }), err
}
