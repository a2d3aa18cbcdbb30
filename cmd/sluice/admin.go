package main

import "github.com/spf13/cobra"

func adminCommands(*globals) []*cobra.Command { return nil }
