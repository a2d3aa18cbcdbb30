package httpio

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/connectors/file"
	"sluice/db/fault"
	"sluice/jobs/source/config"
)

// MaxBodyBytes bounds every request but an upload.
const MaxBodyBytes = 4 << 20

// LatestUnixTime is the end of the year 9999, past which no client reads a time.
const LatestUnixTime = 253402300799

const paramsKey = "params"

// Params are a request's parameters from wherever a client put them: the query
// string, a form, or a JSON object. Getters note a bad value for Err to report.
type Params struct {
	values map[string]json.RawMessage
	// bare is the parameter that a JSON body other than an object stands for.
	bare     string
	problems []error
}

// WithParams makes a handler of one that takes the request's parameters.
func WithParams(handle func(echo.Context, *Params) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		p, err := ReadParams(c)
		if err != nil {
			return err
		}
		return handle(c, p)
	}
}

// ReadParams reads the whole request. Called again, it returns the same parameters.
func ReadParams(c echo.Context) (*Params, error) { return ReadParamsOrBare(c, "") }

// ReadParamsOrBare also takes a JSON body that is no object, as the named parameter.
func ReadParamsOrBare(c echo.Context, name string) (*Params, error) {
	if p, read := c.Get(paramsKey).(*Params); read {
		return p, nil
	}
	request := c.Request()
	request.Body = http.MaxBytesReader(c.Response(), request.Body, MaxBodyBytes)
	p := &Params{values: map[string]json.RawMessage{}, bare: name}
	if err := p.readBody(request); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, err
		}
		return nil, fault.New(fault.Invalid, "the request's body is not a form or a JSON object: %v", err)
	}
	if err := p.addEncoded(request.URL.RawQuery); err != nil {
		return nil, fault.New(fault.Invalid, "the query string is not URL-encoded: %v", err)
	}
	c.Set(paramsKey, p)
	return p, nil
}

func (p *Params) readBody(request *http.Request) error {
	mediaType, _, _ := mime.ParseMediaType(request.Header.Get(echo.HeaderContentType))
	if mediaType == echo.MIMEMultipartForm {
		err := request.ParseMultipartForm(MaxBodyBytes)
		p.addForm(request.PostForm)
		return err
	}
	body, err := io.ReadAll(request.Body)
	body = bytes.TrimSpace(body)
	if err != nil || len(body) == 0 {
		return err
	}
	if p.bare != "" && body[0] != '{' && json.Valid(body) {
		p.values[p.bare] = body
		return nil
	}
	// curl -d labels JSON as a form.
	if body[0] == '{' || mediaType == echo.MIMEApplicationJSON {
		values := p.values // a body of `null` must not take the map away
		return json.Unmarshal(body, &values)
	}
	return p.addEncoded(string(body))
}

func (p *Params) addEncoded(text string) error {
	// Go refuses a bare semicolon, with which people end their SQL.
	form, err := url.ParseQuery(strings.ReplaceAll(text, ";", "%3B"))
	p.addForm(form)
	return err
}

func (p *Params) addForm(form url.Values) {
	for name := range form {
		if !p.Has(name) {
			p.values[name], _ = json.Marshal(form.Get(name)) // strings always encode
		}
	}
}

// Err reports the values that were not what their getter wanted.
func (p *Params) Err() error { return errors.Join(p.problems...) }

// Has reports whether a parameter was sent, and is not null.
func (p *Params) Has(name string) bool {
	raw, sent := p.values[name]
	return sent && string(raw) != "null"
}

// String returns text as it is, and any other value as its JSON.
func (p *Params) String(name string) string {
	var text string
	if json.Unmarshal(p.values[name], &text) != nil {
		return string(p.values[name])
	}
	return text
}

func (p *Params) Int(name string, fallback int64) int64 {
	if p.String(name) == "" {
		return fallback
	}
	n, err := strconv.ParseInt(p.String(name), 10, 64)
	if err != nil {
		p.problems = append(p.problems, fault.Field(name, "must be a whole number"))
	}
	return n
}

// IntIn is Int for a number that must lie from least to most.
func (p *Params) IntIn(name string, fallback, least, most int64) int64 {
	n, err := strconv.ParseInt(p.String(name), 10, 64)
	if p.String(name) == "" {
		return fallback
	} else if err != nil || n < least || n > most {
		p.problems = append(p.problems, fault.Field(name, "must be a whole number from %d to %d", least, most))
	}
	return n
}

func (p *Params) Bool(name string) bool {
	value, err := strconv.ParseBool(p.String(name))
	if err != nil && p.String(name) != "" {
		p.problems = append(p.problems, fault.Field(name, "must be true or false"))
	}
	return value
}

// UnixTime returns the zero time for a parameter that was not sent.
func (p *Params) UnixTime(name string) time.Time {
	if p.String(name) == "" {
		return time.Time{}
	}
	return time.Unix(p.IntIn(name, 0, 0, LatestUnixTime), 0).UTC()
}

// Decode reads a parameter that was sent as JSON. shape says what it must be.
func (p *Params) Decode(name string, into any, shape string) {
	if p.Has(name) && json.Unmarshal([]byte(p.String(name)), into) != nil {
		p.problems = append(p.problems, fault.Field(name, "must be %s", shape))
	}
}

// HasConfig reports whether the request holds a load config.
func (p *Params) HasConfig() bool { return p.Has("config") || p.Has("in") }

// Config returns the load config: an object or YAML text under `config`, or its
// blocks at the top. `directory` says where its relative paths start, and `environment` has the variables that it names.
func (p *Params) Config() config.Config {
	text := []byte(p.String("config"))
	if !p.Has("config") {
		blocks := map[string]json.RawMessage{}
		for _, name := range []string{"in", "filters", "out", "exec"} {
			if p.Has(name) {
				blocks[name] = p.values[name]
			}
		}
		text, _ = json.Marshal(blocks) // parts of valid JSON
	}
	c, err := config.Parse(text)
	if err != nil {
		p.problems = append(p.problems, err)
		return c
	}
	if in := c.In; in.Type == file.LocalType && in.Authentication == "" && in.Options[connectors.Folder] == "" && p.Has("directory") {
		in.Options[connectors.Folder] = p.String("directory")
	}
	if path := c.In.Options[connectors.File]; path != "" && !filepath.IsAbs(path) && p.Has("directory") {
		c.In.Options[connectors.File] = filepath.Join(p.String("directory"), path)
	}
	p.Decode("environment", &c.Environment, "a JSON object whose values are strings")
	if p.Has("time_column") {
		c.Out.TimeColumn = p.String("time_column")
	}
	return c
}
