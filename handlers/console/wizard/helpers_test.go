package wizard_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"sluice/cmd/client"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/handlers/httpio"
	"sluice/handlers/tdapi"
	"sluice/jobs/source/config"
	"sluice/web"
	"sluice/web/webtest"
)

// person walks the wizard without scripts, sending each form as it is shown.
type person struct {
	*testing.T
	*webtest.Visitor
	api  *client.Client
	page webtest.Page
}

type fields = map[string]string

func arrive(t *testing.T, setUp web.Config) *person {
	t.Parallel()
	server := webtest.Start(t, setUp)
	return &person{T: t, Visitor: server.Admin(t), api: client.New(server.URL, server.OwnerKey)}
}

func (p *person) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *person) start(origin, value string) {
	p.Helper()
	p.page = p.Post("/wizard", url.Values{origin: {value}})
	p.isAt("name")
}

// startWithFile goes as far as Data Settings.
func (p *person) startWithFile(name, content string) {
	p.Helper()
	p.start("type", "upload")
	p.press("next", nil)
	p.press("next", fields{"in.uploads": p.upload(name, content)})
	p.isAt("settings")
}

func (p *person) upload(name, content string) string {
	p.Helper()
	var upload httpio.Upload
	p.must(json.Unmarshal([]byte(p.Upload(httpio.ConsoleUploadPath+"?name="+url.QueryEscape(name), content).Body), &upload))
	return upload.ID
}

// open goes to a step, as the stepper does.
func (p *person) open(step string) {
	p.page = p.Get(path.Dir(p.page.Path) + "/" + step)
	p.settle()
}

// settle reloads a step until its job has ended.
func (p *person) settle() {
	for strings.HasPrefix(p.page.Path, "/wizard/") && strings.Contains(p.page.Body, "data-polling") {
		p.page = p.Get(p.page.Path)
	}
}

func (p *person) press(button string, changes fields) {
	p.Helper()
	p.page = p.Post(p.page.Path, p.filled(button, changes))
	early := strings.Contains(p.page.Body, "still being read")
	p.settle()
	if early {
		p.press(button, nil)
	}
}

func (p *person) filled(button string, changes fields) url.Values {
	p.Helper()
	form := p.form()
	for name, value := range changes {
		form.Set(name, value)
	}
	form.Set("go", button)
	return form
}

// form returns what a browser would send of the step's form.
func (p *person) form() url.Values {
	p.Helper()
	form := url.Values{}
	for node := range p.document().Descendants() {
		if attributes(node)["data-autosave"] != "" {
			gather(node, form)
		}
	}
	return form
}

func gather(node *html.Node, form url.Values) {
	attrs := attributes(node)
	_, disabled := attrs["disabled"]
	_, checked := attrs["checked"]
	_, selected := attrs["selected"]
	switch ticks := attrs["type"] == "checkbox" || attrs["type"] == "radio"; {
	case disabled:
		return
	case node.Data == "input" && attrs["name"] != "" && attrs["form"] == "" && (checked || !ticks):
		form.Add(attrs["name"], attrs["value"])
	case node.Data == "option" && selected:
		form.Add(attributes(node.Parent)["name"], attrs["value"])
	}
	for child := range node.ChildNodes() {
		gather(child, form)
	}
}

func attributes(node *html.Node) map[string]string {
	attrs := map[string]string{}
	for _, attr := range node.Attr {
		attrs[attr.Key] = attr.Val
	}
	return attrs
}

func (p *person) document() *html.Node {
	p.Helper()
	document, err := html.Parse(strings.NewReader(p.page.Body))
	p.must(err)
	return document
}

func textOf(node *html.Node) string {
	var words []string
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			words = append(words, strings.Fields(inner.Data)...)
		}
	}
	return strings.Join(words, " ")
}

// mistakes returns the errors that stand beside fields.
func (p *person) mistakes() fields {
	found := fields{}
	for node := range p.document().Descendants() {
		if attributes(node)["class"] == "field-error" && textOf(node) != "" {
			found[attributes(node.Parent.Parent)["data-field"]] = textOf(node)
		}
	}
	return found
}

func (p *person) isAt(step string, wrong ...string) {
	p.Helper()
	slices.Sort(wrong)
	if found := p.mistakes(); path.Base(p.page.Path) != step || !slices.Equal(slices.Sorted(maps.Keys(found)), wrong) {
		p.Fatalf("at %s with mistakes %q, want %s with %q: %.1500s", p.page.Path, found, step, wrong, textOf(p.document()))
	}
}

func (p *person) sees(texts ...string) {
	p.Helper()
	for _, text := range texts {
		if shown := textOf(p.document()); !strings.Contains(shown, text) {
			p.Fatalf("%s does not show %q: %.2500s", p.page.Path, text, shown)
		}
	}
}

func (p *person) holds(want fields) {
	p.Helper()
	for name, value := range want {
		if got := strings.Trim(strings.Join(p.form()[name], ","), ","); got != value {
			p.Errorf("%s holds %q, want %q", name, got, value)
		}
	}
}

// run presses Create & Run Now, and waits for the job to succeed.
func (p *person) run(changes fields) {
	p.Helper()
	p.press("run", changes)
	if path.Dir(p.page.Path) != "/jobs" {
		p.Fatalf("at %s with mistakes %q: %.1500s", p.page.Path, p.mistakes(), textOf(p.document()))
	}
	p.await(path.Base(p.page.Path))
}

func (p *person) await(jobID string) {
	p.Helper()
	job, err := client.Get[api.Job](p.Context(), p.api, "/api/jobs/"+jobID+"?wait_ms=60000")
	for err == nil && !job.Status.Finished() {
		job, err = client.Get[api.Job](p.Context(), p.api, "/api/jobs/"+jobID+"?wait_ms=60000")
	}
	p.must(err)
	if job.Status != catalog.Success {
		p.Fatalf("job %s is %s: %s", jobID, job.Status, job.Error)
	}
}

func (p *person) issue(route string, params client.Params) string {
	p.Helper()
	issued, err := client.Post[struct {
		JobID json.Number `json:"job_id"`
	}](p.Context(), p.api, route, params)
	p.must(err)
	p.await(issued.JobID.String())
	return issued.JobID.String()
}

// finds checks a query's result, as CSV.
func (p *person) finds(database, sql, want string) {
	p.Helper()
	jobID := p.issue("/v3/job/issue/presto/"+database, client.Params{"query": sql})
	body, err := p.api.Download(p.Context(), fmt.Sprintf("/v3/job/result/%s?format=csv", jobID))
	p.must(err)
	defer body.Close()
	got, err := io.ReadAll(body)
	p.must(err)
	if strings.TrimSpace(string(got)) != want {
		p.Errorf("%s gives %q, want %q", sql, got, want)
	}
}

func (p *person) saved(name string) (tdapi.Connector, config.Config) {
	p.Helper()
	saved, err := client.Get[tdapi.Connector](p.Context(), p.api, "/v3/bulk_loads/"+url.PathEscape(name))
	p.must(err)
	c, err := config.Decode(saved.Config)
	p.must(err)
	return saved, c
}

// create saves the source "it" as a command does, reading a fake service with inline credentials.
func (p *person) create(service http.Handler, in option.Values, params client.Params) {
	p.Helper()
	server := httptest.NewServer(service)
	p.Cleanup(server.Close)
	all := client.Params{"name": "it", "database": "db", "table": "it", "in": in.With(option.Values{"endpoint": server.URL})}
	maps.Copy(all, params)
	_, err := client.Post[tdapi.Connector](p.Context(), p.api, "/v3/bulk_loads", all)
	p.must(err)
}
