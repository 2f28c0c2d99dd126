package dashboard

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"remit/internal/fault"
)

const (
	tokenHeader = "X-Remit-Session"
	sessionLife = 30 * 24 * time.Hour
)

// sessions maps the hash of each session to its expiry. A session has two secrets, and a request needs both. One is a
// cookie, which browsers send to every port of a host, so an agent's dev server may see it. The other is stored by the
// page for its origin alone and sent in a header, so no other site can forge a request.
//
// Sessions are kept in memory only. So no file grants access, and the secrets that an old tab sends to the next
// process on this port are useless.
type sessions struct{ ends sync.Map }

func sessionKey(cookie, token string) [sha256.Size]byte {
	return sha256.Sum256([]byte(cookie + " " + token))
}

// cookieName differs by port, so that two dashboards do not sign each other out.
func cookieName(req *http.Request) string {
	return fmt.Sprintf("remit_%.4x", sha256.Sum256([]byte(req.Host)))
}

func presented(req *http.Request) [sha256.Size]byte {
	var cookieSecret string
	if cookie, err := req.Cookie(cookieName(req)); err == nil {
		cookieSecret = cookie.Value
	}
	return sessionKey(cookieSecret, req.Header.Get(tokenHeader))
}

func (s *sessions) valid(req *http.Request) bool {
	end, known := s.ends.Load(presented(req))
	return known && time.Now().Before(end.(time.Time))
}

func (d *Dashboard) signIn(w http.ResponseWriter, req *http.Request) {
	var body struct {
		Ticket string `json:"ticket"`
	}
	if err := decode(req, &body); err != nil {
		refuse(w, err)
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !redeem(req.Host, body.Ticket) {
		refuse(w, fault.New(fault.Unauthorized, "this sign-in link has been used, or has run out").Then("Get a new one with `remit dashboard`."))
		return
	}
	d.arrived = time.Now()
	cookieSecret, token := rand.Text(), rand.Text()
	d.sessions.ends.Store(sessionKey(cookieSecret, token), time.Now().Add(sessionLife))
	// The cookie has no expiry, so the browser drops it on exit and old servers' cookies do not pile up.
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(req), Value: cookieSecret, Path: "/api/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(req.Header.Get("Origin"), "https:"),
	})
	reply(w, http.StatusOK, map[string]string{"token": token})
}

// Attended reports whether a browser has the page open, or has just signed in.
func (d *Dashboard) Attended() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.watchers > 0 || time.Since(d.arrived) < 30*time.Second
}

func (d *Dashboard) signOut(w http.ResponseWriter, req *http.Request) {
	d.sessions.ends.Delete(presented(req))
	reply(w, http.StatusOK, struct{}{})
}

func (d *Dashboard) signedIn(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !d.sessions.valid(req) {
			refuse(w, fault.New(fault.Unauthorized, "this browser is not signed in").Then("A person gets a sign-in link with `remit dashboard`."))
			return
		}
		next.ServeHTTP(w, req)
	})
}
