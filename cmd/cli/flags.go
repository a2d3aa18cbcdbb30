package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/cmd/client"
)

// FlagParams adds the flags that were given, under the API's names for them.
func FlagParams(cmd *cobra.Command, params client.Params) client.Params {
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

// IgnoreFlag accepts a flag of td's that means nothing here, so that scripts go on working.
func IgnoreFlag(cmd *cobra.Command, name, shorthand string) *pflag.Flag {
	cmd.Flags().StringP(name, shorthand, "", "")
	flag := cmd.Flags().Lookup(name)
	flag.Hidden = true
	return flag
}

// WaitFlag is -w, or -w=SEC.
type WaitFlag struct {
	Asked bool
	Limit time.Duration
}

const forever = "forever"

func AddWaitFlag(cmd *cobra.Command, usage string) *WaitFlag {
	wait := &WaitFlag{}
	cmd.Flags().VarPF(wait, "wait", "w", usage).NoOptDefVal = forever
	return wait
}

func (w *WaitFlag) String() string { return "" }
func (w *WaitFlag) Type() string   { return "SEC" }

func (w *WaitFlag) Set(value string) error {
	w.Asked = true
	if value == forever {
		return nil
	}
	seconds, err := strconv.ParseInt(value, 10, 32)
	w.Limit = time.Duration(seconds) * time.Second
	if err != nil || seconds < 1 {
		return errors.New("must be a number of seconds, above 0")
	}
	return nil
}

// Choice is a flag that takes one of a few words.
type Choice struct {
	Value   string
	Allowed []string
}

func (c *Choice) String() string { return c.Value }

func (c *Choice) Type() string { return strings.Join(c.Allowed, "|") }

func (c *Choice) Set(value string) error {
	if !slices.Contains(c.Allowed, value) {
		return fmt.Errorf("must be one of %s", strings.Join(c.Allowed, ", "))
	}
	c.Value = value
	return nil
}

// WaitSwitch adds a -w that takes no time limit.
func WaitSwitch(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("wait", "w", false, "wait for the job, and fail if it does")
}
