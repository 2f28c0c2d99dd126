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

// TicketLife is how long a sign-in link waits to be used.
const TicketLife = 10 * time.Minute

// Ticket signs one browser in, once, at one address.
//
// It is a file in the user's private folder, which governed commands can neither
// read nor write. So any of the person's own processes can make one for any of
// their dashboards, and using it is removing it.
type Ticket struct {
	// Link is the secret. It is for the person's eyes, never for a log or a command line.
	Link string
	// File is a page that leads to Link. Its name gives nothing away, so it can
	// be handed to a browser as an argument, which other programs can see.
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

// Void ends a ticket, if it has not been used.
func (t Ticket) Void() { os.Remove(t.File) }

func ticketFile(host, secret string) string {
	return filepath.Join(governance.PrivateDir(), "tickets", fmt.Sprintf("%.16x.html", sha256.Sum256([]byte(host+" "+secret))))
}

func fresh(file string) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) < TicketLife
}

// redeem uses a ticket up. Of several who try at once, one succeeds.
func redeem(host, secret string) bool {
	file := ticketFile(host, secret)
	return governance.PrivateDir() != "" && fresh(file) && os.Remove(file) == nil
}

// invite gives a browser that is signed in a link for another.
func invite(w http.ResponseWriter, req *http.Request) {
	if t, err := Invite(req.Header.Get("Origin"), ""); err != nil {
		refuse(w, err)
	} else {
		reply(w, http.StatusOK, map[string]string{"link": t.Link})
	}
}
