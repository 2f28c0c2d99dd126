package chat

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/time/rate"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/workspace/state"
)

// DefaultTrigger is the word that a message in a group must start with.
const DefaultTrigger = "@remit"

const (
	watchInterval  = 2 * time.Second
	rescanInterval = time.Minute
)

// Bridge connects one account of a service to some repositories.
type Bridge struct {
	Service Service
	Hub     *governance.Hub
	People  People
	Trigger string

	interval  time.Duration // between looks at the repositories, if not watchInterval
	rooms     map[string]*room
	senders   map[string]*sender
	strangers rate.Sometimes
	troubles  map[string]string // the last error logged, by repository
}

// Run serves the chats until ctx ends, or the service does.
func (b *Bridge) Run(ctx context.Context) error {
	if err := governance.PersonOnly("run the chat bridge"); err != nil {
		return err
	}
	lock, err := b.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := b.load(); err != nil {
		return err
	}

	online, messages, ended := make(chan struct{}), make(chan Message), make(chan error)
	go func() {
		ended <- b.Service.Listen(ctx, func() { online <- struct{}{} }, func(m Message) { messages <- m })
	}()
	// A decision must not be left half made when the bridge is stopped.
	steady := context.WithoutCancel(ctx)
	var watch <-chan time.Time // nil until the service is online
	rescan := time.Tick(rescanInterval)
	for {
		select {
		case err := <-ended:
			return err
		case <-online:
			slog.Info("listening", "service", b.Service.Name(), "people", len(b.People), "repositories", len(b.Hub.Repos()))
			watch = time.Tick(cmp.Or(b.interval, watchInterval))
			for _, r := range b.rooms {
				r.retry = time.Time{}
			}
		case m := <-messages:
			b.hear(steady, m)
		case <-watch:
			b.watch(ctx)
		case <-rescan:
			_, err := b.Hub.Rescan()
			b.complain("", err)
		}
	}
}

// lock keeps an account to one bridge. Two would each get some of its messages.
func (b *Bridge) lock() (*flock.Flock, error) {
	if governance.PrivateDir() == "" {
		return nil, fault.New(fault.Config, "this user has no home folder, where the bridge keeps its link").Then("Set HOME.")
	}
	if err := os.MkdirAll(b.Service.Dir(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(b.Service.Dir(), "lock"))
	held, err := lock.TryLock()
	if err == nil && !held {
		err = fault.New(fault.AlreadyExists, "another bridge is running for this %s account", b.Service.Name()).
			Then("Stop it first. One bridge serves several repositories: give --root for each, or a folder of them.")
	}
	return lock, err
}

// accountDir returns a [Service.Dir]. Governed commands and tasks cannot read it.
func accountDir(account string) string {
	return filepath.Join(governance.PrivateDir(), "chat", account)
}

func (b *Bridge) memories() state.Table[memory] { return state.Of[memory](b.Service.Dir(), "chats") }

// load opens a room for each listed person, and for each group that is remembered.
func (b *Bridge) load() error {
	b.rooms, b.senders, b.troubles = map[string]*room{}, map[string]*sender{}, map[string]string{}
	b.strangers.First, b.strangers.Interval = 10, time.Minute
	stored, err := b.memories().All()
	for id := range b.People {
		b.rooms[id] = b.newRoom(newMemory(id, false))
		b.senders[id] = newSender()
	}
	for _, m := range stored {
		if _, listed := b.People[m.Chat]; listed || m.Group {
			b.rooms[m.Chat] = b.newRoom(m)
		}
	}
	return err
}

// complain logs an error that recurs at every look, once.
func (b *Bridge) complain(root string, err error) {
	if err == nil {
		delete(b.troubles, root)
	} else if b.troubles[root] != err.Error() {
		b.troubles[root] = err.Error()
		slog.Warn("cannot read a repository", "root", root, "error", err)
	}
}
