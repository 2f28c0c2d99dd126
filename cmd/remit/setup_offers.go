package main

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"

	"remit/governance"
	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/linters"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
)

// offer is something that a project lacks. setup asks about it, and doctor reports it.
type offer struct {
	topic    string // names it in doctor's report
	lacking  string // what is the case without it
	question string
	// isProblem is set if something goes wrong without it. The other offers are matters of choice.
	isProblem bool
	optIn     bool     // the default answer is no
	files     []string // the client settings that it writes
	apply     func(context.Context, *wizard) error
	byHand    string // what a person must do where setup cannot
}

const (
	smallID            = "INT-small"
	intentsFolderTopic = "intents"
)

// findOffers returns what the project lacks, but for [ignoreOffers]. willTest says that a test command is about to be saved.
func findOffers(ctx context.Context, r *governance.Repo, willTest bool) ([]offer, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, err
	}
	offers := clientOffers(r)
	hasDefault, err := r.HasSetting("default_intent")
	if err != nil {
		return nil, err
	}
	// Any other intent of that name is a person's, and may own more than they would give a default.
	if small := p.Intents.Find(smallID); !hasDefault && (small == nil || small.Standing) {
		offers = append(offers, standingOffer())
	}
	hasProof, err := r.HasSetting("proof")
	if !hasProof && (willTest || len(p.Config.Verify.Test) > 0) {
		offers = append(offers, offer{
			topic: "proof", lacking: "a change can be done though no test runs it",
			question: "Count a change as done only if the tests run it and would catch it breaking (proof: require)?",
			apply: func(_ context.Context, w *wizard) error {
				return w.inConfig(r.AddSetting("proof", string(config.ProofRequire), "require fails a change that no test proves; report only shows the evidence."))
			},
		})
	}
	if _, exists := r.Kind(intent.Dir); !exists && r.Committers(ctx) > 1 {
		// The folder is made with remit's other files, so there is nothing more to apply.
		offers = append(offers, offer{
			topic: intentsFolderTopic, lacking: "several people commit here, and their branches share one file of intents",
			question: "Several people commit here. Keep each new intent in a file of its own, so that branches do not conflict?",
		})
	}
	return offers, err
}

func standingOffer() offer {
	small := intent.Intent{
		ID: smallID, Name: "Small fixes", Standing: true, OwnedScope: []string{"**"}, Budget: intent.Budget{Files: 3, Lines: 30},
		Status: intent.InProgress, // so that the first small fix does not change this intent's file too
	}
	return offer{
		topic: "small fixes", lacking: "even a typo needs an intent of its own",
		question: fmt.Sprintf("Let agents make small fixes (%d files, %d lines a commit) without asking, under %s?", small.Budget.Files, small.Budget.Lines, smallID),
		apply: func(ctx context.Context, w *wizard) error {
			if _, err := w.repo.AddIntent(ctx, byPerson("", "setup"), small); err != nil && !fault.Is(err, fault.AlreadyExists) {
				return err
			}
			p, err := w.repo.Policy()
			if err != nil {
				return err
			}
			w.wrote(p.Intents.FileOf(smallID))
			return w.inConfig(w.repo.AddSetting("default_intent", smallID, "A change with no intent selected is made under this one, within its budget."))
		},
	}
}

func clientOffers(r *governance.Repo) (offers []offer) {
	for _, client := range clients.All() {
		o := offer{
			topic: client.Name, files: client.Files(),
			apply: func(_ context.Context, w *wizard) error { return w.addClient(client) },
		}
		sign := client.Detect(r.Root)
		switch {
		case client.RepeatsNotice(r.Root):
			o.isProblem = true
			o.lacking = "its hooks tell a teammate without remit so at every tool call"
			o.question = "Update " + client.Title + "'s hooks, so that a teammate without remit is told only once?"
		case sign == "" || client.Inspect(r.Root).Installed:
			continue
		default:
			o.optIn = client.Name == clients.Desktop // its settings are the user's, not the project's
			o.lacking = "it does not have remit, though " + sign
			o.question = fmt.Sprintf("Add remit to %s (%s)?", client.Title, sign)
		}
		offers = append(offers, o)
	}
	return offers
}

func (w *wizard) addClient(client clients.Client) error {
	o := clients.Options{NoShell: runtime.GOOS == "windows", Compact: w.compactHooks}
	if client.Name != clients.Desktop {
		o.Root = w.repo.Root
	} else if err := w.locateInstall(client, &o); err != nil {
		return err
	}
	edits, err := client.Install(o)
	if err == nil {
		err = clients.Apply(edits)
	}
	if err != nil {
		return err
	}
	for _, e := range edits {
		if e.Changed() {
			w.wrote(e.Name)
		}
	}
	const offPath = "Put remit on your PATH, where the clients' settings look for it."
	if _, err := exec.LookPath("remit"); err != nil && !slices.Contains(w.next, offPath) {
		w.next = append(w.next, offPath)
	}
	w.next = append(w.next, client.Title+": "+client.Next)
	return nil
}

// ignoreOffers returns an offer for each formatter or linter that would read remit's files. adding are client settings
// that do not hold remit yet.
func ignoreOffers(ctx context.Context, r *governance.Repo, adding []string) (offers []offer, err error) {
	settings := slices.Clone(adding)
	for _, client := range clients.All() {
		if client.Inspect(r.Root).Installed {
			settings = append(settings, client.Files()...)
		}
	}
	slices.Sort(settings)
	fixes, err := linters.Plan(ctx, r.Workspace, slices.Compact(settings))
	for _, fix := range fixes {
		o := offer{
			topic: fix.Tool, isProblem: true, lacking: fix.Tool + " checks remit's files, and can fail on them",
			question: fmt.Sprintf("Have %s skip remit's files, in %s?", fix.Tool, fix.File),
		}
		if fix.Content == nil {
			o.byHand = "remit cannot edit " + fix.File + " safely. " + fix.ByHand
		} else {
			o.apply = func(_ context.Context, w *wizard) error {
				if err := atomicfile.Write(r.Path(fix.File), fix.Content, 0o644); err != nil {
					return workspace.Explain(fix.File, err)
				}
				w.wrote(fix.File)
				return nil
			}
		}
		offers = append(offers, o)
	}
	return offers, err
}
