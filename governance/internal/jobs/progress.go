package jobs

import (
	"context"
	"strings"
	"sync"

	"remit/internal/text/mask"
)

// newestBytes is how much of a check's output a job shows.
const newestBytes = 2000

// progress is the check that a long call is running.
type progress struct {
	mu     sync.Mutex
	check  string
	newest func(limit int) string
}

type progressKey struct{}

// ShowCheck makes the job of a long call show a check until the returned function is
// called. newest returns the end of its output so far, and may be called at any time.
func ShowCheck(ctx context.Context, check string, newest func(limit int) string) (done func()) {
	p, ok := ctx.Value(progressKey{}).(*progress)
	if !ok {
		return func() {}
	}
	p.set(check, newest)
	return func() { p.set("", nil) }
}

// Unseen returns a context whose checks the job does not show.
func Unseen(ctx context.Context) context.Context { return context.WithValue(ctx, progressKey{}, nil) }

func (p *progress) set(check string, newest func(int) string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.check, p.newest = check, newest
}

func (p *progress) state() ProcessState {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.newest == nil {
		return ProcessState{}
	}
	// More is masked than is shown, so that the cut cannot leave part of a secret.
	output := mask.Secrets(p.newest(4 * newestBytes))
	return ProcessState{Check: p.check, Output: strings.ToValidUTF8(output[max(0, len(output)-newestBytes):], "")}
}
