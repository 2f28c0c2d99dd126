package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/governance"
	"remit/internal/command/sibling"
	"remit/internal/task/delegate"
)

func init() {
	register(agents, func(*app) *cobra.Command { return parent("chat", "Oversee agents from WhatsApp or Telegram") })
	register("chat", func(a *app) *cobra.Command {
		return a.chatCommand("telegram", "Give tasks and answer agents through a Telegram bot", `REMIT_CHAT_TELEGRAM_TOKEN holds the bot's token, and REMIT_CHAT_ALLOW the user ids
that are heard, with commas. REMIT_CHAT_TELEGRAM_URL names another Bot API server.`)
	})
	register("chat", func(a *app) *cobra.Command {
		cmd := a.chatCommand("whatsapp", "Give tasks and answer agents through a WhatsApp number", `REMIT_CHAT_ALLOW holds the phone numbers that are heard, with commas. The first start links
the bridge to an account. The library is unofficial and numbers have been banned, so link a spare one.`)
		cmd.Flags().String("pair", "", "link the account with this `PHONE` number by pairing code, not by QR code")
		return cmd
	})
}

// chatCommand hands over to remit-chat. That is a program of its own, so that the start of a
// hook does not pay for the chat libraries.
func (a *app) chatCommand(service, short, settings string) *cobra.Command {
	database := os.Getenv(delegate.DatabaseVariable) // addDatabaseFlag unsets it before the command runs
	cmd := &cobra.Command{
		Use: service, Short: short, Args: cobra.NoArgs,
		Long: short + ", until Ctrl-C.\n\n" + settings + "\n\n--root may be repeated, and may name a folder of repositories.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := governance.PersonOnly("run the chat bridge"); err != nil {
				return err
			}
			program, err := sibling.Find("remit-chat")
			if err != nil {
				return err
			}
			args := []string{program, service}
			for _, root := range a.roots {
				args = append(args, "--root="+root)
			}
			cmd.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) {
				if f.Changed {
					args = append(args, "--"+f.Name+"="+f.Value.String())
				}
			})
			return become(cmd.Context(), args, append(os.Environ(), delegate.DatabaseVariable+"="+database))
		},
	}
	cmd.Flags().String("trigger", "@remit", "in a group, hear only messages that start with `WORD`; if empty, hear no group")
	return cmd
}

// become replaces this process with a program. Windows cannot, so there it waits for the
// program, which gets the console's Ctrl-C too.
func become(ctx context.Context, args, env []string) error {
	if runtime.GOOS != "windows" {
		return syscall.Exec(args[0], args, env)
	}
	child := exec.CommandContext(context.WithoutCancel(ctx), args[0], args[1:]...)
	child.Env, child.Stdin, child.Stdout, child.Stderr = env, os.Stdin, os.Stdout, os.Stderr
	err := child.Run()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		return exitStatus(exit.ExitCode())
	}
	return err
}
