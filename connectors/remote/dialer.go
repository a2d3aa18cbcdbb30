// Package remote is what connectors share to reach other machines: the guarded
// dialer, and an HTTP client that retries, paces itself and keeps secrets.
package remote

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"sluice/db/fault"
)

const connectTimeout = 30 * time.Second

// Dialer opens every outbound connection. It judges the address that a name
// resolved to, so DNS cannot lead it anywhere that it would refuse by number.
type Dialer struct {
	// AllowPrivate admits this machine and private networks. It is for
	// addresses that an admin set.
	AllowPrivate bool
}

// DialContext is net.Dialer's, with a fault.Forbidden for a refused address.
func (d Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{
		Timeout: connectTimeout,
		Control: func(_, resolved string, _ syscall.RawConn) error { return d.check(resolved) },
	}
	return dialer.DialContext(ctx, network, address)
}

var (
	// neverReached adds to what netip knows as link-local and multicast.
	neverReached = prefixes(
		"0.0.0.0/8", "255.255.255.255/32",
		// Cloud metadata services: Alibaba, Azure, Oracle, AWS and Google.
		"100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128",
	)
	// internal adds to what netip knows as loopback and private.
	internal = prefixes("100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "::/96", "64:ff9b:1::/48", "fec0::/10")

	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

func (d Dialer) check(resolved string) error {
	hostAndPort, err := netip.ParseAddrPort(resolved)
	if err != nil {
		return fault.New(fault.Forbidden, "%q is not an IP address and port", resolved)
	}
	ip := innermost(hostAndPort.Addr())
	switch {
	case ip.IsUnspecified(), ip.IsMulticast(), ip.IsLinkLocalUnicast(), within(neverReached, ip):
		return fault.New(fault.Forbidden, "%s is a link-local, metadata or reserved address, which Sluice never connects to", ip)
	case !d.AllowPrivate && (ip.IsLoopback() || ip.IsPrivate() || within(internal, ip)):
		return fault.New(fault.Forbidden, "%s is on this machine or a private network; an admin must set such an address", ip)
	}
	return nil
}

// innermost returns the IPv4 address that an IPv6 one stands for, if it does.
func innermost(ip netip.Addr) netip.Addr {
	ip = ip.WithZone("").Unmap()
	bytes := ip.As16()
	switch {
	case nat64.Contains(ip):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case sixToFour.Contains(ip):
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return ip
}

func within(networks []netip.Prefix, ip netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(ip) })
}

func prefixes(networks ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(networks))
	for i, network := range networks {
		parsed[i] = netip.MustParsePrefix(network)
	}
	return parsed
}
