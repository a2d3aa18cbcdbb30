package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const bareValue = "value if bare"

// ValueIfBare lets a flag's value be left out.
func ValueIfBare(cmd *cobra.Command, name, value string) {
	cmd.Flags().Lookup(name).Annotations = map[string][]string{bareValue: {value}}
}

const commentFirst = "comment first"

// MayStartWithComment is for a command whose one argument is SQL.
func MayStartWithComment(cmd *cobra.Command) {
	cmd.Annotations = map[string]string{commentFirst: "true"}
}

var gluedWait = regexp.MustCompile(`^-w(\d+)$`)

// Respell rewrites the forms that pflag does not read: -w60, a flag whose value
// may be the next argument or may be absent, and SQL that starts with "--".
func Respell(root *cobra.Command, args []string) []string {
	cmd, _, err := root.Find(args)
	if err != nil {
		return args
	}
	flags := map[string]*pflag.Flag{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flags["--"+flag.Name] = flag
		if flag.Shorthand != "" {
			flags["-"+flag.Shorthand] = flag
		}
	})
	isSQL := func(i int) bool {
		name, _, _ := strings.Cut(args[i], "=")
		isValue := i > 0 && flags[args[i-1]] != nil && flags[args[i-1]].NoOptDefVal == ""
		isComment := strings.HasPrefix(name, "--") && flags[name] == nil && (strings.Contains(name, " ") || strings.Contains(args[i], "\n"))
		return cmd.Annotations[commentFirst] != "" && isComment && !isValue
	}
	respelled, literal := []string{}, []string{}
	for i, arg := range args {
		if arg == "--" {
			return slices.Concat(respelled, []string{"--"}, literal, args[i+1:])
		}
		if isSQL(i) {
			literal = append(literal, arg)
			continue
		}
		respelled = append(respelled, gluedWait.ReplaceAllString(arg, "-w=$1"))
		if flags[arg] != nil && (i == len(args)-1 || strings.HasPrefix(args[i+1], "-")) {
			respelled = append(respelled, flags[arg].Annotations[bareValue]...)
		}
	}
	if len(literal) > 0 {
		return slices.Concat(respelled, []string{"--"}, literal)
	}
	return respelled
}
