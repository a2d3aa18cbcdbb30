package main

import (
	"regexp"
	"strings"
	"testing"

	"sluice/jobs/source/config"
	"sluice/web/webtest/manual"
)

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	root, checked := newRoot(), 0
	// The match ends where the shell would read a comment, a redirection or another command.
	example := regexp.MustCompile("(?m)^ *(?:\\$ )?sluice ([a-z][^#|>\n]*)")
	longFlag := regexp.MustCompile(` --([a-z][\w-]*)`)
	for name, page := range manual.Pages(t) {
		for _, match := range example.FindAllStringSubmatch(page, -1) {
			checked++
			cmd, _, err := root.Find(strings.Fields(match[1]))
			if err != nil || cmd.HasSubCommands() {
				t.Errorf("%s: there is no command for %q", name, match[1])
				continue
			}
			for _, flag := range longFlag.FindAllStringSubmatch(match[1], -1) {
				if cmd.Flag(flag[1]) == nil {
					t.Errorf("%s: %s has no flag --%s", name, cmd.Name(), flag[1])
				}
			}
		}
	}
	if checked == 0 {
		t.Error("the manual shows no command")
	}
}

func TestTheManualsLoadConfigsParse(t *testing.T) {
	var checked int
	for name, page := range manual.Pages(t) {
		for _, b := range blocksOf(page) {
			if b.language != "yaml" || !regexp.MustCompile(`(?m)^in:`).MatchString(b.text) {
				continue
			}
			checked++
			// A source's file in a set-up has these beside its load config.
			var beside struct {
				Name     string `yaml:"name"`
				Database string `yaml:"database"`
				Table    string `yaml:"table"`
				Schedule struct {
					Cron string `yaml:"cron"`
				} `yaml:"schedule"`
			}
			if parsed, _, err := config.ParseBeside([]byte(b.text), &beside); err != nil || len(parsed.Warnings) > 0 {
				t.Errorf("%s: %v %v in:\n%s", name, err, parsed.Warnings, b.text)
			}
		}
	}
	if checked == 0 {
		t.Error("the manual shows no load config")
	}
}
