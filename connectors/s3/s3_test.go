package s3

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/connectors/conformance"
	"sluice/connectors/conformance/store"
	"sluice/connectors/fileset"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/web/webtest/prereq"
)

// server is a real store, reached through the harness so that faults can be injected.
type server struct{ store.Store }

func (s server) attach(h *conformance.Harness, bucket string) string {
	target, _ := url.Parse(s.Options["endpoint"])
	h.Set(s.Options.With(option.Values{"bucket": bucket, "incremental": "true"}))
	h.Serve(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host // which is signed
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	return filepath.Join(s.Dir, bucket)
}

func (s server) open(t *testing.T) (*conformance.Harness, string) {
	h := conformance.New(t, New())
	return h, s.attach(h, strings.ToLower(filepath.Base(t.Name())))
}

func TestAgainstARealStore(t *testing.T) {
	s := server{store.S3(t, prereq.Program(t, "rclone"))}
	t.Run("conformance", conformance.Suite{New: New, Many: 20, Setup: func(h *conformance.Harness, records int) {
		folder := s.attach(h, fmt.Sprint("records-", records))
		conformance.WriteFile(h.T, filepath.Join(folder, "_SUCCESS"), "")
		conformance.WriteRecords(h.T, folder, records)
	}}.Run)
	t.Run("odd-keys", s.signsOddKeys)
	t.Run("refusals", s.explainsRefusals)
	t.Run("many-files", s.listsManyFiles)
	t.Run("changed", s.noticesAChange)
	t.Run("ranges", s.goesOnAfterABreak)
}

func (s server) signsOddKeys(t *testing.T) {
	h, folder := s.open(t)
	keys := []string{"in 1/100%.csv", "in 1/a b+c.csv", "in 1/day=1/é?#&(1)*~.csv"}
	for _, key := range keys {
		conformance.WriteFile(t, filepath.Join(folder, key), key)
	}
	h.Set(option.Values{"path_prefix": "in 1/", "incremental": "false"})
	if got := h.MustFetch().Lines; !slices.Equal(got, keys) {
		t.Errorf("got %q", got)
	}
	h.Set(option.Values{"path": keys[1], "auth_method": "session", "session_token": "temporary"})
	if got := h.MustFetch().Lines; !slices.Equal(got, keys[1:2]) {
		t.Errorf("by exact path: got %q", got)
	}
}

func (s server) explainsRefusals(t *testing.T) {
	h, folder := s.open(t)
	h.MustRefuse(fault.Invalid, "Check the bucket")
	conformance.WriteRecords(t, folder, 1)
	h.Set(option.Values{"path_prefix": "typo", "incremental": "false"})
	h.MustRefuse(fault.NotFound, "no file's path starts with")
	h.Set(option.Values{"secret_access_key": "mistyped"})
	if err := h.Test(t.Context()); err == nil || !strings.Contains(err.Error(), "Check the secret access key") {
		t.Errorf("a wrong secret gave %v", err)
	}
}

func (s server) listsManyFiles(t *testing.T) {
	h, folder := s.open(t)
	for n := range 1003 {
		conformance.WriteFile(t, filepath.Join(folder, fmt.Sprintf("%04d.csv", n)), fmt.Sprint(n))
	}
	h.Sample = 100
	h.MustFetch()
	if len(h.Requests()) != 11 {
		t.Errorf("a preview made %d requests, want one page and ten files", len(h.Requests()))
	}
	h.Sample, h.Options["path_match_pattern"] = 0, `00[12]\.`
	if got := h.MustFetch().Lines; !slices.Equal(got, []string{"1", "2", "1001", "1002"}) {
		t.Errorf("got %q", got)
	}
	before := len(h.Requests())
	h.MustFetch()
	if len(h.Requests()) != before+2 {
		t.Errorf("a run without new files made the requests %q, want two pages", h.Requests()[before:])
	}
}

func (s server) noticesAChange(t *testing.T) {
	h, folder := s.open(t)
	conformance.WriteFile(t, filepath.Join(folder, "a.csv"), "old")
	h.Inject(conformance.Between(1, 1, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		conformance.WriteFile(t, filepath.Join(folder, "a.csv"), "new")
		service.ServeHTTP(w, r)
	}))
	h.MustRefuse(fault.Temporary, "a.csv changed while it was being read")
}

func (s server) goesOnAfterABreak(t *testing.T) {
	h, folder := s.open(t)
	conformance.WriteFile(t, filepath.Join(folder, "a.csv"), "0123456789abcdef")
	var asked []string
	h.Inject(func(n int, r *http.Request) conformance.Fault {
		asked = append(asked, r.Header.Get("Range"))
		return conformance.Between(1, 2, conformance.CutOff)(n, r)
	})
	got := h.MustFetch().Lines
	h.Inject(nil)
	if got[0] != "0123456789abcdef" || !slices.Equal(asked, []string{"", "", "bytes=8-15", "bytes=12-15"}) {
		t.Errorf("got %q after asking for %q", got, asked)
	}
}

func TestAddresses(t *testing.T) {
	for want, options := range map[string]option.Values{
		"https://logs.s3.us-east-1.amazonaws.com":     {"bucket": "logs"},
		"https://s3.eu-west-1.amazonaws.com/a.b":      {"bucket": "a.b", "region": "eu-west-1"},
		"https://logs.s3.cn-north-1.amazonaws.com.cn": {"bucket": "logs", "region": "cn-north-1"},
		"https://store.example/logs":                  {"bucket": "logs", "endpoint": "store.example"},
		"http://logs.store.example:9000":              {"bucket": "logs", "endpoint": "http://store.example:9000/", "addressing_style": "virtual"},
	} {
		// The request is caught before anything is dialled.
		var asked string
		catch := roundTripper(func(r *http.Request) (*http.Response, error) {
			asked = r.URL.Scheme + "://" + r.URL.Host + strings.TrimSuffix(r.URL.Path, "/key")
			return nil, fault.New(fault.Invalid, "caught")
		})
		c := newClient(&connectors.Run{HTTP: &http.Client{Transport: catch}, Options: option.Values{"region": "us-east-1", "addressing_style": "auto"}.With(options)})
		if _, err := c.open(t.Context(), fileset.Entry{Path: "key"}, 0, 0); asked != want {
			t.Errorf("asked %s (%v), want %s", asked, err, want)
		}
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestContentEncodings(t *testing.T) {
	const stored = "stored"
	chunked := func(w http.ResponseWriter, body string) {
		w.(http.Flusher).Flush()
		fmt.Fprint(w, body)
	}
	for name, store := range map[string]struct {
		serve   func(w http.ResponseWriter, takesGzip bool)
		refusal string
	}{
		"unpacks unless asked for gzip": {serve: func(w http.ResponseWriter, takesGzip bool) {
			if !takesGzip {
				chunked(w, "the unpacked rows")
				return
			}
			w.Header().Set("Content-Encoding", "gzip")
			fmt.Fprint(w, stored)
		}},
		"packs when asked for gzip": {serve: func(w http.ResponseWriter, takesGzip bool) {
			if takesGzip {
				w.Header().Set("Content-Encoding", "gzip")
				chunked(w, "zip")
				return
			}
			fmt.Fprint(w, stored)
		}},
		"always unpacks": {refusal: "more than the 6 bytes", serve: func(w http.ResponseWriter, _ bool) { chunked(w, "the unpacked rows") }},
		"has Brotli": {refusal: "content encoding br", serve: func(w http.ResponseWriter, _ bool) {
			w.Header().Set("Content-Encoding", "br")
			fmt.Fprint(w, stored)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			h := conformance.New(t, New())
			h.Set(option.Values{"bucket": "b", "access_key_id": "id", "secret_access_key": "secret"})
			h.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.Header.Get("Authorization"), "accept-encoding") {
					t.Error("Accept-Encoding is signed, and Google's store rewrites it")
				}
				if r.URL.Path == "/b" {
					fmt.Fprint(w, "<ListBucketResult><Contents><Key>a.csv</Key><Size>6</Size></Contents></ListBucketResult>")
					return
				}
				store.serve(w, r.Header.Get("Accept-Encoding") == "gzip")
			}))
			if store.refusal != "" {
				h.MustRefuse(fault.Invalid, store.refusal)
			} else if got := h.MustFetch().Lines; !slices.Equal(got, []string{stored}) {
				t.Errorf("got %q", got)
			}
		})
	}
}

// TestAmazonsReplies covers what the real store of the other tests never says.
func TestAmazonsReplies(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "ambient")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "ambient")
	h := conformance.New(t, New())
	h.Set(option.Values{"bucket": "b", "auth_method": "anonymous"})
	h.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if signature := r.Header.Get("Authorization"); signature != "" {
			t.Errorf("an anonymous request has %q", signature)
		}
		switch r.URL.Path {
		case "/b":
			fmt.Fprint(w, `<ListBucketResult><EncodingType>url</EncodingType><Contents><Key>folder/</Key></Contents>
				<Contents><Key>a+%2B.gz</Key><Size>3</Size></Contents>
				<Contents><Key>old</Key><Size>3</Size><StorageClass>GLACIER</StorageClass></Contents></ListBucketResult>`)
		case "/b/a +.gz":
			w.Header().Set("Content-Encoding", "gzip")
			fmt.Fprint(w, "raw")
		default:
			conformance.Answer(http.StatusForbidden, "<Error><Code>InvalidObjectState</Code></Error>")(w, r, nil)
		}
	}))
	if err := h.Test(t.Context()); err != nil {
		t.Error(err)
	}
	h.MustRefuse(fault.Invalid, "skip_glacier_objects")
	h.Options["skip_glacier_objects"] = "true"
	if got := h.MustFetch().Lines; !slices.Equal(got, []string{"raw"}) || len(h.Flags) != 1 {
		t.Errorf("got %q, flags %q", got, h.Flags)
	}

	for want, answer := range map[string]conformance.Fault{
		"not S3's":          conformance.Answer(http.StatusOK, "<html></html>"),
		"gives no new page": conformance.Answer(http.StatusOK, "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"),
		"in the region eu-west-1": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(http.StatusMovedPermanently)
		},
	} {
		h.Inject(conformance.Between(0, math.MaxInt, answer))
		h.MustRefuse(fault.Invalid, want)
	}
	h.Set(option.Values{"auth_method": "basic", "access_key_id": "id", "secret_access_key": "secret"})
	h.Inject(conformance.Between(0, math.MaxInt, conformance.Answer(http.StatusForbidden, "<Error><Code>AccessDenied</Code></Error>")))
	if err := h.Test(t.Context()); err != nil {
		t.Errorf("a key that may not list buckets failed the test: %v", err)
	}
}
