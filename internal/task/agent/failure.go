package agent

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

// Cause is why an agent could not finish. Each cause is recovered from differently.
type Cause string

// The causes that an agent's own output can show.
const (
	Login Cause = "login"
	Quota Cause = "quota"
	Crash Cause = "crash"
)

// Failure is a turn that the agent could not finish.
type Failure struct {
	Cause  Cause
	Detail string
	// ExitCode and Ended are set only for a configured command. Ended means that it ran to completion and exited with
	// an error, in which case it may still have done the work.
	ExitCode int
	Ended    bool
}

func (f *Failure) Error() string { return f.Detail }

// These patterns need wording that points to a model's API, because a bare 401 may be a line number.
var (
	loginPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(status|code|http|error)\W{0,4}401\b|\bunauthori[sz]ed\b|\bunauthenticated\b|` +
			`authentication.(failed|required|error)|not (logged|signed) in|\bplease (run /)?(log|sign).?in|` +
			`invalid.(x-)?api.key|api.key.(is.)?(missing|invalid|not.valid|expired)|no authentication information`)
	})
	quotaPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(status|code|http|error)\W{0,4}429\b|too many requests|rate.?limit|\bquota\b|` +
			`resource.exhausted|(usage|spend).?limit|hit your limit|credit balance`)
	})
)

// failure builds a Failure. It takes the cause from the HTTP status or, failing that, from the message.
func failure(status int, format string, args ...any) *Failure {
	f := &Failure{Cause: Crash, Detail: strings.TrimSpace(fmt.Sprintf(format, args...))}
	switch {
	case status == http.StatusUnauthorized:
		f.Cause = Login
	case status == http.StatusTooManyRequests:
		f.Cause = Quota
	case quotaPattern().MatchString(f.Detail):
		f.Cause = Quota
	case loginPattern().MatchString(f.Detail):
		f.Cause = Login
	}
	return f
}
