package gate

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"remit/internal/fault"
	"remit/internal/spec/intent"
)

var defaultSecrets = []string{
	".env", ".env.*", "*.env", ".envrc",
	"!*.example", "!*.sample", "!*.template", "!*.dist", "!example.env", "!sample.env", "!.env/",
	"*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore",
	"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk",
	".netrc", ".pgpass", ".pypirc", ".git-credentials", "**/.aws/credentials",
}

// secrets tells which files hold credentials.
type secrets struct {
	matcher gitignore.Matcher
	// hints has, for each pattern, a text that every match contains. Looking for those first halves the time of a search.
	hints []string
}

func newSecrets(configured []string) secrets {
	var patterns []gitignore.Pattern
	var hints []string
	for _, pattern := range slices.Concat(defaultSecrets, configured) {
		pattern = strings.TrimPrefix(strings.ToLower(pattern), "./")
		patterns = append(patterns, gitignore.ParsePattern(pattern, nil))
		if !strings.HasPrefix(pattern, "!") {
			hints = append(hints, plainPart(pattern))
		}
	}
	return secrets{gitignore.NewMatcher(patterns), hints}
}

// plainPart returns a pattern's first run of characters that stand for themselves, which may be empty.
func plainPart(pattern string) string {
	pattern = strings.TrimLeft(pattern, "*?/")
	if end := strings.IndexAny(pattern, `*?/[\ `); end >= 0 {
		return pattern[:end]
	}
	return pattern
}

func (s secrets) has(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(path, hint) }) &&
		s.matcher.Match(strings.Split(path, "/"), false)
}

// Secret reports whether a path is a secrets file.
func (p *Policy) Secret(path string) bool { return p.secrets.has(path) }

// named reports whether a scope names a secrets file, and does not just match it
// among others: "config/*.pem" names config/tls.pem, and "config/**" does not.
func (s secrets) named(scope intent.Scope, path string) bool {
	return slices.ContainsFunc(scope.Matching(path), func(glob string) bool {
		return glob == path || s.has(glob) || s.has(strings.TrimRight(glob, "*"))
	})
}

// ReadPolicy says which files one call may read.
type ReadPolicy struct {
	secrets secrets
	scope   intent.Scope
}

// ReadPolicy returns what may be read under an intent, or under none if it is not open.
func (p *Policy) ReadPolicy(id string) ReadPolicy {
	if in := p.Intents.Find(id); in != nil && p.Closed(in) == "" {
		return ReadPolicy{p.secrets, in.Scope()}
	}
	return ReadPolicy{secrets: p.secrets}
}

// ReadPolicyOf is for when the policy cannot be parsed: it hides the default
// secrets files and the given ones, and has no scope that could unlock them.
func ReadPolicyOf(secrets []string) ReadPolicy { return ReadPolicy{secrets: newSecrets(secrets)} }

// Check refuses to show a path's content. Git's directory and remit's state
// hold credentials, and copies of secrets files.
func (s ReadPolicy) Check(path string) error {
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
