package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"sluice/connectors/remote"
	"sluice/db/fault"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

const (
	defaultHTTPTimeout = 30 * time.Second
	maxReplyBytes      = 64 << 10
	httpRetries        = 5
)

// httpTask is what an http> task asks for, with its secrets filled in.
type httpTask struct {
	method, url, body string
	header            http.Header
	timeout           time.Duration
	store, retry      bool

	// address is where it goes, in words that hold no secret.
	address string
	// secretNames are those that it sends, and hidden is the text that no log or error may hold.
	secretNames, hidden []string
}

func (s *session) prepareHTTP(step *dig.Step) action {
	h := &httpTask{header: http.Header{"User-Agent": {"Sluice"}}, store: step.Bool(step.Param("store_content"))}
	h.method = strings.ToUpper(cmp.Or(step.Choice(step.Param("method"), "get", "post", "put", "patch", "delete", "head", "options"), http.MethodGet))
	h.timeout = cmp.Or(time.Duration(step.Int(step.Param("timeout"), 1, 120))*time.Second, defaultHTTPTimeout)
	h.retry = h.onlyReads() || h.method == http.MethodPut || h.method == http.MethodDelete
	if node := step.Param("retry"); node != nil {
		h.retry = step.Bool(node)
	}
	address := step.WithSecrets(step.Command)
	if address.Host().Computed() {
		step.Fail(computedAddress(step.Command))
	}
	h.address = s.hostWords(address.Host())
	complete := !address.Pending
	reveal := func(name string) string {
		revealed, set := s.secretFor(step, step.Command, name, h.address)
		complete = complete && set
		h.secretNames, h.hidden = append(h.secretNames, name), append(h.hidden, revealed)
		return revealed
	}
	h.url = strings.TrimSpace(address.Confined(escapeInURL).Reveal(reveal))
	if complete {
		h.checkURL(step, len(address.Host().Secrets()) > 0)
	}
	h.readQuery(step, reveal)
	h.readContent(step, reveal)
	h.readHeaders(step, reveal)

	a := action{do: h.do}
	if h.store {
		a.leaves = dig.ContentResults(nil)
	}
	return a
}

func (h *httpTask) onlyReads() bool {
	return h.method == http.MethodGet || h.method == http.MethodHead || h.method == http.MethodOptions
}

// escapeInURL keeps data from adding a segment or a parameter.
func escapeInURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// hostWords says where a request's secrets go, or "" if that is pending. A host that is
// itself a secret counts as another once it is set again.
func (s *session) hostWords(host dig.Value) string {
	if host.Pending {
		return ""
	}
	return host.Reveal(s.secretWords)
}

// secretWords stands for a secret in an address.
func (s *session) secretWords(name string) string {
	s.revealing.Lock()
	defer s.revealing.Unlock()
	return fmt.Sprintf("${secret:%s} as set at %s", name, s.secrets[name].SetAt.UTC().Format(time.RFC3339Nano))
}

func (h *httpTask) checkURL(step *dig.Step, secret bool) {
	parsed, err := url.Parse(h.url)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		step.Fail(step.Command.Errorf("%s needs a URL that starts with https:// or http://", step.Operator))
		return
	}
	if secret {
		// Replies and errors echo pieces of a URL.
		pieces := strings.FieldsFunc(parsed.Hostname()+" "+parsed.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&= ", r) })
		h.hidden = append(h.hidden, pieces...)
	}
}

// pairs reads a block, or a list of blocks, whose keys may repeat.
func pairs(step *dig.Step, node *dig.Node, reveal func(string) string) url.Values {
	values := url.Values{}
	var add func(dig.Value)
	add = func(value dig.Value) {
		members, isCollection := value.Items()
		switch {
		case value.Pending && value.Key() == "":
		case isCollection && value.Key() == "":
			for _, member := range members {
				add(member)
			}
		case isCollection || value.Key() == "":
			step.Fail(node.Errorf("%s must be `name: value` lines", node.Key))
		default:
			values.Add(value.Key(), value.Reveal(reveal))
		}
	}
	if node != nil {
		add(step.WithSecrets(node).Unnamed())
	}
	return values
}

func (h *httpTask) readQuery(step *dig.Step, reveal func(string) string) {
	node := step.Param("query")
	if node == nil {
		return
	}
	value := step.WithSecrets(node)
	query := value.Confined(escapeInURL).Reveal(reveal)
	if _, isBlock := value.Items(); isBlock {
		query = pairs(step, node, reveal).Encode()
	}
	if strings.Contains(h.url, "?") {
		h.url += "&" + query
	} else {
		h.url += "?" + query
	}
}

func (h *httpTask) readContent(step *dig.Step, reveal func(string) string) {
	node, format := step.Param("content"), step.Choice(step.Param("content_format"), "json", "form", "text")
	if node == nil {
		return
	}
	content, contentType := step.WithSecrets(node), step.Value(step.Param("content_type")).String()
	_, structured := content.Items()
	switch {
	case format == "form" && structured:
		h.body = pairs(step, node, reveal).Encode()
	case structured:
		h.body, format = content.JSON(reveal), "json"
	case format == "json" || strings.Contains(contentType, "json"):
		h.body = content.InJSON(reveal)
	default:
		h.body = content.Reveal(reveal)
	}
	usual := map[string]string{"json": "application/json", "form": "application/x-www-form-urlencoded"}
	h.header.Set("Content-Type", cmp.Or(contentType, usual[format], "text/plain; charset=utf-8"))
}

func (h *httpTask) readHeaders(step *dig.Step, reveal func(string) string) {
	node := step.Param("headers")
	for name, values := range pairs(step, node, reveal) {
		for i, value := range values {
			values[i] = strings.TrimSpace(value)
		}
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			step.Fail(node.Errorf("the header %q has a line break, or another character that a header cannot hold", name))
		}
		h.header[http.CanonicalHeaderKey(name)] = values
	}
}

func (h *httpTask) do(ctx context.Context, task *running) error {
	if err := task.bind(ctx, h.secretNames); err != nil {
		return err
	}
	// As in a load config, the address is that of whoever the run acts as.
	trusted := task.actor.Can(access.Administer, access.Object{})
	run, done, err := task.Authentications.Connect(ctx, task.actor, authentication.Credentials{Trusted: trusted})
	if err != nil {
		return err
	}
	defer done()
	task.state.Changes = !h.onlyReads()
	for try := 0; ; try++ {
		reply, err := h.send(ctx, run.HTTP)
		if err == nil {
			task.logf("has sent its %s request", h.method)
			return h.keep(task, reply)
		}
		if !h.retry || try == httpRetries || fault.KindOf(err) != fault.Temporary {
			return err
		}
		pause := time.Second << try
		task.logf("will ask again in %s: %v", pause, err)
		if err := task.sleepUntil(ctx, task.job.Now().Add(pause)); err != nil {
			return err
		}
	}
}

// send makes the request once. Its errors hold neither a secret nor the URL, whose path may be one.
func (h *httpTask) send(ctx context.Context, client *http.Client) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, h.method, h.url, strings.NewReader(h.body))
	if err != nil {
		return "", fault.New(fault.Invalid, "the URL is not valid")
	}
	request.Header = h.header
	redactor := remote.Client{Secrets: h.hidden}
	response, err := client.Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", fault.New(fault.Temporary, "the server did not answer within %s", h.timeout)
	}
	if err != nil {
		return "", fault.New(fault.KindOf(remote.Unreachable("", err)), "cannot reach the server: %s", redactor.Quote(errors.Unwrap(err).Error()))
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	status := response.StatusCode
	if status/100 == 2 {
		return string(reply), redactor.RedactError(err)
	}
	kind := fault.Invalid
	if status >= http.StatusInternalServerError || slices.Contains([]int{http.StatusRequestTimeout, http.StatusTooManyRequests}, status) {
		kind = fault.Temporary
	}
	return "", fault.New(kind, "the server answered %w", &remote.StatusError{Status: status, Message: redactor.Quote(string(reply))})
}

func (h *httpTask) keep(task *running, reply string) error {
	if !h.store {
		return nil
	}
	if len(reply) > maxReplyBytes {
		return fault.New(fault.TooLarge, "store_content keeps a reply of at most %d KiB; to read more, load it with the HTTP connector", maxReplyBytes>>10)
	}
	redactor := remote.Client{Secrets: h.hidden}
	task.state.Content = new(redactor.HideSecrets(reply))
	return nil
}
