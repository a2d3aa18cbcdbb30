package checks

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/jobs/health/check"
)

// addFlags can each be given several times, for several checks.
type addFlags struct {
	unique, notNull, values, references, fresh, sql []string
	warn                                            bool
}

func addCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check:add DB TABLE", Short: "Add checks that stop a load of bad rows",
		Long: "Add checks to a table, and run them. From then on, a load whose rows fail one is stopped and loads nothing.\n" +
			"With --warn it loads, and alerts. A null fails only --not-null.",
		Example: "  sluice check:add shop orders --unique id --not-null customer_id --fresh 24h\n" +
			"  sluice check:add shop orders --values status=open,paid --references customer_id=customers.id --warn\n" +
			"  sluice check:add shop orders --sql 'SELECT * FROM orders WHERE total < 0'",
		Args: cli.Arguments(2, 2),
	}
	var f addFlags
	flags := cmd.Flags()
	flags.StringArrayVar(&f.unique, "unique", nil, "no two rows are equal in these `COLS`, separated by commas")
	flags.StringSliceVar(&f.notNull, "not-null", nil, "every row has a value in this `COL`")
	flags.StringArrayVar(&f.values, "values", nil, "a column has only these values, as `COL=A,B,C`")
	flags.StringArrayVar(&f.references, "references", nil, "a column's values are in another table, as `COL=TABLE.COL`")
	flags.StringArrayVar(&f.fresh, "fresh", nil, "rows arrive at least this `OFTEN`, such as 24h or 7d")
	flags.StringArrayVar(&f.sql, "sql", nil, "this `QUERY` returns no rows")
	flags.BoolVar(&f.warn, "warn", false, "load the rows anyway, and alert")
	cmd.RunE = g.Run(func(s *cli.Session, args []string) error {
		definitions, err := f.definitions()
		if err != nil {
			return err
		}
		for _, d := range definitions {
			if err := add(s, args, d); err != nil {
				return err
			}
		}
		return nil
	})
	return cmd
}

func add(s *cli.Session, place []string, d check.Definition) error {
	added, err := cli.Post[api.Check](s, client.Path("/api/tables/%s/%s/checks", place...), client.Params{
		"kind": d.Kind, "columns": d.Columns, "values": d.Values, "references": d.References, "within": d.Within, "sql": d.SQL, "warn": d.Warn,
	})
	if err != nil {
		return fmt.Errorf("the check '%s' was not added: %w", check.Describe(d), err)
	}
	if added.Status == catalog.CheckFailing {
		cli.Notef("Check %d is added, and the table fails it already.", added.ID)
	} else {
		cli.Notef("Check %d is added.", added.ID)
	}
	return printResult(added)
}

func (f addFlags) definitions() (all []check.Definition, _ error) {
	for _, columns := range f.unique {
		all = append(all, check.Definition{Kind: catalog.UniqueCheck, Columns: strings.Split(columns, ",")})
	}
	for _, column := range f.notNull {
		all = append(all, check.Definition{Kind: catalog.NotNullCheck, Columns: []string{column}})
	}
	for _, text := range f.values {
		column, list, _ := strings.Cut(text, "=")
		values, err := check.SplitValues(list)
		if err != nil || len(values) == 0 {
			return nil, fmt.Errorf(`--values takes a column and its values, such as status=open,paid or 'size="1,5",2', not %q`, text)
		}
		all = append(all, check.Definition{Kind: catalog.ValuesCheck, Columns: []string{column}, Values: values})
	}
	for _, text := range f.references {
		column, target, found := strings.Cut(text, "=")
		if !found {
			return nil, fmt.Errorf("--references takes a column and where its values are, such as customer_id=customers.id, not %q", text)
		}
		all = append(all, check.Definition{Kind: catalog.ReferencesCheck, Columns: []string{column}, References: target})
	}
	for _, within := range f.fresh {
		all = append(all, check.Definition{Kind: catalog.FreshCheck, Within: within})
	}
	for _, sql := range f.sql {
		all = append(all, check.Definition{Kind: catalog.SQLCheck, SQL: sql})
	}
	if len(all) == 0 {
		return nil, errors.New("say what to check, with --unique, --not-null, --values, --references, --fresh or --sql")
	}
	for i := range all {
		all[i].Warn = f.warn
	}
	return all, nil
}
