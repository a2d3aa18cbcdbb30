package jobs

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"sluice/cmd/cli"
	"sluice/cmd/client"
	"sluice/handlers/tdapi"
)

// ResultCommands returns the result:* commands, which name the places that results are sent to.
func ResultCommands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		listResultURLsCommand(g), createResultURLCommand(g),
		{
			Use: "result:show NAME", Aliases: []string{"result"}, Short: "Show a result URL, without its password",
			Example: "  sluice result:show reports", Args: cli.Arguments(1, 1), RunE: g.Run(showResultURL),
		},
		{
			Use: "result:delete NAME", Short: "Delete a result URL, which is an authentication",
			Example: "  sluice result:delete reports", Args: cli.Arguments(1, 1),
			RunE: g.Run(func(s *cli.Session, args []string) error {
				return s.Change(client.Path("/v3/result/delete/%s", args[0]), nil, "Result URL '%s' is deleted.", args[0])
			}),
		},
	}
}

func listResultURLsCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "result:list", Aliases: []string{"results"}, Short: "List the names that results can be sent to",
		Example: "  sluice result:list", Args: cli.Arguments(0, 0),
	}
	list := cli.NewListing(cmd, "Name", "URL")
	cmd.RunE = g.Run(func(s *cli.Session, _ []string) error {
		if err := addResultURLs(s, list); err != nil {
			return err
		}
		return list.Print()
	})
	return cmd
}

func showResultURL(s *cli.Session, args []string) error {
	all, err := cli.Get[tdapi.ResultURLs](s, "/v3/result/list")
	if err != nil {
		return err
	}
	for _, result := range all.Results {
		if strings.EqualFold(result.Name, args[0]) {
			cli.Details(len("Name "), "Name", result.Name, "URL", result.URL)
			return nil
		}
	}
	return fmt.Errorf("no result URL is named '%s'; make one with: sluice result:create NAME URL", args[0])
}

func createResultURLCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "result:create NAME URL", Short: "Save a result URL, or its start, under a name",
		Long: "Save a result URL, or its start, under a name. Its password is stored encrypted, and `query -r NAME:TABLE` then needs none.",
		Example: "  sluice result:create reports postgresql://db.example.com/reports -u sluice -p\n" +
			"  sluice query -d shop -w -r 'reports:sales?mode=replace' 'SELECT * FROM sales'",
		Args: cli.Arguments(2, 2),
	}
	login := addLoginFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		address, err := login.addTo(args[1])
		if err != nil {
			return err
		}
		return g.With(cmd, func(s *cli.Session) error {
			return s.Change(client.Path("/v3/result/create/%s", args[0]), client.Params{"url": address}, "Result URL '%s' is created.", args[0])
		})
	}
	return cmd
}

// loginFlags keep a result URL's password out of the command line.
type loginFlags struct {
	user        string
	askPassword bool
}

func addLoginFlags(cmd *cobra.Command) *loginFlags {
	login := &loginFlags{}
	cmd.Flags().StringVarP(&login.user, "user", "u", "", "user name to put in the result URL")
	cmd.Flags().BoolVarP(&login.askPassword, "password", "p", false, "ask for the result URL's password, or read it from standard input")
	return login
}

// addTo returns a URL with the user and the password that the flags give.
func (l *loginFlags) addTo(resultURL string) (string, error) {
	if l.user == "" && !l.askPassword {
		return resultURL, nil
	}
	address, err := url.Parse(resultURL)
	if err != nil || !strings.Contains(resultURL, "://") {
		return "", errors.New("-u and -p go with a result URL such as postgresql://HOST/DATABASE/TABLE")
	}
	password, _ := address.User.Password()
	if l.askPassword {
		password, err = readPassword()
	}
	address.User = url.UserPassword(cmp.Or(l.user, address.User.Username()), password)
	return address.String(), err
}

func readPassword() (string, error) {
	if input := int(os.Stdin.Fd()); term.IsTerminal(input) {
		fmt.Fprint(os.Stderr, "Password: ")
		typed, err := term.ReadPassword(input)
		cli.Notef("")
		return string(typed), err
	}
	line, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimRight(line, "\r\n"), err
}
