package sftp

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"sluice/connectors/option"
	"sluice/db/fault"
)

// signIn returns the ways in which the account's secret can be offered.
func signIn(values option.Values) ([]ssh.AuthMethod, error) {
	if values[methodOption] == keyPair {
		signer, err := privateKey(values[keyOption], values[passphraseOption])
		return []ssh.AuthMethod{ssh.PublicKeys(signer)}, err
	}
	// Many servers ask for a password only as the answer to a question.
	answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
		return slices.Repeat([]string{values["password"]}, len(questions)), nil
	}
	return []ssh.AuthMethod{ssh.Password(values["password"]), ssh.KeyboardInteractive(answer)}, nil
}

// pemParts matches a key's first line, the headers of the old way to encrypt
// one, its body and its last line, whatever became of the breaks between them.
var pemParts = regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]+-----)\s*` +
	`(?:(Proc-Type: 4,ENCRYPTED)\s*(DEK-Info: (?:AES[\w-]+,\w{32}|DES[\w-]+,\w{16})))?(.*?)(-----END [A-Z ]+-----)`)

// privateKey reads a key, also from a password field, which keeps no line breaks.
func privateKey(text, passphrase string) (ssh.Signer, error) {
	parts := pemParts.FindStringSubmatch(text)
	if parts == nil {
		return nil, fault.Field(keyOption, "must be the text of a private key, from its BEGIN line to its END line; "+
			"export a PuTTY key in OpenSSH format first")
	}
	pem := []byte(strings.Join(slices.DeleteFunc(parts[1:], func(part string) bool { return part == "" }), "\n"))
	signer, err := ssh.ParsePrivateKey(pem)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if signer, err = ssh.ParsePrivateKeyWithPassphrase(pem, []byte(passphrase)); err != nil {
			return nil, fault.Field(passphraseOption, "must be the passphrase that this key is locked with")
		}
	}
	if err != nil {
		return nil, fault.Field(keyOption, "cannot be read as a private key: %w", err)
	}
	return signer, nil
}
