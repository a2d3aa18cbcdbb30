// Package kit is the console's design system: the layouts and components that
// every page is made of. Its styles and scripts are in web/assets.
//
// Pages arrange components with a few classes: stack, cluster, split, columns
// and narrow for layout; muted, mono and sub for text; and num, optional and
// actions on table cells.
package kit

import (
	"context"
	"time"
)

// The names under which a request carries its CSRF token.
const (
	CSRFField  = "_csrf"
	CSRFHeader = "X-CSRF-Token"
)

// Frame is what every page needs to know about its request.
type Frame struct {
	CSRF string
	// User is the email address of whoever is signed in.
	User string
	// Offers says whether their role allows a request, and what it names is there for them.
	// The kit leaves out the other links, buttons and forms; nil allows all.
	Offers func(method, address string) bool
	// Endpoint is the address by which the browser reached this server.
	Endpoint string
	// Path marks the current item in the sidebar.
	Path         string
	Demo         bool
	Flash        Flash
	AssetVersion string
	Now          time.Time
}

// Flash says what came of the previous request. Its zero Tone is Success.
type Flash struct {
	Tone Tone
	Text string
}

type frameKey struct{}

// WithFrame returns the context to render a page in.
func WithFrame(ctx context.Context, frame Frame) context.Context {
	return context.WithValue(ctx, frameKey{}, frame)
}

// FrameOf returns the frame of the request being rendered.
func FrameOf(ctx context.Context) Frame {
	frame, _ := ctx.Value(frameKey{}).(Frame)
	return frame
}

func asset(ctx context.Context, path string) string {
	return "/assets/" + FrameOf(ctx).AssetVersion + "/" + path
}
