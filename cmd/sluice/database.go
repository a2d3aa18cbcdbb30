package main

import "github.com/spf13/cobra"

func databaseCommands(*globals) []*cobra.Command { return nil }
