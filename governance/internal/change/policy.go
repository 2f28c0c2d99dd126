package change

import (
	"path/filepath"
	"strings"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/spec/yamlfile"
	"remit/internal/workspace"
)

// Policy reads the current policy from its files.
func (s *Store) Policy() (*gate.Policy, error) {
	p, err := s.ParsedPolicy()
	if err != nil {
		return nil, err
	}
	return p.WithLinks(s.linkTargets()).WithWorktrees(s.Git.NestedWorktrees()), nil
}

// A reading is a policy, with what shows whether it is still in force.
type reading struct {
	*gate.Policy
	dirStamp uint64 // see [Store.intentsDirStamp]
	time     time.Time
}

// oneCallSpan is how long a process that serves one call goes by one reading of the policy.
const oneCallSpan = 200 * time.Millisecond

// ParsedPolicy is a quicker [Store.Policy] for a caller that will not ask which
// paths are protected. It compares the files' contents, and for those in intents/ the
// times that no program can set, so that no edit can go unnoticed. It parses them only
// when they differ.
func (s *Store) ParsedPolicy() (*gate.Policy, error) {
	last := s.lastPolicy.Load()
	if s.oneCall && last != nil && time.Since(last.time) < oneCallSpan {
		return last.Policy, nil
	}
	if err := s.includeOwnFolders(); err != nil {
		return nil, err
	}
	var sources gate.Sources
	for i, name := range gate.PolicyFiles {
		var err error
		if sources.Fixed[i], err = yamlfile.Read(s.Path(name), name); err != nil {
			return nil, err
		}
	}
	dirStamp := s.intentsDirStamp()
	p, err := s.policyOf(sources, dirStamp, last)
	if err == nil {
		s.lastPolicy.Store(&reading{p, dirStamp, time.Now()})
	}
	return p, err
}

// policyOf completes the sources with the files in intents/, and parses no more of them than it must.
func (s *Store) policyOf(sources gate.Sources, dirStamp uint64, last *reading) (p *gate.Policy, err error) {
	if last != nil && dirStamp != 0 && dirStamp == last.dirStamp {
		if sources.Folder = last.Sources().Folder; last.Sources().Equal(sources) {
			return last.Policy, nil
		}
		sources.Folder = nil
	}
	useCatalog := s.oneCall && dirStamp != 0
	if useCatalog {
		if intents := s.cataloguedIntents(sources, dirStamp); intents != nil {
			return gate.ParsePolicyWith(sources, intents)
		}
	}
	if sources.Folder, err = intent.ReadDir(s.Root); err != nil {
		return nil, err
	}
	// A policy from the catalog does not hold all its sources.
	if !s.oneCall && last != nil && last.Sources().Equal(sources) {
		return last.Policy, nil
	}
	if p, err = gate.ParsePolicy(sources); err == nil && useCatalog {
		s.saveCatalog(p, dirStamp)
	}
	return p, err
}

// expirePolicy makes the next caller look at the files again.
func (s *Store) expirePolicy() {
	if last := s.lastPolicy.Load(); last != nil && s.oneCall {
		s.lastPolicy.Store(&reading{Policy: last.Policy, dirStamp: last.dirStamp})
	}
}

// PolicyFrom returns the policy that was in force when its files held the sources.
func (s *Store) PolicyFrom(sources gate.Sources) (*gate.Policy, error) {
	p, err := gate.ParsePolicy(sources)
	if err != nil {
		return nil, err
	}
	return p.WithLinks(s.linkTargets()).WithWorktrees(s.Git.NestedWorktrees()), nil
}

// linkTargets returns the paths in the working tree that protected paths point to
// through symbolic links. A link can appear at any time, so this is never cached.
func (s *Store) linkTargets() []string {
	paths := gate.Linkable()
	if s.Git != nil {
		gitDir := s.Git.CommonDir
		if gitDir == s.Path(".git") {
			gitDir = ".git"
		}
		paths = append(paths, gitDir, filepath.Join(gitDir, "hooks"))
	}
	var targets []string
	// Most of the paths are in folders that do not exist. They are grouped by folder, so
	// remembering the last missing folder saves a system call for each.
	absent := ""
	for _, path := range paths {
		folder, _, nested := strings.Cut(path, "/")
		if nested && folder != "" && folder != workspace.Orchestration && folder != ".git" {
			if folder == absent {
				continue
			}
			if _, exists := s.Kind(folder); !exists {
				absent = folder
				continue
			}
		}
		if real, err := s.Resolve(path); err == nil && real != filepath.ToSlash(path) && real != "." {
			targets = append(targets, strings.ToLower(real))
		}
	}
	return targets
}

// OpenIntent returns the policy and an intent, or INTENT_REQUIRED if that is not open.
func (s *Store) OpenIntent(id string) (*gate.Policy, *intent.Intent, error) {
	p, err := s.Policy()
	if err != nil {
		return nil, nil, err
	}
	in, err := p.Open(id)
	return p, in, err
}

// ReadPolicy returns what may be read under an intent. Reading must go on while
// the policy is broken, so it then hides as many secrets files as are known.
func (s *Store) ReadPolicy(id string) gate.ReadPolicy {
	if p, err := s.ParsedPolicy(); err == nil {
		return p.ReadPolicy(id)
	}
	if data, err := yamlfile.Read(s.Path(config.File), config.File); err == nil {
		if c, err := config.Parse(data); err == nil {
			return gate.ReadPolicyOf(c.Secrets)
		}
	}
	if last := s.lastPolicy.Load(); last != nil {
		return last.ReadPolicy("")
	}
	return gate.ReadPolicyOf(nil)
}

// IntentOrDefault returns the id if there is one, and else the config's default
// intent, which may be "".
func (s *Store) IntentOrDefault(id string) string {
	if id != "" {
		return id
	}
	p, err := s.ParsedPolicy()
	if err != nil { // judging the change reports it
		return ""
	}
	return p.Config.DefaultIntent
}

// PolicyWithoutIntents returns the policy as it would be if no intent were declared.
// It lets an agent look around while a file of intents cannot be read.
func (s *Store) PolicyWithoutIntents() (*gate.Policy, error) {
	var sources gate.Sources
	for i, name := range gate.PolicyFiles {
		var err error
		if name == intent.File {
			continue
		} else if sources.Fixed[i], err = yamlfile.Read(s.Path(name), name); err != nil {
			return nil, err
		}
	}
	return s.PolicyFrom(sources)
}
