package main

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/cmd/client"
)

// flagParams adds the flags that were given, under the API's names for them.
func flagParams(cmd *cobra.Command, params client.Params) client.Params {
	names := map[string]string{
		"newname": "name", "database": "database", "table": "table", "schedule": "cron",
		"timezone": "timezone", "delay": "delay", "time-column": "time_column", "force": "force",
		"expire-days": "expire_days", "include-v": "include_v", "detect-schema": "detect_schema", "overwrite": "overwrite",
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if name := names[flag.Name]; name != "" {
			params[name] = flag.Value.String()
		}
	})
	return params
}

// ignoreFlag accepts a flag of td's that means nothing here, so that scripts go on working.
func ignoreFlag(cmd *cobra.Command, name, shorthand string) *pflag.Flag {
	cmd.Flags().StringP(name, shorthand, "", "")
	flag := cmd.Flags().Lookup(name)
	flag.Hidden = true
	return flag
}

// plainSwitches keeps pflag from following each switch in the help with the values it could take.
func plainSwitches(root *cobra.Command) {
	const values = "[=true|false]"
	cobra.AddTemplateFunc("plainSwitches", strings.NewReplacer(values, strings.Repeat(" ", len(values))).Replace)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | plainSwitches"))
}

const bareValue = "value if bare"

// valueIfBare lets a flag's value be left out.
func valueIfBare(cmd *cobra.Command, name, value string) {
	cmd.Flags().Lookup(name).Annotations = map[string][]string{bareValue: {value}}
}

var gluedWait = regexp.MustCompile(`^-w(\d+)$`)

// respell rewrites the two forms that td reads and pflag does not: -w60, and a
// flag whose value may be the next argument or may be absent.
func respell(root *cobra.Command, args []string) []string {
	cmd, _, err := root.Find(args)
	if err != nil {
		return args
	}
	bare := map[string][]string{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		bare["--"+flag.Name] = flag.Annotations[bareValue]
		if flag.Shorthand != "" {
			bare["-"+flag.Shorthand] = flag.Annotations[bareValue]
		}
	})
	respelled := []string{}
	for i, arg := range args {
		if arg == "--" {
			return append(respelled, args[i:]...)
		}
		respelled = append(respelled, gluedWait.ReplaceAllString(arg, "-w=$1"))
		if i == len(args)-1 || strings.HasPrefix(args[i+1], "-") {
			respelled = append(respelled, bare[arg]...)
		}
	}
	return respelled
}

// waitFlag is -w, or -w=SEC.
type waitFlag struct {
	asked bool
	limit time.Duration
}

const forever = "forever"

func addWaitFlag(cmd *cobra.Command, usage string) *waitFlag {
	wait := &waitFlag{}
	cmd.Flags().VarPF(wait, "wait", "w", usage).NoOptDefVal = forever
	return wait
}

func (w *waitFlag) String() string { return "" }
func (w *waitFlag) Type() string   { return "SEC" }

func (w *waitFlag) Set(value string) error {
	if w.asked = true; value == forever {
		return nil
	}
	seconds, err := strconv.ParseInt(value, 10, 32)
	if w.limit = time.Duration(seconds) * time.Second; err != nil || seconds < 1 {
		return errors.New("must be a number of seconds, above 0")
	}
	return nil
}

// priority is a job's, from -2 to 2.
type priority int

var priorityNames = []string{"VERY LOW", "LOW", "NORMAL", "HIGH", "VERY HIGH"}

func (p priority) String() string { return priorityNames[min(max(p, -2), 2)+2] }
func (p priority) Type() string   { return "PRIORITY" }

func (p *priority) Set(value string) error {
	letters := strings.NewReplacer(" ", "", "_", "", "-", "").Replace
	n, err := strconv.Atoi(value)
	if err != nil {
		n = slices.IndexFunc(priorityNames, func(name string) bool { return strings.EqualFold(letters(name), letters(value)) }) - 2
	}
	if *p = priority(n); n < -2 || n > 2 {
		return errors.New("must be from -2 to 2, or one of " + strings.Join(priorityNames, ", "))
	}
	return nil
}
