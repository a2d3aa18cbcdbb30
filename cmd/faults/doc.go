// Package faults holds the tests that try to make the built binary lose data.
// docs/reliability.md lists them, and the flags for a long run.
package faults
