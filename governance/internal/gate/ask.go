package gate

import (
	"path"
	"slices"
	"strings"

	"remit/internal/command/shell"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
)

// concerns returns all that a person must approve of a candidate that has not
// been refused.
func (g Gate) concerns(c candidate) []concern {
	var all []concern
	add := func(k kind, subjects ...string) {
		for _, subject := range subjects {
			all = append(all, concern{k, subject})
		}
	}
	add(wholeChange, c.review...)
	add(gitSettings, Paths(c.effects.GitSettings)...)
	if g.observing() {
		return all
	}
	p := g.Policy
	add(wholeChange, g.textReasons(c)...)
	add(wholeChange, g.supervision(c)...)
	unsettled := func(test func(path string) bool) []string {
		return c.pathsWhere(func(it item) bool { return test(it.Path) && !g.Settled[it.Path] })
	}
	if p.Config.Autonomy != config.Autonomous {
		add(deletes, c.pathsWhere(func(it item) bool { return it.deleted && !g.MayDelete(it.Path) && !c.isAnnounced(it.Path) })...)
		// A command that is destructive on its face was asked about, or allowed by a rule, as such.
		if c.command == nil || !slices.ContainsFunc(c.command.Steps, func(s shell.Step) bool { return s.Risk == shell.Destructive }) {
			add(ignoredUserFile, c.ignoredUserFiles...)
		}
		if len(c.effects.FromCommits) > 0 && (c.command == nil || !c.command.History) {
			add(fromCommits, "it brings content from existing commits")
		}
		// What git ignores is neither governed nor recorded when a command writes it.
		add(ignoreRules, unsettled(func(file string) bool { return strings.EqualFold(path.Base(file), ".gitignore") })...)
	}
	add(requireApproval, unsettled(func(file string) bool { return p.Ignore.Asks(c.intent, file) > 0 })...)
	add(dropsStash, g.othersWork(c, c.effects.DroppedStashes)...)
	add(overwrites, g.othersWork(c, c.effects.Overwritten)...)
	add(otherRules, Paths(p.RulesIn(c.effects))...)
	return all
}

// textReasons returns why a command is asked about for its text, if now is the time.
// In the sandbox, one that only takes content from commits is asked about once it
// has run, so that one question also covers the rules that it brought.
func (g Gate) textReasons(c candidate) []string {
	if c.command == nil || c.entry == reconciling {
		return nil
	}
	reasons := g.Policy.ReasonsToAsk(c.command)
	canWait := len(reasons) > 0 && len(g.Policy.ReasonsToAsk(c.command.IgnoringHistory())) == 0
	if c.entry == admitting && !canWait || c.entry == previewing && canWait && c.sandboxed {
		return nil
	}
	return reasons
}

// othersWork returns the paths of the work that a command discards, and that
// its intent could not have changed. If the command was asked about as destructive, a
// person has already decided.
func (g Gate) othersWork(c candidate, discarded []File) []string {
	if len(discarded) == 0 {
		return nil
	}
	if c.command != nil && c.command.Risk >= shell.Destructive && len(g.Policy.ReasonsToAsk(c.command.IgnoringHistory())) > 0 {
		return nil
	}
	return filter(Paths(discarded), func(path string) bool {
		in, closed := g.Policy.Open(c.intent)
		return closed != nil || !in.Scope().Owns(path) || g.Policy.CheckReachable(c.intent, []string{path}) != nil
	})
}

// supervision returns the reason to ask that supervised autonomy gives every change.
func (g Gate) supervision(c candidate) []string {
	const everyChange = "autonomy is supervised, so every change is asked"
	switch {
	case g.Policy.Config.Autonomy != config.Supervised:
		return nil
	case c.command == nil:
		return []string{everyChange}
	case c.command.Risk == shell.ReadOnly && c.entry != previewing:
		return []string{"it turned out to change files"}
	case len(g.Policy.ReasonsToAsk(c.command)) > 0: // the command itself is asked about
		return nil
	case len(c.items) > 0 && c.entry != reconciling:
		// A rule lets the command run. Its changes are asked about while they can
		// still be held back; afterwards, the rule is all that a person has said.
		return []string{everyChange}
	}
	return nil
}

// MayDelete reports whether a file is scratch that may go with no question about
// its deletion. Supervised autonomy makes no such exception.
func (g Gate) MayDelete(path string) bool {
	return g.Scratch[path] && g.Policy.Config.Autonomy != config.Supervised
}

// ReasonsToAsk says why a person must approve a command for its text alone.
func (p *Policy) ReasonsToAsk(command *shell.Analysis) []string {
	decision := p.Decide(command)
	if decision.Action != shell.Ask || p.Config.Mode == config.Observe {
		return nil
	}
	return []string{strings.TrimSuffix(decision.Reason, ".")}
}

// concern is one thing that a person must approve. Its subject is a path, or
// for the kinds that have no entry in [sentences], the whole reason.
type concern struct {
	Kind    kind   `json:"kind"`
	Subject string `json:"subject"`
}

// kind is a sort of concern. The values are stored between two hook calls.
type kind string

const (
	wholeChange     kind = "change"
	fromCommits     kind = "from_commits"
	deletes         kind = "deletes"
	ignoredUserFile kind = "ignored_file"
	gitSettings     kind = "git_settings"
	dropsStash      kind = "drops_stash"
	overwrites      kind = "overwrites"
	ignoreRules     kind = "gitignore"
	requireApproval kind = "require_approval"
	otherRules      kind = "other_rules"
)

// sentences has the start of the reason for each kind of concern about paths.
// Stored approvals are matched by these words.
var sentences = map[kind]string{
	deletes:         "it deletes ",
	ignoredUserFile: "it changes ignored files that no build makes: ",
	gitSettings:     "it changes git's settings: ",
	dropsStash:      "it drops stashed work outside the scope: ",
	overwrites:      "it discards uncommitted work outside the scope: ",
	ignoreRules:     "it changes what git ignores: ",
	requireApproval: intent.IgnoreFile + " requires approval for ",
	otherRules:      "it brings other rules for the agent: ",
}
