// Package imports has the import:* commands and table:import.
package imports

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"
	"github.com/vmihailenco/msgpack/v5"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/handlers/tdapi"
	"sluice/jobs/bulk"
)

func Commands(g *cli.Globals) []*cobra.Command {
	managing := []*cobra.Command{
		{
			Use: "import:create NAME DB TABLE", Short: "Open a bulk import session, creating a missing database and table",
			Example: "  sluice import:create october shop logs", Args: cli.Arguments(3, 3),
			RunE: g.Run(func(s *cli.Session, args []string) error { return createImport(s, args[0], args[1], args[2]) }),
		},
		listImportsCommand(g),
		{
			Use: "import:show NAME", Aliases: []string{"import", "bulk_import"}, Short: "Show a session and its parts",
			Example: "  sluice import:show october", Args: cli.Arguments(1, 1), RunE: g.Run(showImport),
		},
		{
			Use: "import:freeze [NAME]", Short: "Make a session refuse uploads; by default the only open one",
			Example: "  sluice import:freeze october", Args: cli.Arguments(0, 1), RunE: g.Run(freezeImport),
		},
		{
			Use: "import:unfreeze NAME", Short: "Let a session take uploads again, even after a perform",
			Example: "  sluice import:unfreeze october", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error { return moveImport(s, "unfreeze", args[0], "unfrozen") }),
		},
		performImportCommand(g),
		{
			Use: "import:error_records NAME", Short: "Print the records that a commit leaves out, as JSON Lines",
			Example: "  sluice import:error_records october", Args: cli.Arguments(1, 1), RunE: g.Run(printErrorRecords),
		},
		commitImportCommand(g),
		{
			Use: "import:delete NAME", Short: "Remove a session and its parts; committed rows stay",
			Example: "  sluice import:delete october", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error { return moveImport(s, "delete", args[0], "deleted") }),
		},
		{
			Use: "import:delete_part NAME PART...", Aliases: []string{"bulk_import:delete_parts"}, Short: "Remove parts from a session",
			Example: "  sluice import:delete_part october logs_csv_0_msgpack_gz", Args: cli.Arguments(2, -1),
			RunE: g.Run(func(s *cli.Session, args []string) error { return deleteParts(s, args[0], args[1:]) }),
		},
	}
	for _, command := range managing {
		command.Aliases = append(command.Aliases, "bulk_"+command.Name())
	}
	return append(managing, prepareCommand(), uploadCommand(g), autoImportCommand(g), streamCommand(g))
}

func importPath(verb string, names ...string) string {
	return client.Path("/v3/bulk_import/"+verb+strings.Repeat("/%s", len(names)), names...)
}

func moveImport(s *cli.Session, verb, name, done string) error {
	return s.Change(importPath(verb, name), nil, "Bulk import session '%s' is %s.", name, done)
}

func createImport(s *cli.Session, name, database, table string) error {
	create := func() error {
		return s.Change(importPath("create", name, database, table), nil, "Bulk import session '%s' is created.", name)
	}
	if _, err := findImport(s, name); err == nil {
		return create() // for the server's words on a name that is taken, before a table is made
	}
	if err := ensureImportTable(s, database, table); err != nil {
		return err
	}
	return create()
}

func findImport(s *cli.Session, name string) (tdapi.BulkImport, error) {
	return cli.Get[tdapi.BulkImport](s, importPath("show", name))
}

func importParts(s *cli.Session, name string) ([]string, error) {
	reply, err := cli.Get[tdapi.BulkImportParts](s, importPath("list_parts", name))
	return reply.Parts, err
}

func deleteParts(s *cli.Session, name string, parts []string) error {
	for _, part := range parts {
		if err := s.Change(importPath("delete_part", name, part), nil, "Part '%s' is deleted.", part); err != nil {
			return err
		}
	}
	return nil
}

// orBlank writes what a session has only after a perform.
func orBlank[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func statusTitle(b tdapi.BulkImport) string {
	if b.Undone {
		return "Undone"
	}
	return strings.ToUpper(string(b.Status[:1])) + string(b.Status[1:])
}

func listImportsCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import:list", Aliases: []string{"imports", "bulk_imports"}, Short: "List bulk import sessions",
		Example: "  sluice import:list -f json", Args: cli.Arguments(0, 0),
	}
	list := cli.NewListing(cmd, "Name", "Table", "Status", "Frozen", "JobID", "Valid Parts", "Error Parts", "Valid Records", "Error Records")
	cmd.RunE = g.Run(func(s *cli.Session, _ []string) error {
		all, err := cli.Get[tdapi.BulkImportList](s, importPath("list"))
		if err != nil {
			return err
		}
		for _, b := range all.BulkImports {
			list.Add(b.Name, b.Database+"."+b.Table, statusTitle(b), map[bool]string{true: "Frozen"}[b.Frozen], orBlank(b.JobID),
				orBlank(b.ValidParts), orBlank(b.ErrorParts), orBlank(b.ValidRecords), orBlank(b.ErrorRecords))
		}
		return list.Print()
	})
	return cmd
}

func showImport(s *cli.Session, args []string) error {
	b, err := findImport(s, args[0])
	if err != nil {
		return err
	}
	parts, err := importParts(s, b.Name)
	if err != nil {
		return err
	}
	cli.Details(13, "Name", b.Name, "Database", b.Database, "Table", b.Table, "Status", statusTitle(b), "Frozen", strconv.FormatBool(b.Frozen),
		"JobID", orBlank(b.JobID), "Valid Records", orBlank(b.ValidRecords), "Error Records", orBlank(b.ErrorRecords),
		"Valid Parts", orBlank(b.ValidParts), "Error Parts", orBlank(b.ErrorParts))
	fmt.Println("Uploaded Parts :")
	for _, part := range parts {
		fmt.Println(output.Printable(part))
	}
	return nil
}

func freezeImport(s *cli.Session, names []string) error {
	if len(names) == 0 {
		all, err := cli.Get[tdapi.BulkImportList](s, importPath("list"))
		if err != nil {
			return err
		}
		for _, b := range all.BulkImports {
			if b.Status == bulk.Uploading && !b.Frozen {
				names = append(names, b.Name)
			}
		}
	}
	switch len(names) {
	case 0:
		return errors.New("no bulk import session is open; `sluice import:list` shows them all")
	case 1:
		return moveImport(s, "freeze", names[0], "frozen")
	}
	return fmt.Errorf("name the session to freeze, since several are open: %s", strings.Join(names, ", "))
}

func performImportCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import:perform NAME", Short: "Check a session's parts and count what a commit will load",
		Example: "  sluice import:perform october -w", Args: cli.Arguments(1, 1),
	}
	wait := cmd.Flags().BoolP("wait", "w", false, "wait for the job to end")
	force := cmd.Flags().BoolP("force", "f", false, "perform a session that is performing or ready once more")
	cli.IgnoreFlag(cmd, "pool-name", "O")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		b, err := findImport(s, args[0])
		if err != nil {
			return err
		}
		if !*force && slices.Contains([]bulk.Status{bulk.Performing, bulk.Ready}, b.Status) {
			return fmt.Errorf("Bulk import session '%s' is already %s; add -f to perform it again", b.Name, b.Status)
		}
		return performImport(s, importPath("perform", b.Name), *wait)
	})
	return cmd
}

func performImport(s *cli.Session, path string, wait bool) error {
	reply, err := cli.Post[tdapi.BulkImportName](s, path, nil)
	if err != nil {
		return err
	}
	cli.Notef("Job %d is queued.\nUse 'sluice job:show [-w] %[1]d' to show the status.", reply.JobID)
	return awaitImport(s, reply, wait)
}

func commitImportCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import:commit NAME", Short: "Load a performed session's valid records, all at once",
		Example: "  sluice import:commit october -w", Args: cli.Arguments(1, 1),
	}
	wait := cmd.Flags().BoolP("wait", "w", false, "wait until the rows are in the table")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error { return commitImport(s, args[0], *wait) })
	return cmd
}

// commitImport first waits for a perform that is under way, as a script's next line may come too soon.
func commitImport(s *cli.Session, name string, wait bool) error {
	b, err := findImport(s, name)
	switch {
	case err != nil:
		return err
	case b.Status == bulk.Performing && s.Reach != cli.InMemory:
		if _, err := s.Follow(*b.JobID, false); err != nil {
			return err
		}
	}
	// Without the job to follow, the reply waits a while for the commit, so that a script hears of a failure.
	path := importPath("commit", name)
	if wait || s.Reach == cli.InMemory {
		path += tdapi.WithDetails
	}
	reply, err := cli.Post[tdapi.BulkImportName](s, path, nil)
	if err != nil {
		return err
	}
	if b.Status == bulk.Committed {
		cli.Notef("Bulk import session '%s' is already committed.", name)
		return nil
	}
	cli.Notef("Bulk import session '%s' started to commit.", name)
	return awaitImport(s, reply, wait)
}

func awaitImport(s *cli.Session, reply tdapi.BulkImportName, wait bool) (err error) {
	if wait || s.Reach == cli.InMemory {
		_, err = s.Follow(strconv.FormatInt(reply.JobID, 10), s.Reach == cli.InMemory)
	}
	return err
}

func printErrorRecords(s *cli.Session, args []string) error {
	content, err := s.Download(s.Ctx, importPath("error_records", args[0]))
	if err != nil {
		return err
	}
	defer content.Close()
	plain, err := gzip.NewReader(content)
	if err != nil {
		return err
	}
	records, out := msgpack.NewDecoder(plain), json.NewEncoder(cli.RowsOut())
	out.SetEscapeHTML(false)
	for err == nil {
		var record map[string]any
		if record, err = records.DecodeMap(); err == nil {
			err = out.Encode(record)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func Names(s *cli.Session) ([]string, error) {
	list, err := cli.Get[tdapi.BulkImportList](s, "/v3/bulk_import/list"+tdapi.WithDetails)
	return cli.NamesOf(list.BulkImports, func(bulk tdapi.BulkImport) string { return output.Printable(bulk.Name) }), err
}
