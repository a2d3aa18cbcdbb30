package main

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

	"sluice/cmd/client"
	"sluice/handlers/tdapi"
	"sluice/jobs/bulk"
)

func importCommands(g *globals) []*cobra.Command {
	managing := []*cobra.Command{
		{
			Use: "import:create NAME DB TABLE", Short: "Open a bulk import session, creating a missing database and table",
			Example: "  sluice import:create october shop logs", Args: arguments(3, 3),
			RunE: g.run(func(s *session, args []string) error { return s.createImport(args[0], args[1], args[2]) }),
		},
		listImportsCommand(g),
		{
			Use: "import:show NAME", Aliases: []string{"import", "bulk_import"}, Short: "Show a session and its parts",
			Example: "  sluice import:show october", Args: arguments(1, 1), RunE: g.run(showImport),
		},
		{
			Use: "import:freeze [NAME]", Short: "Make a session refuse uploads; by default the only open one",
			Example: "  sluice import:freeze october", Args: arguments(0, 1), RunE: g.run(freezeImport),
		},
		{
			Use: "import:unfreeze NAME", Short: "Let a session take uploads again, even after a perform",
			Example: "  sluice import:unfreeze october", Args: arguments(1, 1),
			RunE: g.run(func(s *session, args []string) error { return s.moveImport("unfreeze", args[0], "unfrozen") }),
		},
		performImportCommand(g),
		{
			Use: "import:error_records NAME", Short: "Print the records that a commit leaves out, as JSON Lines",
			Example: "  sluice import:error_records october", Args: arguments(1, 1), RunE: g.run(printErrorRecords),
		},
		commitImportCommand(g),
		{
			Use: "import:delete NAME", Short: "Remove a session and its parts; committed rows stay",
			Example: "  sluice import:delete october", Args: arguments(1, 1),
			RunE: g.run(func(s *session, args []string) error { return s.moveImport("delete", args[0], "deleted") }),
		},
		{
			Use: "import:delete_part NAME PART...", Aliases: []string{"bulk_import:delete_parts"}, Short: "Remove parts from a session",
			Example: "  sluice import:delete_part october logs_csv_0_msgpack_gz", Args: arguments(2, -1),
			RunE: g.run(func(s *session, args []string) error { return s.deleteParts(args[0], args[1:]) }),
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

func (s *session) moveImport(verb, name, done string) error {
	return s.change(importPath(verb, name), nil, "Bulk import session '%s' is %s.", name, done)
}

func (s *session) createImport(name, database, table string) error {
	create := func() error {
		return s.change(importPath("create", name, database, table), nil, "Bulk import session '%s' is created.", name)
	}
	if _, err := s.bulkImport(name); err == nil {
		return create() // for the server's words on a name that is taken, before a table is made
	}
	if err := s.ensureImportTable(database, table); err != nil {
		return err
	}
	return create()
}

func (s *session) bulkImport(name string) (tdapi.BulkImport, error) {
	return client.Get[tdapi.BulkImport](s.ctx, s.Client, importPath("show", name))
}

func (s *session) importParts(name string) ([]string, error) {
	reply, err := client.Get[tdapi.BulkImportParts](s.ctx, s.Client, importPath("list_parts", name))
	return reply.Parts, err
}

func (s *session) deleteParts(name string, parts []string) error {
	for _, part := range parts {
		if err := s.change(importPath("delete_part", name, part), nil, "Part '%s' is deleted.", part); err != nil {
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

func statusTitle(status bulk.Status) string {
	return strings.ToUpper(string(status[:1])) + string(status[1:])
}

func listImportsCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import:list", Aliases: []string{"imports", "bulk_imports"}, Short: "List bulk import sessions",
		Example: "  sluice import:list -f json", Args: arguments(0, 0),
	}
	format := listingFormat(cmd)
	cmd.RunE = g.run(func(s *session, _ []string) error {
		all, err := client.Get[tdapi.BulkImportList](s.ctx, s.Client, importPath("list"))
		if err != nil {
			return err
		}
		var lines [][]cell
		for _, b := range all.BulkImports {
			lines = append(lines, cellsOf(b.Name, b.Database+"."+b.Table, statusTitle(b.Status), map[bool]string{true: "Frozen"}[b.Frozen], orBlank(b.JobID),
				orBlank(b.ValidParts), orBlank(b.ErrorParts), orBlank(b.ValidRecords), orBlank(b.ErrorRecords)))
		}
		return list(format, []string{"Name", "Table", "Status", "Frozen", "JobID", "Valid Parts", "Error Parts", "Valid Records", "Error Records"}, lines)
	})
	return cmd
}

func showImport(s *session, args []string) error {
	b, err := s.bulkImport(args[0])
	if err != nil {
		return err
	}
	parts, err := s.importParts(b.Name)
	if err != nil {
		return err
	}
	details(13, "Name", b.Name, "Database", b.Database, "Table", b.Table, "Status", statusTitle(b.Status), "Frozen", strconv.FormatBool(b.Frozen),
		"JobID", orBlank(b.JobID), "Valid Records", orBlank(b.ValidRecords), "Error Records", orBlank(b.ErrorRecords),
		"Valid Parts", orBlank(b.ValidParts), "Error Parts", orBlank(b.ErrorParts))
	fmt.Println("Uploaded Parts :")
	for _, part := range parts {
		fmt.Println(printable(part))
	}
	return nil
}

func freezeImport(s *session, names []string) error {
	if len(names) == 0 {
		all, err := client.Get[tdapi.BulkImportList](s.ctx, s.Client, importPath("list"))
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
		return s.moveImport("freeze", names[0], "frozen")
	}
	return fmt.Errorf("name the session to freeze, since several are open: %s", strings.Join(names, ", "))
}

func performImportCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import:perform NAME", Short: "Check a session's parts and count what a commit will load",
		Example: "  sluice import:perform october -w", Args: arguments(1, 1),
	}
	wait := cmd.Flags().BoolP("wait", "w", false, "wait for the job to end")
	force := cmd.Flags().BoolP("force", "f", false, "perform a session that is performing or ready once more")
	ignoreFlag(cmd, "pool-name", "O")
	cmd.RunE = g.run(func(s *session, args []string) error {
		b, err := s.bulkImport(args[0])
		if err != nil {
			return err
		}
		if !*force && slices.Contains([]bulk.Status{bulk.Performing, bulk.Ready}, b.Status) {
			return fmt.Errorf("Bulk import session '%s' is already %s; add -f to perform it again", b.Name, b.Status)
		}
		return s.performImport(b.Name, *wait)
	})
	return cmd
}

func (s *session) performImport(name string, wait bool) error {
	reply, err := client.Post[tdapi.BulkImportName](s.ctx, s.Client, importPath("perform", name), nil)
	if err != nil {
		return err
	}
	notef("Job %d is queued.\nUse 'sluice job:show [-w] %[1]d' to show the status.", reply.JobID)
	return s.awaitImport(reply, wait)
}

func commitImportCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import:commit NAME", Short: "Load a performed session's valid records, all at once",
		Example: "  sluice import:commit october -w", Args: arguments(1, 1),
	}
	wait := cmd.Flags().BoolP("wait", "w", false, "wait until the rows are in the table")
	cmd.RunE = g.run(func(s *session, args []string) error { return s.commitImport(args[0], *wait) })
	return cmd
}

// commitImport first waits for a perform that is under way, as a script's next line may come too soon.
func (s *session) commitImport(name string, wait bool) error {
	b, err := s.bulkImport(name)
	switch {
	case err != nil:
		return err
	case b.Status == bulk.Committed:
		notef("Bulk import session '%s' is already committed.", name)
		return nil
	case b.Status == bulk.Performing && s.reach != inMemory:
		if _, err := s.follow(*b.JobID, false); err != nil {
			return err
		}
	}
	reply, err := client.Post[tdapi.BulkImportName](s.ctx, s.Client, importPath("commit", name)+tdapi.WithDetails, nil)
	if err != nil {
		return err
	}
	notef("Bulk import session '%s' started to commit.", name)
	return s.awaitImport(reply, wait)
}

func (s *session) awaitImport(reply tdapi.BulkImportName, wait bool) (err error) {
	if wait || s.reach == inMemory {
		_, err = s.follow(strconv.FormatInt(reply.JobID, 10), s.reach == inMemory)
	}
	return err
}

func printErrorRecords(s *session, args []string) error {
	content, err := s.Download(s.ctx, importPath("error_records", args[0]))
	if err != nil {
		return err
	}
	defer content.Close()
	plain, err := gzip.NewReader(content)
	if err != nil {
		return err
	}
	records, out := msgpack.NewDecoder(plain), json.NewEncoder(rowsOut())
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
