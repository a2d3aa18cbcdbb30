package sso

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/db/fault"
	"sluice/jobs/team/access"
)

const (
	googleIssuer = "https://accounts.google.com"
	// personalTenant holds everyone's personal Microsoft account, so it vouches for no company.
	personalTenant = "9188040d-6c67-4c5b-b112-36a304b66dad"
)

// entraIssuer matches Microsoft Entra ID in its public and national clouds, and captures the tenant.
var entraIssuer = regexp.MustCompile(
	`^https://(?:login\.microsoftonline\.(?:com|us)|login\.partner\.microsoftonline\.cn|sts\.windows\.net)/([^/]+)(?:/v2\.0)?/?$`)

// sharedTenants are addresses for many tenants at once, none of which is an issuer of one company.
var sharedTenants = []string{"common", "organizations", "consumers", personalTenant}

// entraTenant returns the tenant in an issuer of Entra ID, or "".
func entraTenant(issuer string) string {
	match := entraIssuer.FindStringSubmatch(issuer)
	if match == nil {
		return ""
	}
	return strings.ToLower(match[1])
}

func isOneTenant(issuer string) bool {
	tenant := entraTenant(issuer)
	return tenant != "" && !slices.Contains(sharedTenants, tenant)
}

// flag is a claim that providers send as a boolean, a number or text.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	value, _ := strconv.ParseBool(strings.Trim(string(data), `"`)) // Anything else is no.
	*f = flag(value)
	return nil
}

// claims are what an ID token says of a person.
type claims struct {
	Email         string `json:"email"`
	EmailVerified flag   `json:"email_verified"`

	// HostedDomain is Google's. Only an account that an organization manages has one.
	HostedDomain string `json:"hd"`

	// The rest are Entra ID's, which sends no email_verified.
	DomainVerified *flag  `json:"xms_edov"`
	SignInName     string `json:"preferred_username"`
	// HomeProvider differs from the issuer for a guest of the tenant.
	HomeProvider string `json:"idp"`
	Guest        flag   `json:"acct"`
}

// verifiedEmail returns the address that the issuer vouches for, or "".
func (c claims) verifiedEmail(issuer string) string {
	if c.EmailVerified || (c.DomainVerified != nil && *c.DomainVerified) {
		return c.Email
	}
	// A tenant's admins set the addresses of its members. A guest's comes from elsewhere.
	guest := bool(c.Guest) || (c.HomeProvider != "" && c.HomeProvider != issuer)
	if !isOneTenant(issuer) || guest {
		return ""
	}
	if c.Email != "" && c.DomainVerified == nil {
		return c.Email
	}
	// A member's sign-in name is always in a domain that the tenant has verified.
	return c.SignInName
}

// admittedEmail returns the person's address, if it may sign in.
func (c claims) admittedEmail(issuer string, domains []string) (string, error) {
	email := c.verifiedEmail(issuer)
	if access.CheckEmail(email) != nil {
		return "", refused("the provider has not verified an email address of yours")
	}
	domain := email[strings.LastIndex(email, "@")+1:]
	if !listed(domain, domains) {
		return "", refused("%s is not in a domain that may sign in here; ask an admin", email)
	}
	// Anyone who could once read mail at an address can keep a personal Google account on it.
	if issuer == googleIssuer && !strings.EqualFold(domain, "gmail.com") {
		if c.HostedDomain == "" {
			return "", refused("%s is a personal Google account; use the one that your organization manages", email)
		}
		if !listed(c.HostedDomain, domains) {
			return "", refused("%s is managed by %s, which is not a domain that may sign in here; ask an admin", email, c.HostedDomain)
		}
	}
	return email, nil
}

func listed(domain string, domains []string) bool {
	return slices.ContainsFunc(domains, func(allowed string) bool {
		// The lengths differ where a letter from outside ASCII folds to one inside.
		return len(allowed) == len(domain) && strings.EqualFold(allowed, domain)
	})
}

func refused(format string, args ...any) error {
	return fault.New(fault.Unauthenticated, format, args...)
}
