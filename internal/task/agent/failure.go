package agent

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

// Cause is why an agent stopped short. Each has its own remedy.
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
	// These are a configured command's. One that ran to its end and said that it
	// failed may have done the work all the same.
	ExitCode int
	Ended    bool
}

func (f *Failure) Error() string { return f.Detail }

// The words must speak of a model's API: a bare 401 may be a line number.
var (
	loginWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(status|code|http|error)\W{0,4}401\b|\bunauthori[sz]ed\b|\bunauthenticated\b|` +
			`authentication.(failed|required|error)|not (logged|signed) in|\bplease (run /)?(log|sign).?in|` +
			`invalid.(x-)?api.key|api.key.(is.)?(missing|invalid|not.valid|expired)|no authentication information`)
	})
	quotaWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(status|code|http|error)\W{0,4}429\b|too many requests|rate.?limit|\bquota\b|` +
			`resource.exhausted|(usage|spend).?limit|hit your limit|credit balance`)
	})
)

// failure reads the cause from an HTTP status, or from the words if it is 0.
func failure(status int, format string, args ...any) *Failure {
	f := &Failure{Cause: Crash, Detail: strings.TrimSpace(fmt.Sprintf(format, args...))}
	switch {
	case status == http.StatusUnauthorized:
		f.Cause = Login
	case status == http.StatusTooManyRequests:
		f.Cause = Quota
	case quotaWords().MatchString(f.Detail):
		f.Cause = Quota
	case loginWords().MatchString(f.Detail):
		f.Cause = Login
	}
	return f
}
