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
	tryFor       = time.Hour      // by one sender; the next one takes over
	keepFor      = 24 * time.Hour // after which the news is stale
)

// Sender holds the arguments with which this program drains an outbox; the
// workspace's root follows them. A program that has no such command, such as a
// test, leaves it empty and starts no sender.
var Sender []string

// Outbox is a workspace's messages that have not been delivered yet.
type Outbox struct{ Root, StateDir string }

// Letter is one message for one service.
type Letter struct {
	ID      string  `json:"id"`
	Service Service `json:"service"`
	Message Message `json:"message"`
	Failure string  `json:"failure,omitempty"` // of the last try
	GivenUp bool    `json:"given_up,omitempty"`
}

func (o Outbox) letters() state.Table[Letter] { return state.Of[Letter](o.StateDir, "outbox") }

// Letters returns what waits, and what has been given up in the last day.
func (o Outbox) Letters() ([]Letter, error) { return o.letters().All() }

// Post stores a message for each target and starts a sender, without waiting for it.
func (o Outbox) Post(targets []Target, m Message) error {
	for _, t := range targets {
		letter := Letter{ID: state.NewID("msg"), Service: t.Service, Message: m}
		if err := o.letters().Put(letter.ID, letter); err != nil {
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
	// It shares no stream with this process: a client waits for those to close.
	return detach.Start(exec.Command(self, append(slices.Clone(Sender), o.Root)...))
}

// Drain delivers the letters that no other process has taken, side by side, so
// that one receiver's outage delays no other. It drops those no longer wanted.
func (o Outbox) Drain(ctx context.Context, targets []Target, wanted func(Message) bool) error {
	letters, err := o.Letters()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, tryFor)
	defer cancel()
	failures := make([]error, len(letters))
	var senders sync.WaitGroup
	for i, letter := range letters {
		if time.Since(letter.Message.Time) > keepFor {
			failures[i] = o.letters().Delete(letter.ID)
			continue
		}
		for _, t := range targets {
			if t.Service == letter.Service && !letter.GivenUp {
				senders.Go(func() { failures[i] = o.deliver(ctx, t, letter.ID, wanted) })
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
	letter, found, err := o.letters().Get(id)
	if !found || letter.GivenUp {
		return err
	}
	for pause := firstPause; wanted(letter.Message); pause = min(2*pause, longestPause) {
		failure := t.Send(ctx, id, letter.Message)
		if failure == nil {
			break
		}
		passing, again := errors.AsType[setback](failure)
		letter.Failure, letter.GivenUp = failure.Error(), !again
		if err := o.letters().Put(id, letter); err != nil {
			return err
		}
		if again {
			select {
			case <-time.After(max(pause, passing.after)):
				continue
			case <-ctx.Done():
			}
		}
		return fmt.Errorf("%s: %w", t.Service, failure)
	}
	return o.letters().Delete(id)
}
