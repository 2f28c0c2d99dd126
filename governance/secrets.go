package governance

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/spec/yamlfile"
)

var defaultSecrets = []string{
	".env", ".env.*", "*.env", ".envrc",
	"!*.example", "!*.sample", "!*.template", "!*.dist", "!example.env", "!sample.env", "!.env/",
	"*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore",
	"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk",
	".netrc", ".pgpass", ".pypirc", ".git-credentials", "**/.aws/credentials",
}

// secrets tells which files hold credentials.
type secrets struct{ matcher gitignore.Matcher }

func newSecrets(configured []string) secrets {
	var patterns []gitignore.Pattern
	for _, pattern := range slices.Concat(defaultSecrets, configured) {
		patterns = append(patterns, gitignore.ParsePattern(strings.TrimPrefix(strings.ToLower(pattern), "./"), nil))
	}
	return secrets{gitignore.NewMatcher(patterns)}
}

func (s secrets) has(path string) bool {
	return s.matcher.Match(strings.Split(strings.ToLower(path), "/"), false)
}

// Secret reports whether a path is a secrets file.
func (p *Policy) Secret(path string) bool { return p.secrets.has(path) }

// named reports whether a scope names a secrets file, and does not just sweep it
// up: "config/*.pem" names config/tls.pem, and "config/**" does not.
func (s secrets) named(scope intent.Scope, path string) bool {
	return slices.ContainsFunc(scope.Matching(path), func(glob string) bool {
		return glob == path || s.has(glob) || s.has(strings.TrimRight(glob, "*"))
	})
}

// sight is what one call may read.
type sight struct {
	secrets secrets
	scope   intent.Scope
}

// sight works while the policy is broken too: reading must go on, with as much
// as is known of the secrets, and no scope to unlock them.
func (r *Repo) sight(id string) sight {
	p, err := r.Policy()
	if err == nil {
		if in, err := p.Open(id); err == nil {
			return sight{p.secrets, in.Scope()}
		}
		return sight{secrets: p.secrets}
	}
	if data, err := yamlfile.Read(r.Path(config.File), config.File); err == nil {
		if c, err := config.Parse(data); err == nil {
			return sight{secrets: newSecrets(c.Secrets)}
		}
	}
	if last := r.lastPolicy.Load(); last != nil {
		return sight{secrets: last.secrets}
	}
	return sight{secrets: newSecrets(nil)}
}

// check refuses to show a path's content. Git's directory and remit's state
// hold credentials, and copies of secrets files.
func (s sight) check(path string) error {
	folded := "/" + strings.ToLower(path) + "/"
	switch {
	case strings.Contains(folded, "/.git/") || strings.Contains(folded, "/.orchestration/state/"):
		return fault.New(fault.ProtectedPath, "%s is internal to git or remit, and is not read", path).With("path", path).
			Then("Use workspace_status, or a git command, to learn about the repository.")
	case s.secrets.has(path) && !s.secrets.named(s.scope, path):
		return fault.New(fault.Forbidden, "%s is a secrets file, and the intent's scope does not name it", path).With("path", path).
			Then("Work without it, or call request_scope_expansion with this exact path.")
	}
	return nil
}
