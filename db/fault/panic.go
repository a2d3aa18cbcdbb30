package fault

import (
	"fmt"
	"log/slog"
	"runtime/debug"
)

// FromPanic logs the stack of a panic that is being recovered, with any
// attributes, and returns the error to show for it.
func FromPanic(cause any, attributes ...any) error {
	slog.Error("recovered from a panic", append(attributes, "cause", cause, "stack", string(debug.Stack()))...)
	return fmt.Errorf("Sluice hit a fault of its own (%v); the server's log has the details", cause)
}
