package server

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"remit/governance"
	"remit/internal/dashboard"
)

// browserStartTimeout is how long a browser that has been started gets to show the page.
const browserStartTimeout = 30 * time.Second

// page is the dashboard on which a person answers a request that the client
// cannot show. Over stdio it listens only once there is such a request.
type page struct {
	Options

	mu        sync.Mutex
	url       string
	dashboard *dashboard.Dashboard
	ticket    dashboard.Ticket // the last that was opened
	opened    time.Time
	cleanups  []func()
}

func newPage(o Options) *page { return &page{Options: o} }

// show opens a request in the person's browser, unless a dashboard is open
// already. It returns a sentence that tells the agent so, or "" if it could not.
func (p *page) show(r *governance.Repo, q governance.Request) string {
	const shown = "It is on remit's page in the person's browser."
	if p.Pin.Task != "" || governance.PersonOnly("") != nil {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.Dashboard().Watched || p.browserPresent() {
		return shown
	}
	if policy, err := r.Policy(); err != nil || !policy.Config.Approvals.OpenBrowser || !dashboard.HasBrowser() {
		return ""
	}
	p.ticket.Void()
	err := p.listen()
	if err == nil {
		p.ticket, err = dashboard.Invite(p.url, q.ID)
	}
	if err != nil {
		slog.Warn("the approval page could not be opened", "error", err)
		return ""
	}
	if !p.ticket.Open() {
		p.ticket.Void()
		return ""
	}
	p.opened = time.Now()
	return shown
}

// browserPresent reports whether a browser shows this page, or was just started to show it.
func (p *page) browserPresent() bool {
	starting := time.Since(p.opened) < browserStartTimeout && p.ticket.Waiting()
	return starting || p.dashboard != nil && p.dashboard.Attended()
}

// listen starts a server for the page alone, unless it has one.
func (p *page) listen() error {
	if p.url != "" {
		return nil
	}
	ctx, stop := context.WithCancel(context.Background())
	p.cleanups = append(p.cleanups, stop)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	p.mount(mux, listener.Addr())
	go func() {
		if err := serve(ctx, listener, Guard{}.checkSite(mux)); err != nil {
			slog.Warn("the approval page has stopped", "error", err)
		}
	}()
	return nil
}

// mount adds the page's routes to the HTTP server at an address. They have their
// own sign-in: the MCP token is neither needed nor accepted there.
func (p *page) mount(mux *http.ServeMux, address net.Addr) {
	p.url = LocalURL(address)
	p.dashboard = dashboard.New(p.Hub, p.url)
	mux.Handle("/", p.dashboard)
	mux.HandleFunc("GET /healthz", health)
	if end, err := p.Hub.Advertise(p.url, false); err != nil {
		slog.Debug("notifications will not link to this dashboard", "error", err)
	} else {
		p.cleanups = append(p.cleanups, end)
	}
}

func (p *page) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ticket.Void()
	for _, end := range p.cleanups {
		end()
	}
}

// Dashboard serves the dashboard, and no MCP, until the context ends.
func Dashboard(ctx context.Context, hub *governance.Hub, listener net.Listener, guard Guard) error {
	mux := http.NewServeMux()
	page := newPage(Options{Hub: hub})
	defer page.close()
	page.recoverAll(ctx)
	page.mount(mux, listener.Addr())
	return serve(ctx, listener, guard.checkSite(mux))
}

// LocalURL returns the URL at which this machine reaches a listener.
func LocalURL(address net.Addr) string {
	host, port, _ := net.SplitHostPort(address.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
