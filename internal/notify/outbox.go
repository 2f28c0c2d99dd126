package notify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"remit/internal/command/detach"
	"remit/internal/workspace/state"
)

const (
	firstPause   = time.Second
	longestPause = 5 * time.Minute
	tryFor       = time.Hour      // how long one sender retries; the next one then takes over
	keepFor      = 24 * time.Hour // after this, a message is too old to send
)

// Sender holds the arguments with which this program drains an outbox; the
// workspace's root follows them. A program that has no such command, such as a
// test, leaves it empty and starts no sender.
var Sender []string

// Outbox is a workspace's messages that have not been delivered yet.
type Outbox struct{ Root, StateDir string }

// Delivery is one message for one service.
type Delivery struct {
	ID      string  `json:"id"`
	Service Service `json:"service"`
	Message Message `json:"message"`
	Failure string  `json:"failure,omitempty"` // the error of the last try
	GivenUp bool    `json:"given_up,omitempty"`
}

func (o Outbox) deliveries() state.Table[Delivery] { return state.Of[Delivery](o.StateDir, "outbox") }

// Deliveries returns the pending deliveries, and those given up in the last day.
func (o Outbox) Deliveries() ([]Delivery, error) { return o.deliveries().All() }

// Post stores a message for each target and starts a sender, without waiting for it.
func (o Outbox) Post(targets []Target, m Message) error {
	for _, t := range targets {
		delivery := Delivery{ID: state.NewID("msg"), Service: t.Service, Message: m}
		if err := o.deliveries().Put(delivery.ID, delivery); err != nil {
			return err
		}
	}
	if len(Sender) == 0 {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// The sender inherits none of this process's streams, because an MCP client waits for those to close.
	return detach.Start(exec.Command(self, append(slices.Clone(Sender), o.Root)...))
}

// Drain sends the deliveries that no other process has taken. It sends them concurrently, so that one receiver's
// outage delays no other, and drops those that are no longer wanted.
func (o Outbox) Drain(ctx context.Context, targets []Target, wanted func(Message) bool) error {
	deliveries, err := o.Deliveries()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, tryFor)
	defer cancel()
	failures := make([]error, len(deliveries))
	var senders sync.WaitGroup
	for i, delivery := range deliveries {
		if time.Since(delivery.Message.Time) > keepFor {
			failures[i] = o.deliveries().Delete(delivery.ID)
			continue
		}
		for _, t := range targets {
			if t.Service == delivery.Service && !delivery.GivenUp {
				senders.Go(func() { failures[i] = o.deliver(ctx, t, delivery.ID, wanted) })
			}
		}
	}
	senders.Wait()
	return errors.Join(failures...)
}

func (o Outbox) deliver(ctx context.Context, t Target, id string, wanted func(Message) bool) error {
	lock := flock.New(filepath.Join(o.StateDir, "outbox", filepath.Base(id)+".lock"))
	if taken, err := lock.TryLock(); !taken {
		return err
	}
	defer os.Remove(lock.Path())
	defer lock.Close()
	// Another sender may have finished with it since it was listed.
	delivery, found, err := o.deliveries().Get(id)
	if !found || delivery.GivenUp {
		return err
	}
	for pause := firstPause; wanted(delivery.Message); pause = min(2*pause, longestPause) {
		failure := t.Send(ctx, id, delivery.Message)
		if failure == nil {
			break
		}
		temporary, again := errors.AsType[retryable](failure)
		delivery.Failure, delivery.GivenUp = failure.Error(), !again
		if err := o.deliveries().Put(id, delivery); err != nil {
			return err
		}
		if again {
			select {
			case <-time.After(max(pause, temporary.after)):
				continue
			case <-ctx.Done():
			}
		}
		return fmt.Errorf("%s: %w", t.Service, failure)
	}
	return o.deliveries().Delete(id)
}
