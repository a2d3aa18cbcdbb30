// Package browser drives the console in Chromium, as a person does: by the
// words on the page. Every step waits for what it needs, and a script error or
// a breach of the content security policy fails the test.
package browser

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"sluice/web/webtest"
	"sluice/web/webtest/prereq"
)

// chromium is the one browser of a test binary, started when first needed.
var chromium struct {
	once sync.Once
	ctx  context.Context
	stop context.CancelFunc
	err  error
}

// Main runs a package's tests and then stops the browser. Call it from TestMain.
func Main(m *testing.M) {
	code := m.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
	os.Exit(code)
}

// start relies on chromedp's defaults, which turn off background networking,
// and the sandbox only for root.
func start(program string) {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-domain-reliability", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// The rest save processor time. Pages here live too briefly to repay optimising their scripts,
		// no test goes back in history, and a tab can keep one frame for all its pages.
		chromedp.Flag("js-flags", "--no-opt --no-maglev --single-threaded-gc --min-semi-space-size=32"),
		chromedp.Flag("disable-features", "BackForwardCache,RenderDocument,Translate"),
		chromedp.Flag("in-process-gpu", true),
		// Without animations there are fewer frames to paint, and no screenshot catches one halfway.
		chromedp.Flag("force-prefers-reduced-motion", true),
	})
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	chromium.ctx, chromium.stop = ctx, func() { closeTab(); stop() }
	chromium.err = chromedp.Do(ctx)
}

// Tab is one person's window, with cookies and storage of its own.
type Tab struct {
	t    testing.TB
	ctx  context.Context
	base string

	warnings atomic.Int64
}

// Warnings counts the times that the browser has asked before leaving a page. The answer is always to leave.
func (tab *Tab) Warnings() int64 { return tab.warnings.Load() }

// New opens an empty tab for the server at a URL.
func New(t testing.TB, baseURL string) *Tab {
	t.Helper()
	// The shell is Chromium without its windows, and takes half the processor time.
	program := prereq.Program(t, "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
	chromium.once.Do(func() { start(program) })
	if chromium.err != nil {
		t.Fatal("start Chromium: ", chromium.err)
	}
	ctx, closeTab := chromedp.NewContext(chromium.ctx, chromedp.WithNewBrowserContext())
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if isFault(message) {
				t.Errorf("the browser's console says: %s (%s)", message.Text, message.URL)
			}
		}
	})
	tab := &Tab{t: t, ctx: ctx, base: baseURL}
	warnings := chromedp.Events(ctx, page.JavascriptDialogOpening)
	watching.Go(func() {
		for _, err := range warnings {
			if err != nil {
				return
			}
			tab.warnings.Add(1)
			// If this fails the page stays, and the step that waits for the next one says so.
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	})
	t.Cleanup(func() { closeTab(); watching.Wait() })
	// chromedp has every style sheet and request reported to it, and nothing here listens.
	call(tab, css.Disable, cdp.Empty{})
	call(tab, network.Disable, cdp.Empty{})
	tab.SetWidth(1280)
	return tab
}

// isFault passes over two things that are also logged as errors: a refused
// request, such as a form with a mistake, and one that a newer one replaced.
func isFault(message chromedp.ConsoleMessage) bool {
	if strings.HasPrefix(message.Text, "htmx:sendAbort") || strings.HasPrefix(message.Text, "htmx:afterRequest") {
		return false
	}
	if message.Source == "network" {
		return strings.Contains(message.URL, "/assets/") || strings.Contains(message.Text, "status of 500")
	}
	return message.Type == chromedp.ConsoleError || message.IsException()
}

// Admin opens a tab on the home page, after setting Sluice up if nobody has.
// It signs in without the browser, which saves each test a page.
func Admin(t testing.TB, server *webtest.Server) *Tab {
	t.Helper()
	tab := New(t, server.URL)
	for _, cookie := range server.Admin(t).Cookies() {
		call(tab, network.SetCookie, network.SetCookieParams{URL: server.URL, Name: cookie.Name, Value: cookie.Value})
	}
	tab.Open("/")
	return tab
}
