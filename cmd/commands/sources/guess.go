package sources

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/output"
	"sluice/handlers/tdapi"
	"sluice/jobs/source/config"
)

func guessCommand(g *cli.Globals) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use: "connector:guess CONFIG", Aliases: []string{"connector"}, Short: "Fill in a load config's parser from a sample",
		Long: `Fill in a load config's parser from a sample, and write the result to a file.
It declares no columns: each load settles their types from all of its rows.`,
		Example: "  sluice connector:guess seed.yml -o load.yml", Args: cli.Arguments(1, 1),
	}
	cmd.Flags().StringVarP(&out, "out", "o", "config.yml", "file to write, as JSON if it ends in .json; one that exists is moved to FILE.0")
	cli.IgnoreFlag(cmd, "guess", "g")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		params, err := configParams(s, args[0])
		if err != nil {
			return err
		}
		guessed, err := cli.Post[tdapi.Guessed](s, "/v3/bulk_loads/guess", params)
		if err != nil {
			return err
		}
		for _, warning := range guessed.Warnings {
			cli.Notef("Warning: %s", warning)
		}
		text, err := guessedText(guessed, strings.HasSuffix(out, ".json"))
		if err == nil {
			err = moveAside(out)
		}
		if err == nil {
			// It may hold credentials.
			err = os.WriteFile(out, []byte(text), 0o600)
		}
		if err == nil {
			fmt.Printf("Guessed configuration:\n\n%s\nCreated %s file.\nUse 'sluice connector:preview %[2]s' to see what it would load.\n", output.Printable(text), out)
		}
		return err
	})
	return cmd
}

func guessedText(guessed tdapi.Guessed, asJSON bool) (string, error) {
	if asJSON {
		text, err := json.MarshalIndent(guessed.Config, "", "  ")
		return string(text) + "\n", err
	}
	text, err := config.YAML(guessed.Config)
	text += "# Each load settles the types from all of its rows; out.column_options fixes one. The sample has:\n"
	for _, column := range guessed.Schema {
		text += fmt.Sprintf("#   %s: %s\n", column.Name, column.Type)
	}
	return text, err
}

// moveAside renames a regular file, if there is one, to the first free FILE.0, FILE.1 and so on.
func moveAside(path string) error {
	if info, _ := os.Lstat(path); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	for n := 0; ; n++ {
		aside := fmt.Sprint(path, ".", n)
		if _, err := os.Lstat(aside); errors.Is(err, fs.ErrNotExist) {
			cli.Notef("%s is moved to %s.", path, aside)
			return os.Rename(path, aside)
		} else if err != nil {
			return err
		}
	}
}
