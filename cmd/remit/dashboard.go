package main

import (
	"context"
	"net"
	"os"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"remit/governance"
	"remit/internal/dashboard"
	"remit/internal/fault"
	"remit/internal/text/term"
	"remit/server"
)

func init() { register(everyday, dashboardCommand) }

func dashboardCommand(a *app) *cobra.Command {
	var guard server.Guard
	var address, at string
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Watch agents, and answer them, in a browser",
		Long: `Serve the dashboard, and open it in a browser.

--root may be repeated, and may name a folder of repositories. A browser signs in with a
link that works once. --at makes such a link for a dashboard that is already being served,
by this command or by "remit serve --http", under the address that the browser will use.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := governance.PersonOnly("open the dashboard"); err != nil {
				return err
			}
			if at != "" {
				_, err := a.offerSignIn(at, noBrowser)
				return err
			}
			hub, err := a.hub()
			if err != nil {
				return err
			} else if len(hub.Repos()) == 0 {
				return fault.New(fault.NoWorkspace, "there is no repository here").Then("Run it in one, or give --root: a repository, or a folder of them.")
			}
			listener, err := listen(cmd, address)
			if err != nil && !cmd.Flags().Changed("http") { // another dashboard has the usual port
				listener, err = listen(cmd, "0")
			}
			if err != nil {
				return err
			}
			defer listener.Close()
			if host, _, _ := net.SplitHostPort(address); host != "" {
				guard.Hosts = append(guard.Hosts, host)
			}
			return a.serveDashboard(cmd.Context(), hub, listener, guard, noBrowser)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&address, "http", governance.DashboardAddress, "listen at `ADDR`; a port alone means loopback")
	flags.StringArrayVar(&guard.Hosts, "allow-host", nil, "also accept `NAME` in the Host header")
	flags.StringVar(&at, "at", "", "serve nothing: sign in to the dashboard at `URL`")
	flags.BoolVar(&noBrowser, "no-browser", false, "open no browser")
	cmd.MarkFlagsMutuallyExclusive("at", "http")
	return cmd
}

func (a *app) serveDashboard(ctx context.Context, hub *governance.Hub, listener net.Listener, guard server.Guard, noBrowser bool) error {
	url := server.LocalURL(listener.Addr())
	a.out.Printf("The dashboard is at %s, until Ctrl-C.", url)
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		a.errs.Printf("%s", a.errs.Paint(term.Yellow, "Other machines can reach it, over plain HTTP: use a private network, or a proxy with TLS."))
	}
	ticket, err := a.offerSignIn(url, noBrowser)
	if err != nil {
		return err
	}
	defer ticket.Void()
	return server.Dashboard(ctx, hub, listener, guard)
}

// offerSignIn creates a sign-in link and says how to open it. It prints the link
// only to a terminal, since any other output may be a log or an agent's shell.
func (a *app) offerSignIn(url string, noBrowser bool) (dashboard.Ticket, error) {
	ticket, err := dashboard.Invite(url, "")
	if err != nil {
		return ticket, err
	}
	target := ticket.File
	if xterm.IsTerminal(int(os.Stdout.Fd())) {
		target = ticket.Link
	}
	intro := "To sign in"
	if !noBrowser && ticket.Open() {
		intro = "If no browser shows it"
	}
	a.out.Printf("%s, open this within %.0f minutes. It works once:\n  %s", intro, dashboard.TicketLife.Minutes(), target)
	return ticket, nil
}
