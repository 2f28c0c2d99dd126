package shell

import (
	"cmp"
	"slices"
	"strings"
)

// gitWords returns a step's git subcommand and its arguments, or "" if it is not git.
func (s Step) gitWords() (name string, args []string) {
	if first(s.args) != "git" {
		return "", nil
	}
	operands := gitCommand(s.args[1:]).operands
	return first(operands), from(operands, 1)
}

// OnlyDelivers reports whether the command only checks and hands over work that
// is already done. Each step reads, or is git's own bookkeeping, or is one of the
// project's verify commands, with any further arguments.
func (a *Analysis) OnlyDelivers(verify []string) bool {
	var starts [][]string
	for _, line := range verify {
		if parsed, err := Analyze(line, "/"); err == nil {
			for _, step := range parsed.Steps {
				starts = append(starts, commandWords(step.args))
			}
		}
	}
	starts = append(starts, []string{"gh", "pr"}, []string{"glab", "mr"})
	return !slices.ContainsFunc(a.Steps, func(s Step) bool {
		name, _ := s.gitWords()
		switch {
		case s.Risk == ReadOnly || len(s.args) == 0: // a redirection is judged by its path
			return false
		case name != "":
			editsFiles := among(name, "am apply clean mv revert rm") || s.Risk == Destructive && !among(name, "branch tag")
			return editsFiles
		}
		return !slices.ContainsFunc(starts, func(words []string) bool {
			return len(words) > 0 && len(s.args) >= len(words) && slices.Equal(s.args[:len(words)], words)
		})
	})
}

// commandWords returns the words that name a command, without the options and
// paths after them: "go test" for `go test -race ./...`.
func commandWords(args []string) []string {
	for i := 1; i < len(args); i++ {
		isOption := isFlag(args[i]) && args[i] != "-m" // python's -m comes before the name
		if isOption || strings.ContainsAny(args[i], "/.*") {
			// `sh test.sh` and `node --test` are not named by their first word alone.
			if i == 1 && among(args[0], "sh bash node python ruby perl php npx pnpm npm yarn uv make") {
				return args
			}
			return args[:i]
		}
	}
	return args
}

// AllowSync finds out whether the command only brings the default branch, which
// has the given names, into the present one. That is the team's own work, so
// [Analysis.Decide] then does not ask about it.
func (a *Analysis) AllowSync(defaultBranch []string, present string) bool {
	syncs := a.History && a.onlyGit() && !slices.ContainsFunc(a.Steps, func(s Step) bool { return s.History && !s.syncs(defaultBranch, present) })
	if syncs {
		a.Steps = a.IgnoringHistory().Steps
	}
	return syncs
}

// IgnoringHistory returns a copy that is not asked about merely for taking content
// from existing commits.
func (a *Analysis) IgnoringHistory() *Analysis {
	ignoring := *a
	ignoring.Steps = slices.Clone(a.Steps)
	for i := range ignoring.Steps {
		ignoring.Steps[i].routine = true
	}
	return &ignoring
}

func (s Step) syncs(defaultBranch []string, present string) bool {
	name, args := s.gitWords()
	var operands []string
	resumes := false
	for _, arg := range args {
		switch {
		case !isFlag(arg):
			operands = append(operands, arg)
		case among(arg, "--abort --continue"):
			resumes = true
		case !among(arg, "-q --quiet -v --verbose -r --rebase --no-rebase --autostash --autosquash --no-edit --ff --no-ff --ff-only --no-verify"):
			return false
		}
	}
	switch {
	case name == "rebase" || name == "merge":
		return resumes || len(operands) == 1 && slices.Contains(defaultBranch, operands[0])
	case name == "pull" && len(operands) == 0:
		return slices.Contains(defaultBranch, present)
	case name == "pull":
		return len(operands) == 2 && slices.Contains(defaultBranch, operands[0]+"/"+operands[1])
	}
	return false
}

// OnlyAborts reports whether all that the command changes is to give up a merge,
// or the like, that git has left unfinished.
func (a *Analysis) OnlyAborts() bool {
	return a.Risk != ReadOnly && !slices.ContainsFunc(a.Steps, func(s Step) bool {
		aborts := len(s.args) == 3 && s.args[0] == "git" && among(s.args[1], "merge rebase cherry-pick revert am") && s.args[2] == "--abort"
		return s.Risk != ReadOnly && !aborts
	})
}

// Checkout says where git takes files from. With neither a commit nor a stash, it puts the
// uncommitted work into a new stash, and takes the files from HEAD.
type Checkout struct {
	Commit    string // the one that it switches to
	Stash     string // the one that it applies
	Untracked bool   // a new stash takes the untracked files too
}

// OnlyCheckout reports whether all that the command changes is to switch to a commit, to
// stash all the work, or to apply a stash.
func (a *Analysis) OnlyCheckout() (Checkout, bool) {
	steps := slices.DeleteFunc(slices.Clone(a.Steps), func(s Step) bool { return s.Risk == ReadOnly })
	if len(steps) != 1 || !steps[0].History || slices.Contains(steps[0].args, "--") {
		return Checkout{}, false
	}
	name, args := steps[0].gitWords()
	switch name {
	case "switch", "checkout":
		operands := options(args, "-b -B -c -C --create --force-create --orphan").operands
		commit := first(operands)
		if commit == "-" {
			commit = "@{-1}"
		}
		return Checkout{Commit: commit}, len(operands) == 1 && known(commit)
	case "stash":
		p := options(args, "-m --message")
		verb, rest := first(p.operands), from(p.operands, 1)
		if among(verb, "pop apply") {
			stash := cmp.Or(first(rest), "0")
			if strings.Trim(stash, "0123456789") == "" {
				stash = "stash@{" + stash + "}"
			}
			return Checkout{Stash: stash}, known(stash)
		}
		all := verb == "" || verb == "save" || verb == "push" && len(rest) == 0
		return Checkout{Untracked: p.has("-u --include-untracked -a --all")}, all
	}
	return Checkout{}, false
}
