package fault

import (
	"log/slog"
	"runtime/debug"
)

// RecoverPanic is deferred to turn a panic into an error, so that one bad call
// does not end a server that others are using.
func RecoverPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = FromPanic(cause)
	}
}

// FromPanic logs what recover returned, and describes it as an error.
func FromPanic(cause any) *Error {
	slog.Error("a call panicked", "cause", cause, "stack", string(debug.Stack()))
	return New(Internal, "remit failed: %v", cause).Then("This is a bug in remit; its log has the details.")
}
