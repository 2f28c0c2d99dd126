package transact

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"remit/internal/command/shell"
	"remit/internal/git"
	"remit/internal/git/history"
)

// ForeseeDrops returns the stashed work that the `git stash drop` and `git stash clear`
// in a command's text would discard. Without the sandbox it cannot be held back afterwards.
func (s Site) ForeseeDrops(ctx context.Context, command *shell.Analysis) ([]File, error) {
	repo := s.Workspace.Git
	steps := stashSteps(command)
	drops := slices.ContainsFunc(steps, func(args []string) bool { return args[0] == "drop" || args[0] == "clear" })
	if repo == nil || !drops {
		return nil, nil
	}
	before, err := readState(ctx, repo)
	if err != nil {
		return nil, err
	}
	const pushed = "pushed"               // stands for a stash that the command itself makes
	stack := slices.Clone(before.Stashes) // the newest is last
	var applied []string
	pushes := 0
	for _, args := range steps {
		i := len(stack) - 1 - stashNumber(args[1:])
		switch verb := args[0]; {
		case verb == "push" || verb == "save":
			stack = append(stack, pushed+strconv.Itoa(pushes))
			pushes++
		case verb == "clear":
			stack = nil
		case i < 0 || i >= len(stack):
		case verb == "apply" || verb == "pop":
			applied = append(applied, stack[i])
			if verb == "pop" {
				stack = slices.Delete(stack, i, i+1)
			}
		case verb == "drop":
			stack = slices.Delete(stack, i, i+1)
		}
	}
	kept := slices.Concat(stack, applied)
	after := before
	after.Refs = maps.Clone(before.Refs)
	delete(after.Refs, "refs/stash")
	after.Stashes = slices.DeleteFunc(slices.Clone(before.Stashes), func(id string) bool { return !slices.Contains(kept, id) })
	var o Outcome
	if err := s.sortHistory(ctx, &o, "", history.Move{Before: before, After: after, Theirs: func(string) bool { return false }}); err != nil {
		return nil, err
	}
	for n := range pushes {
		if slices.Contains(kept, pushed+strconv.Itoa(n)) {
			continue
		}
		status, err := repo.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
		if err != nil {
			return nil, err
		}
		for _, line := range git.Fields(status) {
			o.DroppedStashes = append(o.DroppedStashes, File{Path: line[3:]})
		}
	}
	return WithoutLedger(o.DroppedStashes), nil
}

// WithoutLedger leaves out remit's records, which come back from the ledger.
func WithoutLedger(files []File) []File {
	return slices.DeleteFunc(files, func(f File) bool { return IsLedger(f.Path) })
}

// stashSteps returns the arguments of each `git stash` in a command, starting with its verb.
func stashSteps(command *shell.Analysis) (steps [][]string) {
	for _, step := range command.Steps {
		words := strings.Fields(step.Text)
		at := slices.Index(words, "stash")
		if at < 1 || !strings.HasSuffix(words[0], "git") {
			continue
		}
		args := words[at+1:]
		if len(args) == 0 || strings.HasPrefix(args[0], "-") {
			args = []string{"push"}
		}
		steps = append(steps, args)
	}
	return steps
}

// stashNumber reads the N of "stash@{N}" or "N" among some arguments. The default is the newest stash, 0.
func stashNumber(args []string) int {
	for _, arg := range args {
		if n, err := strconv.Atoi(strings.Trim(arg, `'"\stah@{}`)); err == nil {
			return n
		}
	}
	return 0
}
