package governance

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"remit/governance/internal/gate"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/spec/yamlfile"
	"remit/internal/workspace"
)

// Policy reads the policy as it stands.
func (r *Repo) Policy() (*Policy, error) {
	p, err := r.ParsedPolicy()
	if err != nil {
		return nil, err
	}
	return p.WithLinks(r.linkTargets()), nil
}

// ParsedPolicy is a quicker [Repo.Policy] for a caller that will not ask which
// paths are protected. It compares the files' contents and not their times, so
// that no edit can go unnoticed, and parses them only when they differ.
func (r *Repo) ParsedPolicy() (*Policy, error) {
	var sources gate.Sources
	for i, name := range gate.PolicyFiles {
		var err error
		if sources[i], err = yamlfile.Read(r.Path(name), name); err != nil {
			return nil, err
		}
	}
	if last := r.lastPolicy.Load(); last != nil {
		if known := last.Sources(); slices.EqualFunc(known[:], sources[:], bytes.Equal) {
			return last, nil
		}
	}
	p, err := gate.ParsePolicy(sources)
	if err == nil {
		r.lastPolicy.Store(p)
	}
	return p, err
}

// PolicyFrom returns the policy that was in force when its files held the sources.
func (r *Repo) PolicyFrom(sources gate.Sources) (*Policy, error) {
	p, err := gate.ParsePolicy(sources)
	if err != nil {
		return nil, err
	}
	return p.WithLinks(r.linkTargets()), nil
}

// linkTargets returns the places in the tree to which protected paths lead. A
// link can appear at any time, so this is never cached.
func (r *Repo) linkTargets() []string {
	paths := gate.Linkable()
	if r.Git != nil {
		gitDir := r.Git.CommonDir
		if gitDir == r.Path(".git") {
			gitDir = ".git"
		}
		paths = append(paths, gitDir, filepath.Join(gitDir, "hooks"))
	}
	var targets []string
	absent := "" // most of the paths are in folders that do not exist, and are listed by folder
	for _, path := range paths {
		if folder, _, nested := strings.Cut(path, "/"); nested && folder != "" && folder != workspace.Orchestration && folder != ".git" {
			if folder == absent {
				continue
			} else if _, exists := r.Kind(folder); !exists {
				absent = folder
				continue
			}
		}
		if real, err := r.Resolve(path); err == nil && real != filepath.ToSlash(path) && real != "." {
			targets = append(targets, strings.ToLower(real))
		}
	}
	return targets
}

// OpenIntent returns the policy and an intent, or INTENT_REQUIRED if that is not open.
func (r *Repo) OpenIntent(id string) (*Policy, *intent.Intent, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, nil, err
	}
	in, err := p.Open(id)
	return p, in, err
}

// ReadPolicy returns what may be read under an intent. Reading must go on while
// the policy is broken, so it then hides as many secrets files as are known.
func (r *Repo) ReadPolicy(id string) gate.ReadPolicy {
	if p, err := r.ParsedPolicy(); err == nil {
		return p.ReadPolicy(id)
	}
	if data, err := yamlfile.Read(r.Path(config.File), config.File); err == nil {
		if c, err := config.Parse(data); err == nil {
			return gate.ReadPolicyOf(c.Secrets)
		}
	}
	if last := r.lastPolicy.Load(); last != nil {
		return last.ReadPolicy("")
	}
	return gate.ReadPolicyOf(nil)
}
