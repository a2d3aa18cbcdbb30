package sftp

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"sluice/connectors/conformance"
	"sluice/connectors/conformance/store"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/web/webtest/prereq"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type openSSH struct{ store.Store }

func (s openSSH) attach(h *conformance.Harness, name string) string {
	folder := filepath.Join(s.Dir, name)
	must(h.T, os.MkdirAll(folder, 0o700))
	h.Set(s.Options.With(option.Values{"path_prefix": name + "/", "incremental": "true"}))
	return folder
}

func (s openSSH) open(t *testing.T) (*conformance.Harness, string) {
	h := conformance.New(t, New())
	return h, s.attach(h, t.Name())
}

func TestAgainstOpenSSH(t *testing.T) {
	s := openSSH{store.SSH(t, prereq.Program(t, "sshd", "/usr/sbin/sshd"))}
	t.Run("conformance", conformance.Suite{New: New, Many: 30, Setup: func(h *conformance.Harness, records int) {
		conformance.WriteRecords(h.T, s.attach(h, fmt.Sprint("records-", records)), records)
	}}.Run)
	t.Run("pinning", s.pinsTheHostKey)
	t.Run("paths", s.readsPaths)
	t.Run("break", s.goesOnAfterABreak)
}

func (s openSSH) pinsTheHostKey(t *testing.T) {
	h, _ := s.open(t)
	h.Options["host_key"] = ""
	shown := regexp.MustCompile(`SHA256:\S+`).FindString(fmt.Sprint(h.Test(t.Context())))
	h.Options["host_key"] = shown
	if err := h.Test(t.Context()); err != nil || shown == s.Options["host_key"] {
		t.Errorf("pinning %q, the other key of the two: %v", shown, err)
	}
	h.Options["user"] = "nobody-here"
	h.MustRefuse(fault.Invalid, "refused to sign in nobody-here")
	h.Options["host_key"] = "SHA256:" + strings.Repeat("A", 43)
	h.MustRefuse(fault.Invalid, "is not a key of this server, so nothing was sent to it. It shows "+shown)
}

func (s openSSH) readsPaths(t *testing.T) {
	h, folder := s.open(t)
	for _, name := range []string{"b.csv", "a/é 1.csv", "c.csv.filepart", ".x/d.csv"} {
		conformance.WriteFile(t, filepath.Join(folder, name), name)
	}
	must(t, os.Symlink("b.csv", filepath.Join(folder, "link.csv")))
	h.Options["path_prefix"] = folder + "/"
	if got := h.MustFetch().Lines; !slices.Equal(got, []string{"a/é 1.csv", "b.csv", "b.csv"}) {
		t.Errorf("got %q", got)
	}
	h.Options["path_prefix"] = "missing/"
	h.MustRefuse(fault.Invalid, "cannot read missing/ on the server")
}

func (s openSSH) goesOnAfterABreak(t *testing.T) {
	h, folder := s.open(t)
	const size = 300_000
	for _, name := range []string{"a", "b"} {
		conformance.WriteFile(t, filepath.Join(folder, name), strings.Repeat(name, size))
	}
	// Each connection lasts for one file and a half.
	h.Options["port"] = listen(t, func(conn net.Conn) {
		if real, err := net.Dial("tcp", address(s.Options)); err == nil {
			defer real.Close()
			go io.Copy(real, conn) //nolint:errcheck // it ends with the connection
			_, _ = io.CopyN(conn, real, size*3/2)
		}
	})
	if _, err := h.Fetch(t.Context()); fault.KindOf(err) != fault.Temporary {
		t.Fatalf("got %v, want a temporary fault", err)
	}
	if got := h.MustFetch().Lines; !slices.Equal(got, []string{strings.Repeat("a", size), strings.Repeat("b", size)}) {
		t.Errorf("got %d files, or other bytes", len(got))
	}
}

// listen serves each connection to a loopback port, which it returns.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// serveSFTP stands in for OpenSSH, which takes only the passwords of the machine's own accounts.
func serveSFTP(conn net.Conn, config *ssh.ServerConfig) {
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		if channel, requests, err := offered.Accept(); err == nil {
			_ = (<-requests).Reply(true, nil)
			_ = sftp.NewRequestServer(channel, oneFile()).Serve()
		}
	}
}

func oneFile() sftp.Handlers {
	const writeAndCreate = 0x02 | 0x08
	handlers, put := sftp.InMemHandler(), sftp.NewRequest("Put", "/rows.csv")
	put.Flags = writeAndCreate
	file, _ := handlers.FilePut.Filewrite(put)
	_, _ = file.WriteAt(make([]byte, 5000), 0)
	return handlers
}

func TestAPasswordGoesOnlyToThePinnedServer(t *testing.T) {
	var received atomic.Int32
	check := func(password string) (*ssh.Permissions, error) {
		received.Add(1)
		if password != "correct horse" {
			return nil, errors.New("wrong")
		}
		return new(ssh.Permissions), nil
	}
	for _, config := range []*ssh.ServerConfig{
		{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return check(string(password)) }},
		{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, _ := ask("", "", []string{"Password:"}, []bool{false})
			return check(strings.Join(answers, ""))
		}},
	} {
		hostKey, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
		must(t, err)
		config.AddHostKey(hostKey)
		received.Store(0)
		h := conformance.New(t, New())
		h.Set(option.Values{"host": "127.0.0.1", "port": listen(t, func(conn net.Conn) { serveSFTP(conn, config) }), "user": "u", "password": "correct horse"})
		h.MustRefuse(fault.Invalid, "is needed before signing in")
		h.Options["host_key"] = "SHA256:" + strings.Repeat("A", 43)
		h.MustRefuse(fault.Invalid, "is not a key of this server")
		if received.Load() != 0 {
			t.Error("the password was sent to a server that is not pinned")
		}
		h.Options["host_key"] = ssh.FingerprintSHA256(hostKey.PublicKey())
		must(t, h.Test(t.Context()))
		h.Options["password"] = "wrong horse"
		h.MustRefuse(fault.Invalid, "refused to sign in")
	}
}

func TestAKeyIsReadWhateverBecameOfItsLineBreaks(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	plain, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open"))
	must(t, err)
	old, err := x509.EncryptPEMBlock(rand.Reader, "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key), []byte("open"), x509.PEMCipherAES128) //nolint:staticcheck // people still have such keys
	must(t, err)
	for _, block := range []*pem.Block{plain, locked, old} {
		for _, lineBreak := range []string{"\r\n", " ", ""} {
			if _, err := privateKey(strings.ReplaceAll(string(pem.EncodeToMemory(block)), "\n", lineBreak), "open"); err != nil {
				t.Errorf("%s with %q: %v", block.Type, lineBreak, err)
			}
		}
	}
	for field, text := range map[string]string{passphraseOption: string(pem.EncodeToMemory(locked)), keyOption: "ssh-ed25519 AAAA"} {
		if _, err := privateKey(text, ""); err == nil || !strings.HasPrefix(err.Error(), field+": ") {
			t.Errorf("got %v, want a fault of %s", err, field)
		}
	}
}

// silenced stops passing a server's bytes on after so many, and leaves the connection open.
func silenced(t *testing.T, config *ssh.ServerConfig, after int64) net.Conn {
	client, front := net.Pipe()
	back, server := net.Pipe()
	t.Cleanup(func() { back.Close() })
	go serveSFTP(server, config)
	go func() {
		defer back.Close()
		// A pipe holds nothing, and both ends begin by writing.
		sent := make(chan []byte, 100)
		defer close(sent)
		go func() {
			for packet := range sent {
				_, _ = back.Write(packet)
			}
		}()
		for {
			packet := make([]byte, 4096)
			n, err := front.Read(packet)
			if err != nil {
				return
			}
			sent <- packet[:n]
		}
	}()
	go io.CopyN(front, back, after) //nolint:errcheck // it ends with the connection
	return client
}

// TestASilentServerIsGivenUp has the server fall silent ever later, until the run is whole.
func TestASilentServerIsGivenUp(t *testing.T) {
	hostKey, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	must(t, err)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(hostKey)
	synctest.Test(t, func(t *testing.T) {
		waits := map[time.Duration]bool{}
		for after := int64(0); ; after += 100 + after/10 {
			h := conformance.New(t, New())
			h.Set(option.Values{"host": "127.0.0.1", "user": "u", "password": "p", "host_key": ssh.FingerprintSHA256(hostKey.PublicKey())})
			run, err := h.Run()
			must(t, err)
			run.Dial = func(context.Context, string, string) (net.Conn, error) { return silenced(t, config, after), nil }
			start := time.Now()
			if _, err = New().Fetch(t.Context(), run); err == nil {
				break
			}
			waits[time.Since(start).Round(time.Second)] = true
			if fault.KindOf(err) != fault.Temporary {
				t.Fatalf("silence after %d bytes gave %v, want a temporary fault", after, err)
			}
		}
		if len(waits) != 2 || !waits[signInTimeout] || !waits[2*time.Minute] {
			t.Errorf("it gave up after %v", waits)
		}
	})
}
