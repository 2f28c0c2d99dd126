// Package fault defines the refusal that tools, hooks and commands all
// return: a code that programs match on, the cause, and the next step.
package fault

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"remit/internal/text/plainjson"
)

// Code names a kind of refusal. The values are part of remit's interface.
type Code string

// The codes that a refusal can carry.
const (
	IntentRequired   Code = "INTENT_REQUIRED"
	ScopeViolation   Code = "SCOPE_VIOLATION"
	ProtectedPath    Code = "PROTECTED_PATH"
	OutsideWorkspace Code = "OUTSIDE_WORKSPACE"
	StaleFile        Code = "STALE_FILE"
	ApprovalRequired Code = "APPROVAL_REQUIRED"
	Rejected         Code = "REJECTED"
	PhaseViolation   Code = "PHASE_VIOLATION"
	BudgetExceeded   Code = "BUDGET_EXCEEDED"
	Config           Code = "CONFIG_ERROR"
	TooLarge         Code = "TOO_LARGE"
	Validation       Code = "VALIDATION_ERROR"
	NotFound         Code = "NOT_FOUND"
	AlreadyExists    Code = "ALREADY_EXISTS"
	Unauthorized     Code = "UNAUTHORIZED"
	Forbidden        Code = "FORBIDDEN"
	NoWorkspace      Code = "NO_WORKSPACE"
	TaskRunning      Code = "TASK_RUNNING"
	Harness          Code = "HARNESS_ERROR"
	Timeout          Code = "TIMEOUT"
	Internal         Code = "INTERNAL_ERROR"
)

// Error is a refusal. Its methods return copies, so a value can be shared.
type Error struct {
	Code    Code
	Message string
	Next    string         // what the caller can do now
	Details map[string]any // further JSON members of the error object
	cause   error
}

// New returns a refusal. The format may wrap a cause with %w.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

// InFile returns the CONFIG_ERROR for a file that a person must fix. A line
// of 0 means the file as a whole.
func InFile(file string, line int, format string, args ...any) *Error {
	cause := fmt.Sprintf(format, args...)
	err := New(Config, "%s: %s", file, cause)
	if line > 0 {
		err = New(Config, "%s:%d: %s", file, line, cause).With("line", line)
	}
	return err.With("file", file).Then("A person must fix %s; it counts from the next call on.", file)
}

// Then sets the next step.
func (e *Error) Then(format string, args ...any) *Error {
	c := *e
	c.Next = fmt.Sprintf(format, args...)
	return &c
}

// With adds a detail.
func (e *Error) With(key string, value any) *Error {
	c := *e
	c.Details = map[string]any{}
	maps.Copy(c.Details, e.Details)
	c.Details[key] = value
	return &c
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// MarshalJSON gives the error object of the interface: code, message and next
// first, then the details.
func (e *Error) MarshalJSON() ([]byte, error) {
	head, err := plainjson.Marshal(fields{e.Code, e.Message, e.Next})
	if err != nil || len(e.Details) == 0 {
		return head, err
	}
	details, err := plainjson.Marshal(e.Details)
	if err != nil {
		return nil, err
	}
	return bytes.Join([][]byte{head[:len(head)-1], details[1:]}, []byte(",")), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Error) UnmarshalJSON(data []byte) error {
	var f fields
	var details map[string]any
	if err := errors.Join(json.Unmarshal(data, &f), json.Unmarshal(data, &details)); err != nil {
		return err
	}
	for _, key := range []string{"code", "message", "next"} {
		delete(details, key)
	}
	*e = Error{Code: f.Code, Message: f.Message, Next: f.Next, Details: details}
	return nil
}

type fields struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Next    string `json:"next"`
}

// From returns the refusal inside err, or describes err as one.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return New(Timeout, "%w", err).Then("Try again, with less to do or a longer time limit.")
	}
	return New(Internal, "%w", err).Then("Fix the cause and try again; `remit doctor` checks the set-up.")
}

// Is reports whether err is a refusal with the given code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}
