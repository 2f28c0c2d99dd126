package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/clients"
	"remit/internal/hook"
)

func init() { doctorChecks = append(doctorChecks, examineClients) }

func examineClients(ctx context.Context, r *governance.Repo) (findings []finding) {
	_, lookErr := exec.LookPath("remit")
	for _, client := range clients.All() {
		status := client.Inspect(r.Root)
		again := fmt.Sprintf("Run `remit install %s`.", client.Name)
		off := client.SwitchedOff(r.Root)
		switch {
		case !status.Installed:
			continue
		case status.Problem != "":
			findings = append(findings, finding{client.Name, failure, status.Problem, "Fix that, or run `remit install " + client.Name + "` again."})
		case off != "":
			findings = append(findings, finding{client.Name, failure, "switched off: " + off, "Take that setting out."})
		case lookErr != nil && client.Name != clients.Desktop:
			findings = append(findings, finding{client.Name, warning, "installed, but remit is not on the PATH, where its settings look", "Add the folder that holds remit to your PATH."})
		default:
			findings = append(findings, tryServer(ctx, r, client))
		}
		switch {
		case status.Hooks:
			findings = append(findings, examineHooks(ctx, r, client, lookErr == nil))
		case client.Agent != nil:
			findings = append(findings, finding{client.Name + " hooks", warning, "not installed, so its own tools do not pass the gate", again})
		}
	}
	if len(findings) == 0 {
		return []finding{{"clients", warning, "remit is not installed in any client", "Run `remit install CLIENT`, with one of " + strings.Join(clients.Names(), ", ") + "."}}
	}
	return findings
}

// examineHooks tries the hook before a tool if it can, and says when the client last ran each.
func examineHooks(ctx context.Context, r *governance.Repo, client clients.Client, onPath bool) finding {
	f := lastFired(r, client)
	switch launch, current := client.Agent.Hook(r.Root); {
	case !current:
		f.Level, f.Message = warning, "not as this remit installs them, so some tools may pass unseen; "+f.Message
		f.Next = strings.TrimSpace(fmt.Sprintf("Run `remit install %s`. %s", client.Name, f.Next))
	case onPath:
		if err := tryHook(ctx, client.Agent, launch); err != nil {
			return finding{f.Check, failure, "a trial write was not refused: " + err.Error(), "Put this remit first on your PATH."}
		}
		f.Message = "a trial write is refused; " + f.Message
	}
	return f
}

// lastFired reports when each hook last ran, because clients silently skip
// hooks that the user has not trusted.
func lastFired(r *governance.Repo, client clients.Client) finding {
	f := finding{Check: client.Name + " hooks", Level: fine}
	var times []string
	var newest [clients.Stop + 1]time.Time
	for _, event := range client.Agent.Events {
		fired := hook.LastFired(r, client.Agent.Name, event.Name)
		if fired.IsZero() {
			if !strings.HasSuffix(event.Name, "Failure") && event.Moment != clients.Prompt {
				times = append(times, event.Name+" never")
			}
			continue
		}
		times = append(times, event.Name+" "+ago(time.Since(fired)))
		if fired.After(newest[event.Moment]) {
			newest[event.Moment] = fired
		}
	}
	f.Message = "last fired: " + strings.Join(times, ", ")
	switch last := slices.MaxFunc(newest[:], time.Time.Compare); {
	case last.IsZero():
		f.Level = warning
		f.Message = "they have never fired here"
		f.Next = client.Agent.Trust
	case newest[clients.Before].IsZero() || time.Since(last) > 7*24*time.Hour:
		f.Level, f.Next = warning, "If it has changed files since, it is skipping hooks. "+client.Agent.Trust
	}
	return f
}

func ago(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h ago", d/time.Hour)
	}
	return fmt.Sprintf("%d days ago", d/(24*time.Hour))
}
