package resources

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
)

const watchEvery = 300 * time.Millisecond

// Watcher tells subscribers when a resource has changed, whichever process or
// person changed it. It costs nothing while there are none.
type Watcher struct {
	Server  *mcp.Server
	Session func(*mcp.ServerSession) *governance.Session

	mu           sync.Mutex
	watches      map[subscription]context.CancelFunc
	lastNotified sync.Map // by URI, the digest that its subscribers were last notified of
}

type subscription struct {
	session *mcp.ServerSession
	uri     string
}

// Subscribe starts watching a resource for one connection.
func (w *Watcher) Subscribe(_ context.Context, req *mcp.SubscribeRequest) error {
	key := subscription{req.Session, req.Params.URI}
	session := w.Session(req.Session)
	if _, err := locate(session, key.uri); err != nil {
		return protocolError(key.uri, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	seen := digest(ctx, session, key.uri)
	w.lastNotified.Delete(key.uri) // it may have changed, and changed back, while nobody watched
	w.replace(key, cancel)
	go func() {
		_ = req.Session.Wait() // however it ends
		w.replace(key, nil)
	}()
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(watchEvery):
			}
			if now := digest(ctx, session, key.uri); now != seen && ctx.Err() == nil {
				seen = now
				w.notify(ctx, key.uri, now)
			}
		}
	}()
	return nil
}

// notify tells all subscribers of a URI about a change. Each subscription's
// goroutine calls it, and only the first call for a digest sends anything.
func (w *Watcher) notify(ctx context.Context, uri string, now [sha256.Size]byte) {
	if last, _ := w.lastNotified.Swap(uri, now); last != now {
		_ = w.Server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: uri}) // a subscriber may have left
	}
}

// Unsubscribe stops watching.
func (w *Watcher) Unsubscribe(_ context.Context, req *mcp.UnsubscribeRequest) error {
	w.replace(subscription{req.Session, req.Params.URI}, nil)
	return nil
}

func (w *Watcher) replace(key subscription, cancel context.CancelFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if stop := w.watches[key]; stop != nil {
		stop()
		delete(w.watches, key)
	}
	if w.watches == nil {
		w.watches = map[subscription]context.CancelFunc{}
	}
	if cancel != nil {
		w.watches[key] = cancel
	}
}

// digest hashes a resource's content, or the error from reading it, so that a
// new or a fixed error counts as a change too.
func digest(ctx context.Context, session *governance.Session, uri string) [sha256.Size]byte {
	var content []byte
	t, err := locate(session, uri)
	if err == nil {
		content, err = t.read(ctx)
	}
	if err != nil {
		content = []byte(err.Error())
	}
	return sha256.Sum256(content)
}
