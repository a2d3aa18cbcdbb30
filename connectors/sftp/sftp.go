// Package sftp reads and writes files on an SSH server.
package sftp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"regexp"
	"strings"

	"sluice/connectors"
	"sluice/connectors/fileset"
	"sluice/connectors/option"
)

const (
	methodOption     = "auth_method"
	keyPair          = "key_pair"
	hostKeyOption    = "host_key"
	keyOption        = "secret_key"
	passphraseOption = "secret_key_passphrase"
)

var withKey = []option.Condition{option.When(methodOption, keyPair)}

var authentication = option.Set{{
	Name: "host", Label: "Host", Concealable: true, Required: true, Address: true, Example: "sftp.example.com", Help: "The server's name or IP address.",
	Pattern: regexp.MustCompile(`^([\w.-]+|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*)$`), Rule: "give the name alone, without sftp://, a user or a port",
}, {
	Name: "port", Label: "Port", Concealable: true, Kind: option.Int, Default: "22", Min: 1, Max: 65535, Address: true, Help: "The server's SSH port.",
}, {
	Name: "user", Label: "User", Concealable: true, Required: true, Help: "The account on the server.",
}, {
	Name: methodOption, Label: "Sign In With", Kind: option.Choice, Default: "password", Help: "How the account proves who it is.",
	Choices: []option.Item{{Value: "password", Label: "Password"}, {Value: keyPair, Label: "Private key"}},
}, {
	Name: "password", Label: "Password", Kind: option.Secret, Required: true, ShownWhen: []option.Condition{option.When(methodOption, "password")},
	Help: "The account's password.",
}, {
	Name: keyOption, Label: "Private Key", Kind: option.Secret, Required: true, ShownWhen: withKey,
	Help: "Paste all of the key's file, from its BEGIN line to its END line.",
}, {
	Name: passphraseOption, Label: "Passphrase", Kind: option.Secret, ShownWhen: withKey, Help: "The key's passphrase, if it has one.",
}, {
	Name: hostKeyOption, Label: "Host Key Fingerprint", Kind: option.List, Address: true, Tuning: true, Example: "SHA256:…",
	Pattern: regexp.MustCompile(`^SHA256:[A-Za-z0-9+/]{43}$`), Rule: "a fingerprint is SHA256: and 43 more characters",
	Help: "Sluice signs in only to a server with one of these keys. Leave it empty, and the connection test shows the server's.",
}}

type connector struct{}

// New returns the connector.
func New() connectors.Connector { return connector{} }

func (connector) Spec() connectors.Spec {
	return connectors.Spec{
		Type: "sftp", Name: "SFTP", Category: fileset.Category,
		Summary: "Files on an SFTP server, such as a partner's drop folder.",
		Setup: []string{
			"Ask the server's owner for an account that can read the files, and for the fingerprint of the server's host key.",
			"To sign in with a key, make one with ssh-keygen -t ed25519, and send them the file that ends in .pub.",
			"Continue, which tests the connection. Without a fingerprint the test shows the server's, which you compare and then enter.",
		},
		ReadsFiles: true, Authentication: authentication, CheckAuthentication: checkAuthentication,
		Source: fileset.Options("the account's home folder"), CheckSource: fileset.Check, Destination: destination,
		Aliases: map[string]string{keyFileOption: keyOption}, Adapt: adapt,
	}
}

func checkAuthentication(values option.Values) error {
	_, err := signIn(values)
	return err
}

func (connector) Test(ctx context.Context, run *connectors.Run) error {
	server, err := connect(ctx, run)
	if err == nil {
		server.Close()
	}
	return err
}

func (connector) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	base := "sftp://" + run.Options["user"] + "@" + strings.TrimSuffix(address(run.Options), ":22")
	if run.Concealed {
		// A digest still tells one server's files from another's.
		base = fmt.Sprintf("sftp://%.6x", sha256.Sum256([]byte(base)))
	}
	if !strings.HasPrefix(run.Options[fileset.PrefixOption], "/") {
		base += "/~/"
	}
	return fileset.Select(run, base).Fetch(ctx, func(ctx context.Context) (fileset.Store, error) { return connect(ctx, run) })
}

func address(values option.Values) string { return net.JoinHostPort(values["host"], values["port"]) }
