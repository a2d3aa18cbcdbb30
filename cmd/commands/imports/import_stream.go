package imports

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/commands/tables"
	"sluice/cmd/output"
	"sluice/connectors/format"
	"sluice/handlers/tdapi"
	"sluice/jobs/bulk/prepare"
)

func streamCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table:import DB TABLE FILE...", Short: "Append files to a table, setting aside the rows that it cannot take",
		Long: `Append files in one commit. If the table cannot take some rows, the rest go as
streaming imports. Each chunk is then committed by itself, so a failure can leave
the first ones loaded; sluice load is all or nothing.
A FILE of - is standard input.`,
		Example: "  sluice table:import shop events --json -t seen_at --auto-create-table events.jsonl.gz", Args: cli.Arguments(3, -1),
	}
	options, kind := prepare.Options{PartBytes: defaultPartKB << 10, Apart: true}, importFormats()
	cmd.Flags().Var(&kind, "format", "format of the files (default: guessed)")
	shorthands := map[string]*bool{}
	for _, name := range []string{format.JSON, format.MessagePack} {
		shorthands[name] = cmd.Flags().Bool(name, false, "the same as --format "+name)
	}
	cmd.MarkFlagsMutuallyExclusive("format", format.JSON, format.MessagePack)
	cmd.Flags().StringVarP(&options.TimeColumn, "time-key", "t", "", "field that fills time (default: one named time, else the present moment)")
	create := cmd.Flags().Bool("auto-create-table", false, "create a missing database and table")
	force := cmd.Flags().Bool("force", false, forceUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Parser.Type = kind.Value
		for name, given := range shorthands {
			if *given {
				options.Parser.Type = name
			}
		}
		files, err := cli.Gather(args[2:])
		defer files.DiscardCopies()
		if err != nil {
			return err
		}
		folder, remove, err := scratchFolder()
		if err != nil {
			return err
		}
		defer remove()
		options.Folder, options.Temporary = folder, true
		var results []prepare.Result
		whole := asOriginals(cmd.Context(), files, options, *force)
		if whole == nil {
			if results, err = prepareFiles(cmd.Context(), files, options, streamTerms); err != nil {
				return err
			}
		}
		return g.With(cmd, func(s *cli.Session) error {
			if *create {
				err = ensureImportTable(s, args[0], args[1])
			} else {
				_, err = tables.Find(s, args[0], args[1])
			}
			if err != nil {
				return err
			}
			if whole != nil {
				if err := importWhole(s, args[0], args[1], whole); !errors.Is(err, errNeedsParts) {
					return err
				}
				if results, err = prepareFiles(s.Ctx, files, options, streamTerms); err != nil {
					return err
				}
			}
			return streamParts(s, args[0], args[1], results)
		})
	}
	return cmd
}

func ensureImportTable(s *cli.Session, database, table string) error {
	if _, err := tables.Find(s, database, table); !client.HasStatus(err, http.StatusNotFound) {
		return err
	}
	err := s.Change(client.Path("/v3/database/create/%s", database), nil, "Database '%s' is created.", database)
	if err == nil || client.HasStatus(err, http.StatusConflict) {
		err = s.Change(client.Path("/v3/table/create/%s/%s/log", database, table), nil, "Table '%s.%s' is created.", database, table)
	}
	if client.HasStatus(err, http.StatusConflict) {
		return nil
	}
	return err
}

// importWhole commits the files at once, through a session that lasts no longer.
func importWhole(s *cli.Session, database, table string, files *originals) error {
	session := "table_import_" + rand.Text()
	if err := postImport(s.Ctx, s, "create", session, database, table); err != nil {
		return err
	}
	imported, err := files.commit(s, session, streamTerms)
	if err := postImport(context.WithoutCancel(s.Ctx), s, "delete", session); err != nil {
		cli.Notef("Bulk import session '%s' is left behind: %v", session, err)
	}
	if err != nil {
		return err
	}
	names := make([]string, len(files.inputs))
	for i, in := range files.inputs {
		names[i] = in.Name
	}
	fmt.Printf("  imported %d entries from %s.\ndone.\n", imported, output.Printable(strings.Join(names, ", ")))
	return nil
}

func streamParts(s *cli.Session, database, table string, results []prepare.Result) error {
	var rejected, jobID, sent int64
	for _, result := range results {
		chunks, err := cli.Gather(result.Parts)
		if err != nil {
			return err
		}
		imported := result.Counts.Loaded
		for _, chunk := range chunks {
			path := client.Path("/v3/table/import_with_id/%s/%s/%s/msgpack.gz", database, table, rand.Text()) + tdapi.WithDetails
			reply, _, err := putFile[tdapi.Imported](s.Ctx, s.Client, path, chunk, defaultRetries)
			if err != nil && sent > 0 {
				return fmt.Errorf("%s: %w\nThe chunks before this one (%d) are loaded", result.Source, err, sent)
			} else if err != nil {
				return fmt.Errorf("%s: %w", result.Source, err)
			}
			sent++
			imported, rejected, jobID = imported-reply.Rejected, rejected+reply.Rejected, max(jobID, reply.RejectsJobID)
		}
		fmt.Printf("  imported %d entries from %s.\n", imported, output.Printable(result.Source))
	}
	if rejected > 0 {
		return fmt.Errorf("the table could not take %s, and has the rest. `sluice job:rejects %d` shows why", cli.RowCount(rejected), jobID)
	}
	fmt.Println("done.")
	return nil
}

// streamTerms has the few settings that table:import takes.
var streamTerms = cli.Terms{
	Flags: []cli.SettingFlag{
		{Name: "format", Key: "in.parser.type"},
		{Name: "time-key", Key: "out.time_column"},
		{Name: "force", Key: "out.force", Sets: "true"},
	},
	ColumnFlag: func(_, _, _ string) string { return "" },
}
