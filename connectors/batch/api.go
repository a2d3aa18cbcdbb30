package batch

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const (
	standardEndpoint  = "https://api.batch.com/2.11"
	requestsPerSecond = 1
)

// api is the four routes of the Profile Export API.
type api struct {
	*remote.Client
	// project identifies what Batch's limits apply to.
	project string
}

func (c *connector) api(run *connectors.Run) api {
	endpoint := remote.Endpoint(run.Options, standardEndpoint)
	key, projectKey := run.Options[apiKeyOption], run.Options[projectOption]
	address, _ := url.Parse(endpoint) // checked as an option
	project := "batch " + strings.ToLower(address.Host) + " " + projectKey
	return api{project: project, Client: &remote.Client{
		Run:         run,
		Service:     "Batch",
		Origin:      endpoint,
		Credentials: http.Header{"Authorization": {"Bearer " + key}, "X-Batch-Project": {projectKey}},
		Secrets:     []string{key, projectKey},
		Limiter:     c.limiters.For(project, requestsPerSecond, 1),
		Explain:     errorMessage,
	}}
}

func errorMessage(body []byte) string {
	var reply struct {
		Message string `json:"error_message"`
	}
	_ = json.Unmarshal(body, &reply) // any other body is quoted as it is
	return reply.Message
}

// exportRequest is the body that orders an export. Batch refuses empty lists.
type exportRequest struct {
	Type           string   `json:"export_type"`
	From           string   `json:"from,omitempty"`
	To             string   `json:"to,omitempty"`
	Identifiers    []string `json:"identifiers,omitempty"`
	Attributes     []string `json:"attributes,omitempty"`
	Events         []string `json:"events,omitempty"`
	Orchestrations []string `json:"orchestration_ids,omitempty"`
	Channels       []string `json:"channels,omitempty"`
	Filter         filter   `json:"filter,omitzero"`
}

type filter struct {
	Segment string `json:"segment"`
}

type export struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Files  []file `json:"files"`
	// Request is the order as Batch understood it.
	Request json.RawMessage `json:"request"`
	// reply is kept whole, since the key of a failure's reason is not documented.
	reply json.RawMessage
}

// outcome is the reply less the echoed request, which would crowd out the reason.
func (e export) outcome() string {
	if e.Request == nil {
		return string(e.reply)
	}
	return strings.Replace(string(e.reply), string(e.Request), "…", 1)
}

func (e export) confirmsOrchestrations() bool {
	var echoed exportRequest
	return json.Unmarshal(e.Request, &echoed) == nil && len(echoed.Orchestrations) > 0
}

type file struct {
	ID   string `json:"id"`
	Part int    `json:"part"`
}

func (a api) list(ctx context.Context) error {
	var page struct{}
	return adviseOn(a.JSON(ctx, remote.Request{URL: a.Origin + "/exports/list?limit=1"}, &page))
}

func (a api) create(ctx context.Context, request exportRequest) (id string, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	var created export
	err = a.JSON(ctx, remote.Request{
		Method: http.MethodPost, URL: a.Origin + "/profiles/export",
		Header: http.Header{"Content-Type": {"application/json"}}, Body: body,
	}, &created)
	if err == nil && created.ID == "" {
		return "", fault.New(fault.Invalid, "Batch accepted the export but gave no id for it; check the endpoint")
	}
	return created.ID, adviseOn(err)
}

func (a api) view(ctx context.Context, id string) (export, error) {
	var found export
	if err := a.JSON(ctx, remote.Request{URL: a.Origin + "/exports/view?id=" + url.QueryEscape(id)}, &found.reply); err != nil {
		return found, adviseOn(err)
	}
	if err := json.Unmarshal(found.reply, &found); err != nil || found.Status == "" {
		return found, fault.New(fault.Invalid, "Batch described export %s in an unknown form: %s", id, a.Quote(string(found.reply)))
	}
	return found, nil
}

// download asks for a new link at each try, since one lasts only 20 minutes.
// It ignores the address that Batch lists for the file, so the key goes only
// to the configured endpoint.
func (a api) download(ctx context.Context, id string, read func(io.Reader) error) error {
	return adviseOn(a.Do(ctx, remote.Request{
		URL:       a.Origin + "/exports/download?id=" + url.QueryEscape(id),
		Temporary: func(refused *remote.StatusError) bool { return refused.Redirected },
	}, func(response *http.Response) error { return read(response.Body) }))
}

func adviseOn(err error) error {
	status := remote.StatusOf(err)
	if fault.KindOf(err) == fault.Invalid && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		return fault.New(fault.Invalid, "check the REST API Key and the Project Key: %w", err)
	}
	return err
}
