// Remit-chat is the chat bridge: it lets people oversee agents from WhatsApp or Telegram.
// `remit chat` starts it. It is a program of its own so that remit, which starts for every
// hook call, does not link the chat libraries.
package main

import (
	"context"
	"flag"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"remit/governance"
	"remit/internal/chat"
	"remit/internal/command/sibling"
	"remit/internal/fault"
	"remit/internal/task/delegate"
	"remit/internal/text/mask"
	"remit/internal/text/term"
	"remit/internal/version"
)

const usage = "Usage: remit-chat whatsapp|telegram [--root DIR]... [--trigger WORD] [--pair PHONE]. See `remit chat --help`."

func main() {
	errs := term.New(os.Stderr)
	slog.SetDefault(errs.Logger())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := run(ctx, os.Args[1:], term.New(os.Stdout)); err != nil {
		refusal := fault.From(err)
		errs.Printf("%s %s", errs.Paint(term.Red, "remit: "+string(refusal.Code)+":"), mask.Secrets(refusal.Message))
		errs.Printf("%s", errs.Paint(term.Faint, refusal.Next))
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string, out *term.Printer) error {
	if len(args) == 0 {
		return fault.New(fault.Validation, "name a service").Then(usage)
	}
	switch args[0] {
	case "--version":
		out.Printf("remit-chat %s", version.String())
		return nil
	case "--help", "-h":
		out.Printf(usage)
		return nil
	}
	bridge, roots, err := configure(args[0], args[1:], out)
	if err != nil {
		return err
	}
	remit, err := sibling.Find("remit")
	if err != nil {
		return err
	}
	delegate.UseProgram(remit)
	delegate.UseDatabase(os.Getenv(delegate.DatabaseVariable))
	if err := dropCredentials(); err != nil {
		return err
	}
	if bridge.Hub, err = governance.NewHub(roots); err != nil {
		return err
	}
	defer bridge.Hub.Close()
	if !slices.ContainsFunc(bridge.Hub.Repos(), func(r *governance.Repo) bool { return r.Git != nil || r.Governed() }) {
		return fault.New(fault.NoWorkspace, "there is no repository to oversee").Then("Run it in one, or give --root: a repository, or a folder of them.")
	}
	return bridge.Run(ctx)
}

// configure reads the flags and the variables. It makes no connection.
func configure(service string, args []string, out *term.Printer) (b *chat.Bridge, roots []string, err error) {
	b = new(chat.Bridge)
	flags := flag.NewFlagSet(service, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("root", "", func(root string) error { roots = append(roots, root); return nil })
	flags.StringVar(&b.Trigger, "trigger", chat.DefaultTrigger, "")
	phone := flags.String("pair", "", "")
	switch err := flags.Parse(args); {
	case err != nil:
		return nil, nil, fault.New(fault.Validation, "%w", err).Then(usage)
	case flags.NArg() > 0 || service != "whatsapp" && (service != "telegram" || *phone != ""):
		return nil, nil, fault.New(fault.Validation, "cannot run %.100q", strings.Join(append([]string{service}, args...), " ")).Then(usage)
	case strings.ContainsAny(b.Trigger, " \t\n,:"):
		return nil, nil, fault.New(fault.Validation, "--trigger is %q", b.Trigger).Then("Give one word, such as %s.", chat.DefaultTrigger)
	}
	if b.People, err = chat.ParsePeople(os.Getenv(chat.AllowVariable)); err != nil {
		return nil, nil, err
	}
	if service == "telegram" {
		b.Service, err = chat.NewTelegram(os.Getenv(chat.TokenVariable), os.Getenv(chat.URLVariable))
	} else {
		b.Service, err = chat.NewWhatsApp(*phone, out)
	}
	return b, roots, err
}

// dropCredentials keeps the bridge's settings from the workers that it starts, and so from agents.
func dropCredentials() error {
	mask.ReadEnvironment()
	for _, name := range []string{chat.AllowVariable, chat.TokenVariable, chat.URLVariable, delegate.DatabaseVariable} {
		if err := os.Unsetenv(name); err != nil {
			return err
		}
	}
	return hideFromOtherProcesses()
}
