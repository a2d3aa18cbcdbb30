package main

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestWithTLSClientsGetHTTPSAndCommandsStillFindTheServer(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The donor lends a certificate for 127.0.0.1, and a client that trusts it.
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	ok(err)
	data, pair := t.TempDir(), filepath.Join(t.TempDir(), "pair.pem")
	ok(os.WriteFile(pair, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	server := exec.Command("sluice", "serve", "--data", data, "--listen", "127.0.0.1:0", "--tls-cert", pair, "--tls-key", pair)
	out, err := server.StdoutPipe()
	ok(err)
	ok(server.Start())
	defer stop(server, os.Kill)
	var address string
	for lines := bufio.NewScanner(out); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`https?://[\d.:]+`).FindString(lines.Text())
	}
	reply, err := donor.Client().Get(address + "/healthz")
	ok(err)
	defer reply.Body.Close()
	status, err := exec.Command("sluice", "--data", data, "server:status").CombinedOutput()
	if reply.TLS == nil || string(status) != "ok\n" {
		t.Errorf("%s answered %s; the command said %s, %v", address, reply.Status, status, err)
	}
}
