package sftp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const signInTimeout = 30 * time.Second

// hostKeyAlgorithms has the algorithms for each type of key, best first.
var hostKeyAlgorithms = [][]string{
	{ssh.KeyAlgoED25519}, {ssh.KeyAlgoECDSA256}, {ssh.KeyAlgoECDSA384}, {ssh.KeyAlgoECDSA521},
	{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA},
}

// unpinnedKey ends a handshake before any credentials are sent.
type unpinnedKey struct{ ssh.PublicKey }

func (k unpinnedKey) Error() string {
	return ssh.FingerprintSHA256(k.PublicKey) + " (" + k.Type() + ")"
}

// connect signs in to a server that shows a pinned key. A server has keys of
// several types but shows one a handshake, so each type gets its turn.
func connect(ctx context.Context, run *connectors.Run) (*server, error) {
	methods, err := signIn(run.Options)
	if err != nil {
		return nil, err
	}
	pinned := run.Options.List(hostKeyOption)
	config := &ssh.ClientConfig{User: run.Options["user"], Auth: methods, HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
		if !slices.Contains(pinned, ssh.FingerprintSHA256(key)) {
			return unpinnedKey{key}
		}
		return nil
	}}
	var shown []string
	for left := slices.Clone(hostKeyAlgorithms); len(left) > 0; {
		config.HostKeyAlgorithms = slices.Concat(left...)
		opened, err := open(ctx, run, config)
		key, unpinned := errors.AsType[unpinnedKey](err)
		if !unpinned {
			if _, noneLeft := errors.AsType[*ssh.AlgorithmNegotiationError](err); noneLeft && len(shown) > 0 {
				break
			}
			return opened, explainSignIn(run, err)
		}
		if len(pinned) == 0 {
			return nil, fault.Field(hostKeyOption, "this is needed before signing in. The server shows %v; check that with its owner, then enter the fingerprint here", key)
		}
		if slices.Contains(shown, key.Error()) || len(shown) == len(hostKeyAlgorithms) {
			break
		}
		shown = append(shown, key.Error())
		left = slices.DeleteFunc(left, func(algorithms []string) bool { return slices.Contains(algorithms, key.Type()) })
	}
	return nil, fault.Field(hostKeyOption, "this is not a key of this server, so nothing was sent to it. It shows %s. "+
		"Another machine may be posing as it: change the fingerprint only if its owner confirms the new one", strings.Join(shown, ", "))
}

func explainSignIn(run *connectors.Run, err error) error {
	_, incompatible := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch place := address(run.Options); {
	case err == nil:
		return nil
	case incompatible:
		return fault.New(fault.Invalid, "cannot talk securely to %s: %w", place, err)
	case errors.Is(err, errRefused):
		return fault.New(fault.Invalid, "%s refused to sign in %s; check the user, and the password or key", place, run.Options["user"])
	default:
		return remote.Unreachable(place, err)
	}
}

var errRefused = errors.New("the credentials were refused")

// handshake gives a refusal of the credentials a value, which package ssh does not.
// It is whatever fails after the host key was accepted, while the connection stands.
func handshake(conn net.Conn, address string, config ssh.ClientConfig) (ssh.Conn, <-chan ssh.NewChannel, <-chan *ssh.Request, error) {
	var trusted atomic.Bool
	checkKey := config.HostKeyCallback
	config.HostKeyCallback = func(host string, peer net.Addr, key ssh.PublicKey) error {
		err := checkKey(host, peer, key)
		trusted.Store(err == nil)
		return err
	}
	secured, channels, requests, err := ssh.NewClientConn(conn, address, &config)
	if err != nil && trusted.Load() && !remote.Broke(err) {
		err = fmt.Errorf("%w: %w", errRefused, err)
	}
	return secured, channels, requests, err
}

// open returns a session that ends with the context, or when the server stalls.
func open(ctx context.Context, run *connectors.Run, config *ssh.ClientConfig) (_ *server, err error) {
	conn, err := run.Dial(ctx, "tcp", address(run.Options))
	if err != nil {
		return nil, err
	}
	ctx, hangUp := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { conn.Close() })
	defer time.AfterFunc(signInTimeout, hangUp).Stop()
	defer func() {
		if err != nil {
			hangUp()
		}
	}()
	secured, channels, requests, err := handshake(conn, address(run.Options), *config)
	if err != nil {
		return nil, err
	}
	session, err := ssh.NewClient(secured, channels, requests).NewSession()
	if err != nil {
		return nil, err
	}
	questions, inErr := session.StdinPipe()
	answers, outErr := session.StdoutPipe()
	if err := errors.Join(inErr, outErr, session.RequestSubsystem("sftp")); err != nil {
		return nil, fault.New(fault.Invalid, "the account can sign in, but not use SFTP: %w", err)
	}
	client, err := sftp.NewClientPipe(remote.Watch(io.NopCloser(answers), hangUp), questions)
	return &server{client: client, hangUp: hangUp}, err
}
