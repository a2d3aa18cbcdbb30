package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/db/fault"
	"sluice/jobs/setup"
	"sluice/jobs/source"
)

// differs is the exit status of a dry run that finds something to do. That of a mistake is 1.
const differs cli.ExitStatus = 2

func applyCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "setup:apply DIR", Short: "Make Sluice match the files of a set-up: all of them, or none",
		Long: `Check every file, show what is to be added and changed, and then do all of it or none.
Secrets written as ${env:NAME} come from this command's environment. Without its variable, a stored secret stays.
With --dry-run the exit status is 0 if nothing differs, 2 if something does, and 1 after a mistake.`,
		Example: `  sluice setup:apply pipelines --dry-run
  sluice -e https://sluice.example.com setup:apply pipelines --prune
  sluice setup:apply pipelines --keep-cursor=orders`,
		Args: cli.Arguments(1, 1),
	}
	var order setup.Order
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what differs")
	cmd.Flags().BoolVar(&order.Prune, "prune", false, "remove what is in no file; never a table")
	answerFlag(cmd, &order.KeepCursor, "keep-cursor", "go on from the cursor, although what is read changes")
	answerFlag(cmd, &order.ResetCursor, "reset-cursor", "read again from the start, where what is read changes")
	answerFlag(cmd, &order.Confirm, "force", "save a source whose runs would replace or double rows")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		if err := readFolder(s, args[0], &order); err != nil {
			return err
		}
		plan, err := send(s, "/api/setup/plan", order)
		if err != nil {
			return fmt.Errorf("%s\nNothing was changed.", fault.WordError(err, cli.Terms{}))
		}
		printPlan(plan)
		switch {
		case len(plan.Changes) == 0:
			return nil
		case *dryRun:
			return differs
		case slices.ContainsFunc(plan.Changes, func(c setup.Change) bool { return len(c.Questions) > 0 }):
			return errors.New("the questions above need an answer. Nothing was changed")
		}
		return apply(s, order)
	})
	return cmd
}

// answerFlag is for all that raise its question, or for the one that follows an equals sign.
func answerFlag(cmd *cobra.Command, names *[]string, flag, usage string) {
	cmd.Flags().StringArrayVar(names, flag, nil, usage+"; for all, or with =`NAME` for one")
	cmd.Flags().Lookup(flag).NoOptDefVal = setup.Every
}

func readFolder(s *cli.Session, folder string, order *setup.Order) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return fmt.Errorf("cannot read the set-up's folder: %w", err)
	}
	defer root.Close()
	order.Files, err = setup.Gather(root.FS())
	if err != nil {
		return err
	}
	order.Environment = cli.EnvironmentFor(slices.Collect(maps.Values(order.Files))...)
	if s.Reach != cli.Remote {
		order.Directory, err = filepath.Abs(folder)
	}
	return err
}

func send(s *cli.Session, path string, order setup.Order) (setup.Plan, error) {
	body, _ := json.Marshal(order) // plain values
	plan, err := client.Send[setup.Plan](s.Ctx, s.Client, http.MethodPost, path, bytes.NewReader(body))
	if refusal, refused := errors.AsType[*client.Error](err); refused && len(refusal.Problems) > 0 {
		return plan, refusal.Unwrap()
	}
	return plan, err
}

func apply(s *cli.Session, order setup.Order) error {
	applied, err := send(s, "/api/setup/apply", order)
	if err != nil {
		return err
	}
	cli.Notef("Applied.")
	if len(applied.Failures) > 0 {
		return fmt.Errorf("%s\nEach is tried again when its tables change, or the set-up is applied again.", strings.Join(applied.Failures, "\n"))
	}
	return nil
}

var marks = map[setup.Action]string{setup.Add: "+", setup.Alter: "~", setup.Remove: "-"}

func printPlan(plan setup.Plan) {
	say := func(format string, args ...any) { fmt.Println(output.Printable(fmt.Sprintf(format, args...))) }
	counts := map[setup.Action]int{}
	for _, change := range plan.Changes {
		counts[change.Action]++
		say("%s %s", marks[change.Action], strings.TrimSpace(change.Kind+" "+change.Name))
		for _, line := range change.Differences {
			say("    %s", line)
		}
		for _, question := range change.Questions {
			name := cli.ShellWord(change.Name)
			flags := "--force=" + name
			if question.Field == source.ConfirmCursor {
				flags = fmt.Sprintf("--keep-cursor=%s or --reset-cursor=%[1]s", name)
			}
			say("  ? %s: %s.\n    Answer with %s.", change.File, question.Text, flags)
		}
	}
	for _, note := range plan.Notes {
		cli.Notef("%s", note)
	}
	if len(plan.Changes) == 0 {
		say("Nothing differs.")
		return
	}
	say("%d to add, %d to change, %d to remove, %d unchanged.", counts[setup.Add], counts[setup.Alter], counts[setup.Remove], plan.Unchanged)
}
