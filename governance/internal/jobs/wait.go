package jobs

import (
	"context"
	"time"
)

type waitDeadlineKey struct{}

// WithPatience sets how long the caller will wait for a result. After that, it is
// given a job's id to poll.
func WithPatience(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, waitDeadlineKey{}, time.Now().Add(patience))
}

// Patience returns how much longer the caller will wait.
func Patience(ctx context.Context) time.Duration {
	if until, ok := ctx.Value(waitDeadlineKey{}).(time.Time); ok {
		return time.Until(until)
	}
	return 1<<63 - 1
}

// Await polls look until it reports done, and returns its last value. It gives up
// after wait, or sooner if the caller's [Patience] is shorter.
func Await[T any](ctx context.Context, wait time.Duration, look func() (T, bool, error)) (T, error) {
	limit := time.NewTimer(min(wait, Patience(ctx)))
	defer limit.Stop()
	for {
		seen, done, err := look()
		if done || err != nil {
			return seen, err
		}
		select {
		case <-limit.C:
			return seen, nil
		case <-ctx.Done():
			return seen, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
