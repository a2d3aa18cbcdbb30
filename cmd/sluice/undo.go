package main

import "github.com/spf13/cobra"

func undoCommands(*globals) []*cobra.Command { return nil }
