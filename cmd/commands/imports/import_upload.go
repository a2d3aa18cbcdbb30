package imports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/cmd/output"
	"sluice/handlers/tdapi"
	"sluice/jobs/bulk"
	"sluice/jobs/bulk/prepare"
	"sluice/jobs/load/part"
)

const (
	defaultRetries    = 10
	maxUploadParallel = 8
)

// partsUpload is one run of import:upload.
type partsUpload struct {
	prepare                 *prepareFlags
	create                  string
	perform, commit, delete bool
	mixed, force            bool
	parallel                int
	retries                 uint

	name string
	// originals, if set, are tried before parts.
	originals *originals
	parts     cli.Inputs
	prepared  []prepare.Result
}

func uploadCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import:upload NAME FILE...", Short: "Send parts to a session, preparing other files first",
		Example: `  sluice import:upload october parts/*
  sluice import:upload --auto-create shop.logs --auto-perform --auto-commit --column-header --output parts data_*.csv`,
	}
	u := newPartsUpload(g, cmd)
	cmd.Flags().BoolVar(&u.perform, "auto-perform", false, "freeze and perform the session")
	cmd.Flags().BoolVar(&u.commit, "auto-commit", false, "commit it, if every record and part is valid")
	cmd.Flags().BoolVar(&u.delete, "auto-delete", false, "delete it after the commit")
	return cmd
}

func autoImportCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import:auto NAME FILE...", Short: "Upload, perform, commit and delete a session in one go",
		Example: "  sluice import:auto --auto-create shop.logs data_*.csv",
	}
	u := newPartsUpload(g, cmd)
	u.perform, u.commit, u.delete = true, true, true
	return cmd
}

func newPartsUpload(g *cli.Globals, cmd *cobra.Command) *partsUpload {
	u := &partsUpload{prepare: addPrepareFlags(cmd, "")}
	cmd.Flags().StringVar(&u.create, "auto-create", "", "in place of NAME, create a session for DB.TABLE, and those if they are missing")
	cmd.Flags().IntVar(&u.parallel, "parallel", 2, "how many parts to send at once")
	cmd.Flags().UintVar(&u.retries, "retry-count", defaultRetries, "how often to send a part again")
	cmd.Flags().BoolVar(&u.mixed, "mixed-parts", false, "send parts that different runs of import:prepare made")
	cmd.Flags().BoolVar(&u.force, "force", false, forceUsage)
	cmd.Args = u.check
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if u.create == "" {
			u.name, args = args[0], args[1:]
		}
		files, err := cli.Gather(args)
		defer files.DiscardCopies()
		if err != nil {
			return err
		}
		if u.prepare.options.Folder == "" {
			folder, remove, err := scratchFolder()
			if err != nil {
				return err
			}
			defer remove()
			u.prepare.options.Folder, u.prepare.options.Temporary = folder, true
		}
		options, err := u.prepare.resolved()
		if err == nil && u.commit && options.Temporary {
			u.originals = asOriginals(cmd.Context(), files, options, u.force)
		}
		if u.originals == nil {
			if err := u.findParts(cmd.Context(), files); err != nil {
				return err
			}
		}
		return g.With(cmd, u.run)
	}
	return u
}

func (u *partsUpload) check(cmd *cobra.Command, args []string) error {
	switch {
	case u.commit && !u.perform:
		return errors.New("--auto-commit needs --auto-perform")
	case u.delete && !u.commit:
		return errors.New("--auto-delete needs --auto-commit")
	case u.parallel < 1 || u.parallel > maxUploadParallel:
		return fmt.Errorf("--parallel must be from 1 to %d", maxUploadParallel)
	case u.create == "":
		return cli.Arguments(2, -1)(cmd, args)
	case !strings.Contains(u.create, "."):
		return fmt.Errorf("--auto-create takes DB.TABLE; %q has no dot", u.create)
	}
	return cli.Arguments(1, -1)(cmd, args)
}

func isPart(in cli.Input) bool { return strings.HasSuffix(in.Name, prepare.Ending) }

func (u *partsUpload) findParts(ctx context.Context, files cli.Inputs) (err error) {
	if u.prepare.given() || !slices.ContainsFunc(files, isPart) {
		if u.prepared, err = u.prepare.run(ctx, files); err == nil {
			u.parts, err = partsOf(u.prepared)
		}
		return err
	}
	byName, byRun := map[string]string{}, map[string]string{}
	for _, in := range files {
		label, err := part.LabelOf(localFile(in))
		switch name := prepare.PartName(in.Name); {
		case err != nil:
			return fmt.Errorf("%s: %w", in.Name, err)
		case !isPart(in):
			return fmt.Errorf("%s is not a %s part like the others; upload it by itself", in.Name, prepare.Ending)
		case byName[name] != "":
			return fmt.Errorf("%s would replace %s, since both are the part %s; rename one", in.Name, byName[name], name)
		default:
			byName[name] = in.Name
		}
		if label.Run != "" && byRun[label.Run] == "" {
			byRun[label.Run] = in.Name
		}
	}
	if len(byRun) > 1 && !u.mixed {
		return fmt.Errorf("these parts come from different runs of import:prepare, so some may be left over: %s. "+
			"Nothing was uploaded. Name only the parts that you mean, or add --mixed-parts", strings.Join(slices.Sorted(maps.Values(byRun)), ", "))
	}
	u.parts = files
	return nil
}

func (u *partsUpload) run(s *cli.Session) error {
	if database, table, creates := strings.Cut(u.create, "."); creates {
		now := time.Now()
		u.name = fmt.Sprintf("%s_%s_%s_%d", database, table, now.Format("2006_01_02"), now.UnixMilli())
		if err := createImport(s, u.name, database, table); err != nil {
			return err
		}
	}
	err := u.commitOriginals(s)
	if errors.Is(err, errNeedsParts) {
		err = u.sendAndPerform(s)
	} else if err != nil && u.create != "" {
		u.deleteIfEmpty(s)
	}
	if err != nil || !u.delete {
		return err
	}
	return moveImport(s, "delete", u.name, "deleted")
}

// commitOriginals returns errNeedsParts once there are prepared parts to go on with.
func (u *partsUpload) commitOriginals(s *cli.Session) error {
	if u.originals == nil {
		return errNeedsParts
	}
	earlier, err := u.openParts(s)
	if err != nil {
		return err
	}
	if len(earlier) == 0 {
		if _, err := u.originals.commit(s, u.name, prepareTerms); !errors.Is(err, errNeedsParts) {
			return err
		}
	}
	return cmp.Or(u.findParts(s.Ctx, u.originals.inputs), errNeedsParts)
}

// deleteIfEmpty keeps a run that was refused from leaving the session that it made.
func (u *partsUpload) deleteIfEmpty(s *cli.Session) {
	if parts, err := importParts(s, u.name); err == nil && len(parts) == 0 {
		_ = moveImport(s, "delete", u.name, "deleted") // the refusal is the error to report
	}
}

func (u *partsUpload) sendAndPerform(s *cli.Session) error {
	if err := u.send(s); err != nil {
		return err
	}
	if !u.perform {
		fmt.Printf("\nNext steps:\n  sluice import:freeze %s\n  sluice import:perform %[1]s\n", output.Printable(u.name))
		return nil
	}
	if err := moveImport(s, "freeze", u.name, "frozen"); err != nil {
		return err
	}
	if !u.commit {
		return performImport(s, importPath("perform", u.name), false)
	}
	return performImport(s, importPath("perform", u.name)+tdapi.AndCommit, true)
}

// openParts lists the session's parts, unless they cannot be changed.
func (u *partsUpload) openParts(s *cli.Session) ([]string, error) {
	b, err := findImport(s, u.name)
	if err != nil {
		return nil, err
	}
	state := bulk.Session{Status: b.Status}
	state.Name, state.Frozen = b.Name, b.Frozen
	if err := state.RequireOpen(); err != nil {
		return nil, err
	}
	return importParts(s, u.name)
}

func (u *partsUpload) send(s *cli.Session) error {
	// A file that now makes fewer parts would leave the rest of its old rows behind.
	earlier, err := u.openParts(s)
	if err != nil {
		return err
	}
	earlier = slices.DeleteFunc(earlier, func(name string) bool {
		return !slices.ContainsFunc(u.prepared, func(r prepare.Result) bool { return r.Owns(name) })
	})
	if err := deleteParts(s, u.name, earlier); err != nil {
		return err
	}

	retries, failures := make([]uint, len(u.parts)), make([]error, len(u.parts))
	group, ctx := errgroup.WithContext(s.Ctx)
	group.SetLimit(u.parallel)
	for i, in := range u.parts {
		group.Go(func() error {
			path := importPath("upload_part", u.name, prepare.PartName(in.Name))
			_, retries[i], failures[i] = putFile[tdapi.BulkImportName](ctx, s.Client, path, in, u.retries)
			return failures[i]
		})
	}
	err = group.Wait()
	fmt.Println("\nUpload status:")
	for i, in := range u.parts {
		cli.Details(21, "  Source", in.Name, "    Status", map[bool]string{true: "SUCCESS", false: "ERROR"}[failures[i] == nil],
			"    Part name", prepare.PartName(in.Name), "    Size", fmt.Sprint(in.Size), "    Retry count", fmt.Sprint(retries[i]))
	}
	return err
}

// putFile sends a file, and again if the network or the server fails. It is for
// routes on which a repeat counts once.
func putFile[Reply any](ctx context.Context, c *client.Client, path string, in cli.Input, most uint) (reply Reply, retries uint, err error) {
	reply, err = backoff.Retry(ctx, func() (reply Reply, err error) {
		content, err := os.Open(in.Path)
		if err != nil {
			return reply, backoff.Permanent(err)
		}
		defer content.Close()
		reply, err = client.Send[Reply](ctx, c, http.MethodPut, path, content)
		if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests {
			err = backoff.Permanent(err)
		}
		return reply, err
	}, backoff.WithMaxTries(most+1), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		retries++
		cli.Notef("Sending %s again: %v", in.Name, err)
	}))
	return reply, retries, err
}
