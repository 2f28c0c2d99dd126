package setup

import (
	"context"
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
	"remit/internal/workspace"
)

// Committers returns how many people wrote the recent commits. Bots do not count, and a person who has used several
// addresses counts once.
func (s *Service) Committers(ctx context.Context) int {
	if s.store.Git == nil {
		return 0
	}
	out, _ := s.store.Git.Run(ctx, "log", "-n", "200", "--format=%aN%x00%aE") // it fails before the first commit
	seen, people := map[string]bool{}, 0
	for line := range strings.Lines(strings.ToLower(string(out))) {
		name, address, _ := strings.Cut(strings.TrimSpace(line), "\x00")
		if !seen[name] && !seen[address] && !strings.Contains(line, "[bot]") {
			people++
		}
		seen[name], seen[address] = true, true
	}
	return people
}

// CheckNotHidden fails if git tracks a config or an intents file that the working tree lacks, as in a sparse checkout.
// Setting remit up there would replace the team's files with empty ones.
func (s *Service) CheckNotHidden(ctx context.Context) error {
	if s.store.Git == nil {
		return nil
	}
	paths := []string{config.File, intent.File}
	if !s.store.Governed() {
		paths = []string{workspace.Orchestration}
	}
	out, err := s.store.Git.Run(ctx, append([]string{"ls-files", "-z", "-t", "--"}, paths...)...)
	var missing []string
	isSparse := false
	for _, entry := range git.Fields(out) {
		tag, path, _ := strings.Cut(entry, " ")
		if _, exists := s.store.Kind(path); !exists && !slices.Contains(missing, path) {
			missing = append(missing, path)
			isSparse = isSparse || tag == "S"
		}
	}
	switch {
	case missing == nil:
		return err
	case isSparse:
		return fault.New(fault.Config, "remit is set up in this repository, but the sparse checkout leaves out %s/", workspace.Orchestration).
			Then("Run `git sparse-checkout add %s`.", workspace.Orchestration)
	}
	return fault.New(fault.Config, "git tracks %s, which the working tree lacks", words.List(missing)).
		Then("`git ls-files -dz %s | git checkout-index -z --stdin` brings back what is missing. If it is meant to go, stage the deletion.", workspace.Orchestration)
}
