package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	patience = 45 * time.Second
	interval = 25 * time.Millisecond
	// mostMisses bounds the clicks at something that moves as the page updates.
	mostMisses = 5
)

//go:embed page.js
var pageScript string

// Open goes to a path of the server.
func (tab *Tab) Open(path string) {
	tab.t.Helper()
	run(tab, chromedp.Navigate(tab.base+path))
}

func (tab *Tab) Reload() {
	tab.t.Helper()
	run(tab, chromedp.Reload())
}

// Click presses the link, button, checkbox or radio button with exactly these words.
func (tab *Tab) Click(words string) {
	tab.t.Helper()
	tab.ClickIn("", words)
}

// ClickIn is Click within the table row, list item or card that holds some text.
func (tab *Tab) ClickIn(row, words string) {
	tab.t.Helper()
	for range mostMisses {
		point := ask[struct{ X, Y float64 }](tab, nil, "point", words, row)
		run(tab, chromedp.MouseClickXY(point.X, point.Y))
		if ask[bool](tab, nil, "landed") {
			return
		}
	}
	tab.t.Fatalf("%q kept moving from under the pointer", words)
}

// Fill replaces the text of the field with a label.
func (tab *Tab) Fill(label, text string) {
	tab.t.Helper()
	ask[bool](tab, nil, "select", label)
	call(tab, input.InsertText, input.InsertTextParams{Text: text})
}

// Choose picks from the drop-down list with a label.
func (tab *Tab) Choose(label, choice string) {
	tab.t.Helper()
	ask[bool](tab, nil, "choose", label, choice)
}

// Attach gives files to the page's file picker, and waits for their upload to end.
func (tab *Tab) Attach(paths ...string) {
	tab.t.Helper()
	tab.Path() // waits for the page's scripts
	run(tab, chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), paths))
	ask[bool](tab, nil, "uploaded")
}

// Press types keys wherever the focus is. Package chromedp/kb names the special ones.
func (tab *Tab) Press(keys string, modifiers ...chromedp.Modifier) {
	tab.t.Helper()
	tab.Path() // waits for the page's scripts
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		// chromedp sends the character as an event of its own, which a page cannot prevent.
		if len(modifiers) == 0 {
			down.Text = events[1].Text
		}
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			chromedp.KeyModifiers(modifiers...)(event)
			call(tab, input.DispatchKeyEvent, *event)
		}
	}
}

// WaitText waits until the page shows some text. Any run of white space reads as one space.
func (tab *Tab) WaitText(text string) {
	tab.t.Helper()
	ask(tab, func(shown string) bool { return strings.Contains(shown, text) }, "text", "body")
}

// WaitGone waits until the page does not show some text.
func (tab *Tab) WaitGone(text string) {
	tab.t.Helper()
	ask(tab, func(shown string) bool { return !strings.Contains(shown, text) }, "text", "body")
}

// WaitPath waits until a regular expression matches the whole path, with or
// without its query, and returns both.
func (tab *Tab) WaitPath(pattern string) string {
	tab.t.Helper()
	return ask(tab, regexp.MustCompile(`^(`+pattern+`)(\?.*)?$`).MatchString, "path")
}

// WaitFocus waits until the focus is on what has these words or this label.
func (tab *Tab) WaitFocus(words string) {
	tab.t.Helper()
	ask(tab, func(focused string) bool { return focused == words }, "focused")
}

// Path returns the path and the query.
func (tab *Tab) Path() string {
	tab.t.Helper()
	return ask[string](tab, nil, "path")
}

// Text returns what the elements that match a CSS selector show.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	return ask[string](tab, nil, "text", selector)
}

// Value returns what a field holds; for a checkbox or radio button, "true" or "false".
func (tab *Tab) Value(label string) string {
	tab.t.Helper()
	return ask[string](tab, nil, "value", label)
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return run(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func (tab *Tab) SetWidth(pixels int64) {
	tab.t.Helper()
	run(tab, chromedp.EmulateViewport(pixels, 860))
}

// SetColorScheme sets the system's preference: "light" or "dark".
func (tab *Tab) SetColorScheme(scheme string) {
	tab.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
}

// Screenshot saves the whole page as a PNG file.
func (tab *Tab) Screenshot(path string) {
	tab.t.Helper()
	tab.Path() // waits for the page
	tab.must(os.MkdirAll(filepath.Dir(path), 0o750))
	tab.must(os.WriteFile(path, run(tab, chromedp.FullScreenshot(100)), 0o600))
}

// ask calls a function of page.js until it gives an answer that is accepted.
func ask[T any](tab *Tab, accept func(T) bool, function string, args ...string) T {
	tab.t.Helper()
	encoded, _ := json.Marshal(append([]string{}, args...)) // strings always encode
	question := chromedp.Evaluate[T](fmt.Sprintf("%s.%s(...%s)", pageScript, function, encoded))
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	var last string
	for tick := time.Tick(interval); ; <-tick {
		answer, err := chromedp.Run(ctx, question)
		switch {
		case err == nil && (accept == nil || accept(answer)):
			return answer
		case ctx.Err() != nil:
			tab.t.Fatalf("gave up on %s%q: %s\nThe page is %s", function, args, last,
				Eval[string](tab, `location.href + "\n" + document.body.innerText`))
		case err != nil:
			last = err.Error()
		default:
			last = fmt.Sprintf("got %.200v", answer)
		}
	}
}

func run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	tab.must(err)
	return value
}

func call[P, R any](tab *Tab, command cdp.Command[P, R], params P) {
	tab.t.Helper()
	_, err := chromedp.Call(tab.ctx, command, params)
	tab.must(err)
}

func (tab *Tab) must(err error) {
	tab.t.Helper()
	if err != nil {
		tab.t.Fatal(err)
	}
}
