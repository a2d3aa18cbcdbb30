// Package cli is what every command is built from: the connection to Sluice, flags,
// input files, following a job, and printing.
package cli

import (
	"context"
	"net/http"

	"sluice/cmd/client"
)

// Reach is how a command gets to Sluice.
type Reach int

const (
	// Remote is a server named by --endpoint, which cannot see this machine's files.
	Remote Reach = iota
	// LocalServer is the server running on the data directory.
	LocalServer
	// InMemory is this process, whose jobs end with it.
	InMemory
)

// Session is one command's connection.
type Session struct {
	*client.Client
	Ctx   context.Context
	Reach Reach
	// Terms words the log of a job that the command follows.
	Terms Terms
}

// Get reads a JSON reply.
func Get[Reply any](s *Session, path string) (Reply, error) {
	return Call[Reply](s, http.MethodGet, path, nil)
}

// Post sends parameters and reads a JSON reply.
func Post[Reply any](s *Session, path string, params client.Params) (Reply, error) {
	return Call[Reply](s, http.MethodPost, path, params)
}

// Call is Get or Post for any method.
func Call[Reply any](s *Session, method, path string, params client.Params) (Reply, error) {
	return client.Call[Reply](s.Ctx, s.Client, method, path, params)
}

// Change posts a request whose reply says nothing new, and then confirms it.
func (s *Session) Change(path string, params client.Params, confirmation string, args ...any) error {
	return s.ChangeBy(http.MethodPost, path, params, confirmation, args...)
}

// ChangeBy is Change for any method.
func (s *Session) ChangeBy(method, path string, params client.Params, confirmation string, args ...any) error {
	_, err := Call[struct{}](s, method, path, params)
	if err == nil {
		Notef(confirmation, args...)
	}
	return err
}
