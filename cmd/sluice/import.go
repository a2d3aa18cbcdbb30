package main

import "github.com/spf13/cobra"

func importCommands(*globals) []*cobra.Command { return nil }
