// Package mailbox is a mail server for tests.
package mailbox

import (
	"io"
	"log"
	"net"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"
)

// Start listens on loopback, without TLS or a login, until the test ends. It keeps up to 10 unread letters,
// and refuses each recipient whose address starts with "gone".
func Start(t testing.TB) (address string, letters <-chan string) {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	inbox := make(session, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return inbox, nil }))
	server.ErrorLog = log.New(io.Discard, "", 0)
	go func() { _ = server.Serve(listener) }() // it returns when closed
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String(), inbox
}

type session chan string

func (session) Mail(string, *smtp.MailOptions) error { return nil }
func (session) Reset()                               {}
func (session) Logout() error                        { return nil }

func (session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "gone") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	return nil
}

func (s session) Data(r io.Reader) error {
	letter, err := io.ReadAll(r)
	s <- string(letter)
	return err
}
