package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"
)

// serveFlags are the options of serve as they were typed.
type serveFlags struct {
	listen, baseURL, cert, key, logFormat, logLevel string
	proxies                                         []string
	demo                                            bool
}

// serveOptions are those, checked.
type serveOptions struct {
	listen, baseURL string
	proxies         []*net.IPNet
	tls             *tls.Config
	log             *slog.Logger
	demo            bool
}

func addServeFlags(cmd *cobra.Command) *serveFlags {
	f, flags := &serveFlags{}, cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8765", "address and port to listen on")
	flags.BoolVar(&f.demo, "demo", false, "try Sluice on made-up Batch and Shopify accounts, in a data directory of its own")
	flags.StringVar(&f.baseURL, "base-url", "", "`URL` at which people reach Sluice, for links and cookies; it has no path")
	flags.StringSliceVar(&f.proxies, "trusted-proxies", nil, "`addresses` or CIDR ranges whose X-Forwarded-For and X-Forwarded-Proto count")
	flags.StringVar(&f.cert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	flags.StringVar(&f.key, "tls-key", "", "PEM `file` with the certificate's private key")
	flags.StringVar(&f.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&f.logLevel, "log-level", "warn", "info (every request and job), warn or error")
	return f
}

func (f *serveFlags) read() (serveOptions, error) {
	var listenErr error
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		listenErr = fmt.Errorf("--listen is an address and a port, such as 127.0.0.1:8080, not %q", f.listen)
	}
	baseURL, baseErr := f.readBaseURL()
	proxies, proxiesErr := f.readProxies()
	secure, tlsErr := f.readTLS()
	log, logErr := f.readLog()
	return serveOptions{listen: f.listen, baseURL: baseURL, proxies: proxies, tls: secure, log: log, demo: f.demo},
		errors.Join(listenErr, baseErr, proxiesErr, tlsErr, logErr)
}

func (f *serveFlags) readBaseURL() (string, error) {
	if f.baseURL == "" {
		return "", nil
	}
	base, err := url.Parse(f.baseURL)
	switch {
	case err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Hostname() == "" || base.User != nil || base.RawQuery+base.Fragment != "":
		return "", errors.New("--base-url must be a scheme and a host, such as https://sluice.example.com")
	case strings.Trim(base.Path, "/") != "":
		return "", fmt.Errorf("--base-url has the path %s, but Sluice cannot run under a path; give it a host name or a port of its own", base.Path)
	}
	// Browsers leave out the usual port, and their Origin must match.
	usual := map[string]string{"http": ":80", "https": ":443"}[base.Scheme]
	return base.Scheme + "://" + strings.TrimSuffix(strings.ToLower(base.Host), usual), nil
}

func (f *serveFlags) readProxies() (ranges []*net.IPNet, err error) {
	if len(f.proxies) > 0 && f.baseURL == "" {
		return nil, errors.New("--trusted-proxies needs --base-url, the address at which people reach the proxy")
	}
	for _, text := range f.proxies {
		text = strings.TrimSpace(text)
		if address, err := netip.ParseAddr(text); err == nil {
			text = netip.PrefixFrom(address, address.BitLen()).String()
		}
		_, addresses, err := net.ParseCIDR(text)
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxies: %q is not an IP address, or a range such as 10.0.0.0/8", text)
		}
		ranges = append(ranges, addresses)
	}
	return ranges, nil
}

func (f *serveFlags) readTLS() (*tls.Config, error) {
	if f.cert == "" && f.key == "" {
		return nil, nil
	}
	if f.cert == "" || f.key == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	pair, err := tls.LoadX509KeyPair(f.cert, f.key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	var current atomic.Pointer[tls.Certificate]
	current.Store(&pair)
	// A renewed certificate needs no restart. While its files are half written, the old one serves.
	reread := &rate.Sometimes{Interval: time.Minute}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		reread.Do(func() {
			if renewed, err := tls.LoadX509KeyPair(f.cert, f.key); err == nil {
				current.Store(&renewed)
			} else {
				slog.Warn("read the certificate again", "error", err)
			}
		})
		return current.Load(), nil
	}}, nil
}

func (f *serveFlags) readLog() (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(f.logLevel)) != nil {
		return nil, fmt.Errorf("--log-level is info, warn or error, not %q", f.logLevel)
	}
	switch options := (&slog.HandlerOptions{Level: level}); f.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	default:
		return nil, fmt.Errorf("--log-format is text or json, not %q", f.logFormat)
	}
}
