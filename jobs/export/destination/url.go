package destination

import (
	"context"
	"encoding/json"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/team/access"
)

// urlField is the setting that holds a result URL. No message quotes one, since it may hold a password.
const urlField = "result"

var (
	withScheme = regexp.MustCompile(`^[A-Za-z][\w+.-]*://`)

	errNotAURL = fault.Field(urlField, "this is not a result URL such as postgresql://USER:PASSWORD@HOST/DATABASE/TABLE. "+
		"In a password, write /, ?, # and %% as %%2F, %%3F, %%23 and %%25")
)

// Parse reads a destination in any of Treasure Data's three forms: a URL, a JSON
// object of options, or the name of an authentication, as NAME:TABLE?mode=replace.
func (s *Service) Parse(ctx context.Context, actor access.Actor, text string) (Form, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "{"):
		return parseJSON(text)
	case withScheme.MatchString(text):
		return s.parseURL(text)
	default:
		return s.parseNamed(ctx, actor, text)
	}
}

// FromURL is Parse and then Prepare.
func (s *Service) FromURL(ctx context.Context, actor access.Actor, text string, previous *Destination) (*Destination, error) {
	// A client that saves a query sends back the URL that it was shown.
	if previous != nil && text == previous.URL {
		return previous, nil
	}
	form, err := s.Parse(ctx, actor, text)
	if err != nil {
		return nil, err
	}
	return s.Prepare(ctx, actor, form, previous)
}

func parseJSON(text string) (Form, error) {
	if !json.Valid([]byte(text)) {
		return Form{}, fault.Field(urlField, "starts like a JSON object, but is not valid JSON")
	}
	options := option.Values{}
	for name, value := range gjson.Parse(text).Map() {
		var items []string
		for _, item := range value.Array() {
			items = append(items, item.String())
		}
		options[name] = strings.Join(items, ",")
	}
	form := Form{Type: options["type"], Authentication: options[AuthenticationField], Options: options}
	delete(options, "type")
	delete(options, AuthenticationField)
	return form, nil
}

func (s *Service) parseURL(text string) (Form, error) {
	address, err := url.Parse(text)
	if err != nil || strings.Contains(text, "#") {
		return Form{}, errNotAURL
	}
	// An @ after the host is the end of a password whose slash or question mark cut the host short.
	if _, hasPassword := address.User.Password(); !hasPassword && strings.Contains(address.Host, ":") && strings.Contains(address.Path, "@") {
		return Form{}, errNotAURL
	}
	schemes := []string{"td"}
	for _, writer := range s.Connectors.Writers() {
		spec := writer.Spec()
		if slices.Contains(spec.Destination.URL.Schemes, address.Scheme) {
			options, err := optionsIn(address, spec.Destination.URL)
			return Form{Type: spec.Type, Options: options}, err
		}
		schemes = append(schemes, spec.Destination.URL.Schemes...)
	}
	return Form{}, fault.Field(urlField, "cannot send to %s://; the kinds of URL are %s", address.Scheme, strings.Join(schemes, ", "))
}

func optionsIn(address *url.URL, form connectors.URLForm) (option.Values, error) {
	if form.Read != nil {
		return form.Read(address), nil
	}
	password, _ := address.User.Password()
	options := option.Values{}
	parts := [][2]string{{form.User, address.User.Username()}, {form.Password, password}, {form.Host, address.Hostname()}, {form.Port, address.Port()}}
	if form.Port == "" {
		parts = append(parts[:2], [2]string{form.Host, address.Host})
	}
	for _, part := range parts {
		name, value := part[0], part[1]
		if value == "" {
			continue
		}
		if name == "" {
			return nil, fault.Field(urlField, "names a host or user, which %s:// does not take; start its path with a third slash", address.Scheme)
		}
		options[name] = value
	}
	path := address.Path
	if !form.Rooted {
		path = strings.TrimPrefix(path, "/")
	}
	if len(form.Path) == 0 && path != "" {
		return nil, fault.Field(urlField, "has a path, which %s:// does not take", address.Scheme)
	}
	setPath(options, form.Path, path)
	return options, setQuery(options, address.RawQuery)
}

// setPath gives each option a segment of a path, and the last option all that remain.
func setPath(options option.Values, names []string, path string) {
	for i, segment := range strings.SplitN(path, "/", len(names)) {
		options[names[i]] = segment
	}
}

// setQuery keeps a plus sign, as an email address or a fingerprint may have one.
func setQuery(options option.Values, rawQuery string) error {
	query, err := url.ParseQuery(strings.ReplaceAll(rawQuery, "+", "%2B"))
	if err != nil {
		return errNotAURL
	}
	for name, values := range query {
		options[name] = strings.Join(values, ",")
	}
	return nil
}

// parseNamed reads NAME, NAME:PATH or either with a query. The path goes on from where a named URL ends.
func (s *Service) parseNamed(ctx context.Context, actor access.Actor, text string) (Form, error) {
	text, rawQuery, _ := strings.Cut(text, "?")
	name, escapedPath, _ := strings.Cut(text, ":")
	path, err := url.PathUnescape(escapedPath)
	if err != nil {
		return Form{}, errNotAURL
	}
	saved, err := s.Authentications.Find(ctx, actor, name)
	if fault.KindOf(err) == fault.NotFound {
		return Form{}, fault.Field(urlField, "this is not a URL, and no authentication or named URL is called %.60q", name)
	}
	if err != nil {
		return Form{}, err
	}
	writer, err := s.Connectors.Writer(saved.Type)
	if err != nil {
		return Form{}, err
	}
	options, err := s.Catalog.ResultOptions(ctx, saved.ID)
	if err != nil {
		return Form{}, err
	}
	if path != "" {
		names := ownPath(writer.Spec())
		if len(names) == 0 {
			return Form{}, fault.Field(urlField, "has a path after the name, which %s does not take", writer.Spec().Name)
		}
		if start := pathOf(options, names); start != "" {
			path = strings.TrimSuffix(start, "/") + "/" + strings.TrimPrefix(path, "/")
		}
		setPath(options, names, path)
	}
	return Form{Authentication: name, Options: options}, setQuery(options, rawQuery)
}

// ownPath returns the options of a URL's path that are not the authentication's.
func ownPath(spec connectors.Spec) []string {
	return slices.DeleteFunc(slices.Clone(spec.Destination.URL.Path), func(name string) bool {
		return slices.Contains(spec.Authentication.Names(), name)
	})
}

func pathOf(options option.Values, names []string) string {
	var segments []string
	for _, name := range names {
		if options[name] != "" {
			segments = append(segments, options[name])
		}
	}
	return strings.Join(segments, "/")
}

// readable keeps the characters that need no escape in what Parse reads.
var readable = strings.NewReplacer("%2C", ",", "%40", "@", "%7B", "{", "%7D", "}", "%2A", "*")

// urlOf spells a destination. One with a saved authentication shows its name, and none of its settings.
func urlOf(spec connectors.Spec, authenticationName string, options option.Values) string {
	form := spec.Destination.URL
	query := url.Values{}
	for _, name := range spec.Destination.Options.Names() {
		if options[name] != "" && !slices.Contains(form.Path, name) {
			query.Set(name, options[name])
		}
	}
	rawQuery := strings.ReplaceAll(query.Encode(), "+", "%20")
	if authenticationName != "" {
		rest := url.URL{Path: pathOf(options, ownPath(spec)), RawQuery: rawQuery}
		if rest.Path != "" {
			authenticationName += ":"
		}
		return authenticationName + readable.Replace(rest.String())
	}
	address := url.URL{Scheme: form.Schemes[0], Host: options[form.Host], RawQuery: rawQuery}
	if path := pathOf(options, form.Path); path != "" {
		address.Path = "/" + strings.TrimPrefix(path, "/")
	}
	if folder := options[connectors.Folder]; folder != "" && !strings.HasPrefix(options[form.Path[0]], "/") {
		address.Path = strings.TrimSuffix(folder, "/") + address.Path
	}
	if _, host, hasScheme := strings.Cut(address.Host, "://"); hasScheme {
		address.Host = strings.TrimSuffix(host, "/")
	}
	switch {
	case form.Read != nil:
		address.Host = secret.Mask
	case options[form.Port] != "":
		address.Host = net.JoinHostPort(address.Host, options[form.Port])
	}
	switch {
	case options[form.Password] != "":
		address.User = url.UserPassword(options[form.User], secret.Mask)
	case options[form.User] != "":
		address.User = url.User(options[form.User])
	}
	return readable.Replace(address.String())
}
