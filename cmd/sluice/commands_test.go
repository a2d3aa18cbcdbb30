package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/web/webtest/manual"
)

const referenceStart = `# Commands

This page has what ` + "`sluice COMMAND --help`" + ` prints for each command. [Use the command line](../tasks/command-line.md) says
how a command finds Sluice and what it prints. These flags go before the command's name:
`

func TestReferenceOfCommands(t *testing.T) {
	root := newRoot()
	page := referenceStart + flagTable(root)
	for _, group := range root.Groups() {
		page += "\n## " + group.ID + "\n"
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				page += describeCommand(t, cmd)
			}
		}
	}
	manual.ExpectGenerated(t, "reference/commands.md", "cmd/sluice", page)
}

func describeCommand(t *testing.T, cmd *cobra.Command) (section string) {
	if cmd.Hidden {
		return ""
	}
	name := strings.TrimPrefix(cmd.CommandPath(), "sluice ")
	if cmd.Example == "" && !cmd.HasSubCommands() {
		t.Errorf("%s has no example", name)
	}
	// Markdown would take array<T> for a tag, and needs more indentation for an example.
	about := strings.NewReplacer("<", `\<`, "\n  ", "\n    ").Replace(cmd.Long)
	if about == "" {
		about = cmd.Short + "."
	}
	if len(cmd.Aliases) > 0 {
		about += " It also answers to " + manual.Code(cmd.Aliases...) + "."
	}
	section = fmt.Sprintf("\n### %s\n\n`%s %s`\n\n%s\n", name, cmd.Parent().CommandPath(), cmd.Use, about)
	if cmd.Example != "" {
		section += "\n```sh" + strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n") + "\n```\n"
	}
	section += flagTable(cmd)
	for _, child := range cmd.Commands() {
		section += describeCommand(t, child)
	}
	return section
}

func flagTable(cmd *cobra.Command) string {
	var rows string
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		switch flag.DefValue {
		case "", "0", "false", "[]":
		default:
			meaning += " (default " + flag.DefValue + ")"
		}
		rows += manual.Row(manual.Code(name), meaning)
	})
	if rows == "" {
		return ""
	}
	return manual.Heading("Flag", "Meaning") + rows
}
