// Package dashboard is the page on which a person oversees agents: it shows what
// waits for them, and what is going on, in one repository or many.
//
// The page in web/ is plain ES modules, embedded as they are. It gets an overview
// as a stream (live.go), and asks for the rest view by view, and again when a file
// changes (stamp.go). Every action (act.go) calls the function that the command line
// calls, unless its subject has changed since the page showed it.
//
// Agents run as the same user and can reach the port, so the port proves nothing.
// A browser signs in with a ticket (ticket.go), and then holds a session (session.go).
package dashboard

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"sync"
	"time"

	"remit/governance"
	"remit/internal/fault"
)

//go:embed web
var web embed.FS

// policy is the Content-Security-Policy. It lets the page load only its own files, and makes the browser refuse to
// turn any string into markup or script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Dashboard serves the page for a hub's repositories. Whoever mounts it checks
// that the Host header names this machine.
type Dashboard struct {
	hub      *governance.Hub
	url      string
	mux      *http.ServeMux
	sessions sessions

	mu       sync.Mutex
	arrived  time.Time // when a browser signed in; zero once it has opened the live stream
	watchers int
	unwatch  func() // stops advertising that a browser has the page open
}

// New returns the dashboard that will be served at a URL.
func New(hub *governance.Hub, url string) *Dashboard {
	d := &Dashboard{hub: hub, url: url, mux: http.NewServeMux()}
	d.mux.HandleFunc("GET /", serveFile)
	d.mux.HandleFunc("POST /api/session", d.signIn)
	for route, handler := range map[string]http.HandlerFunc{
		"GET /api/live":      d.live,
		"GET /api/ledger":    inRepo(hub, ledgerPage),
		"GET /api/intent":    inRepo(hub, intentDetail),
		"GET /api/task":      inRepo(hub, taskLog),
		"GET /api/task-diff": inRepo(hub, taskDiff),
		"GET /api/record":    inRepo(hub, recordDiff),
		"GET /api/review":    inRepo(hub, intentReview),
		"GET /api/violation": inRepo(hub, violationDiff),
		"GET /api/scope":     inRepo(hub, scopePreview),
		"GET /api/stamp":     inRepo(hub, treeStamp),
		"GET /api/files":     inRepo(hub, fileList),
		"GET /api/graph":     inRepo(hub, architecture),
		"GET /api/file":      inRepo(hub, fileBlame),
		"POST /api/act":      inRepo(hub, act),
		"POST /api/invite":   invite,
		"POST /api/signout":  d.signOut,
	} {
		d.mux.Handle(route, d.signedIn(handler))
	}
	return d
}

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store", "Referrer-Policy": "same-origin",
		"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	// Another port of this machine is another origin: an agent's dev server, say.
	given := req.Header.Get("Origin")
	if origin, err := url.Parse(given); (given != "" || req.Method == http.MethodPost) && (err != nil || origin.Host != req.Host) {
		refuse(w, fault.New(fault.Forbidden, "only the dashboard's own page may call it").Then("Open it with `remit dashboard`."))
		return
	}
	d.mux.ServeHTTP(w, req)
}

func serveFile(w http.ResponseWriter, req *http.Request) {
	name := path.Join("web", req.URL.Path)
	if name == "web" {
		name = "web/index.html"
	}
	data, err := fs.ReadFile(web, name)
	if err != nil {
		refuse(w, fault.New(fault.NotFound, "there is nothing at %.100q", req.URL.Path).Then("The dashboard is at /."))
		return
	}
	// Package mime is avoided, because on Windows it takes types from the registry.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(data) // the browser may have gone
}

// inRepo serves what a function returns for the workspace that the query names.
func inRepo[T any](hub *governance.Hub, answer func(*http.Request, *governance.Repo) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		r, err := hub.Find(req.URL.Query().Get("workspace"))
		if err != nil {
			if fault.Is(err, fault.NotFound) {
				err = fault.New(fault.NotFound, "there is no repository %.100q here", req.URL.Query().Get("workspace")).Then("It may have been moved or renamed.")
			}
			refuse(w, err)
			return
		}
		if value, err := answer(req, r); err != nil {
			refuse(w, err)
		} else {
			reply(w, http.StatusOK, value)
		}
	}
}

func decode(req *http.Request, into any) error {
	const most = 256 << 10
	if err := json.NewDecoder(http.MaxBytesReader(nil, req.Body, most)).Decode(into); err != nil {
		return fault.New(fault.Validation, "the request cannot be read: %w", err).Then("Send a JSON object of at most %d KiB.", most>>10)
	}
	return nil
}

func reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the browser may have gone
}

func refuse(w http.ResponseWriter, err error) {
	refusal, status := fault.From(err), http.StatusBadRequest
	switch refusal.Code {
	case fault.Unauthorized:
		status = http.StatusUnauthorized
	case fault.Forbidden:
		status = http.StatusForbidden
	case fault.NotFound:
		status = http.StatusNotFound
	case fault.Internal:
		status = http.StatusInternalServerError
	}
	reply(w, status, map[string]*fault.Error{"error": refusal})
}
