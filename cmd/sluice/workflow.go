package main

import "github.com/spf13/cobra"

func workflowCommands(*globals) []*cobra.Command { return nil }
