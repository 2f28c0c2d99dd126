package dashboard

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/config"
)

// TicketLife is how long a sign-in link stays valid.
const TicketLife = 10 * time.Minute

// Ticket signs one browser in, once, at one address.
//
// It is a file in the user's private folder, which governed commands can neither read nor write. So any of the
// person's own processes can create one for any of their dashboards. Using a ticket deletes its file.
type Ticket struct {
	// Link is the secret. Show it only to the person, never in a log or on a command line.
	Link string
	// File is a page that redirects to Link. Its name reveals nothing, so it can be passed to a browser as an
	// argument, which other programs can see.
	File string
}

// Invite makes a ticket for the dashboard at a URL. The item, if any, is the
// request that the page shows first.
func Invite(base, item string) (Ticket, error) {
	if err := governance.PersonOnly("sign in to the dashboard"); err != nil {
		return Ticket{}, err
	}
	address, err := config.WebURL(base)
	if err != nil {
		return Ticket{}, fault.New(fault.Validation, "the dashboard's address %w", err).Then("Give one such as http://%s.", governance.DashboardAddress)
	} else if governance.PrivateDir() == "" {
		return Ticket{}, fault.New(fault.Config, "this user has no home folder in which to keep a sign-in link").Then("Set HOME.")
	}
	secret := rand.Text()
	t := Ticket{
		Link: fmt.Sprintf("%s://%s/#/inbox?ticket=%s", address.Scheme, address.Host, secret),
		File: ticketFile(address.Host, secret),
	}
	if item != "" {
		t.Link += "&item=" + item
	}
	if err := os.MkdirAll(filepath.Dir(t.File), 0o700); err != nil {
		return Ticket{}, err
	}
	others, _ := filepath.Glob(filepath.Join(filepath.Dir(t.File), "*.html"))
	for _, file := range others {
		if !fresh(file) {
			os.Remove(file)
		}
	}
	const page = `<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url=%s"><title>remit</title><a href="%[1]s">Open remit</a>`
	return t, os.WriteFile(t.File, fmt.Appendf(nil, page, html.EscapeString(t.Link)), 0o600)
}

// Waiting reports whether the ticket can still be used.
func (t Ticket) Waiting() bool { return fresh(t.File) }

// Void invalidates a ticket that has not been used.
func (t Ticket) Void() { os.Remove(t.File) }

func ticketFile(host, secret string) string {
	return filepath.Join(governance.PrivateDir(), "tickets", fmt.Sprintf("%.16x.html", sha256.Sum256([]byte(host+" "+secret))))
}

func fresh(file string) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) < TicketLife
}

// redeem consumes a ticket. If several requests try at once, exactly one succeeds.
func redeem(host, secret string) bool {
	file := ticketFile(host, secret)
	return governance.PrivateDir() != "" && fresh(file) && os.Remove(file) == nil
}

// invite gives a signed-in browser a sign-in link for another browser.
func invite(w http.ResponseWriter, req *http.Request) {
	if t, err := Invite(req.Header.Get("Origin"), ""); err != nil {
		refuse(w, err)
	} else {
		reply(w, http.StatusOK, map[string]string{"link": t.Link})
	}
}
