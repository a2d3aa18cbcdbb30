// Package store starts real file servers on loopback, for tests.
package store

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"sluice/connectors/option"
)

// Store is a server that runs until its test ends.
type Store struct {
	// Dir holds the files. For S3, each folder in it is a bucket.
	Dir string
	// Options are those of an authentication that can read it.
	Options option.Values
}

// S3 starts `rclone serve s3`, which checks signatures.
func S3(t testing.TB, rclone string) Store {
	s := Store{Dir: t.TempDir(), Options: option.Values{"access_key_id": "AKIASLUICE", "secret_access_key": "s3cret/and+more"}}
	// Its listings must be fresh for each request, but with no cache at all its clean-up timer takes a whole core.
	command := exec.Command(rclone, "serve", "s3", s.Dir, "--config", "", "--addr", "127.0.0.1:0", "--dir-cache-time", "250us",
		"--auth-key", s.Options["access_key_id"]+","+s.Options["secret_access_key"])
	s.Options["endpoint"] = start(t, command, `http://127\.0\.0\.1:\d+`)
	return s
}

// SSH starts OpenSSH's server for the current user. Of its two host keys,
// Options pins the one that a client does not see first.
func SSH(t testing.TB, sshd string) Store {
	private := t.TempDir()
	write := func(name string, content []byte) string {
		path := filepath.Join(private, name)
		check(t, os.WriteFile(path, content, 0o600))
		return path
	}
	_, userKey, err := ed25519.GenerateKey(nil)
	check(t, err)
	_, firstKey, err := ed25519.GenerateKey(nil)
	check(t, err)
	secondKey, err := ecdsa.GenerateKey(elliptic.P256(), nil)
	check(t, err)
	account, err := user.Current()
	check(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, free.Close())

	s := Store{Dir: t.TempDir(), Options: option.Values{
		"host": "127.0.0.1", "port": fmt.Sprint(free.Addr().(*net.TCPAddr).Port), "user": account.Username,
		"auth_method": "key_pair", "secret_key": string(encode(t, userKey)), "host_key": ssh.FingerprintSHA256(public(t, secondKey)),
	}}
	config := strings.Join([]string{
		"ListenAddress " + free.Addr().String(), "PidFile none", "StrictModes no", "AuthenticationMethods publickey",
		"HostKey " + write("first", encode(t, firstKey)), "HostKey " + write("second", encode(t, secondKey)),
		"AuthorizedKeysFile " + write("authorized", ssh.MarshalAuthorizedKey(public(t, userKey))),
		"Subsystem sftp internal-sftp", "ForceCommand internal-sftp -d " + s.Dir, "DisableForwarding yes", "",
	}, "\n")
	start(t, exec.Command(sshd, "-D", "-e", "-f", write("config", []byte(config))), "Server listening")
	return s
}

func encode(t testing.TB, key any) []byte {
	block, err := ssh.MarshalPrivateKey(key, "")
	check(t, err)
	return pem.EncodeToMemory(block)
}

func public(t testing.TB, key any) ssh.PublicKey {
	signer, err := ssh.NewSignerFromKey(key)
	check(t, err)
	return signer.PublicKey()
}

// start runs a server, and returns the first match of ready in its log.
func start(t testing.TB, command *exec.Cmd, ready string) string {
	log, err := command.StderrPipe()
	check(t, err)
	check(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait() // it reports the kill
	})
	var said strings.Builder
	for lines, pattern := bufio.NewScanner(log), regexp.MustCompile(ready); lines.Scan(); {
		if found := pattern.FindString(lines.Text()); found != "" {
			go io.Copy(io.Discard, log) //nolint:errcheck // a full pipe would stop the server
			return found
		}
		said.WriteString(lines.Text() + "\n")
	}
	t.Fatalf("%s did not start:\n%s", command.Path, said.String())
	return ""
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
