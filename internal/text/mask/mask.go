// Package mask hides secrets, and the paths of this machine, in text that is
// about to be logged, recorded or sent away.
package mask

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

const hidden = "***"

const secretName = `(?:secret|token|passw(?:or)?d|passphrase|api[_-]?key|access[_-]?key|private[_-]?key|credentials?)`

// In each pattern, the group named keep stays and the rest of the match goes.
var patterns = sync.OnceValue(func() []*regexp.Regexp {
	const value = `(?:"[^"\n]*"|'[^'\n]*'|[^\s"',;&|]+)`
	var all []*regexp.Regexp
	for _, pattern := range []string{
		`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`,
		`(?i)(?P<keep>\b(?:authorization|cookie)["']?:\s*["']?)[^"'\n]+`,
		`(?i)(?P<keep>\bbearer\s+)[\w.~+/=-]{12,}`,
		`(?i)(?P<keep>` + secretName + `(?:[_-]\w+)?(?:=|["']\s*:\s*|\s+=\s+))` + value,
		`(?i)(?P<keep>(?:password|secret|[_-]token|api[_-]?key):\s+)` + value,
		`(?i)(?P<keep>--[\w-]*` + secretName + `\s+)` + value,
		`(?P<keep>\bcurl\b[^\n|;&]*\s(?:-u|--user)[\s=]*["']?[^\s:"']*:)[^\s"']+`,
		`(?P<keep>\b(?:mysql\w*|mariadb|sshpass|(?:docker|podman) login)\b[^\n|;&]*?\s-p ?)` + value,
		`(?P<keep>://[^\s/:@]*:)[^\s/@]+(?P<after>@)`,
		`(?P<keep>hooks\.slack\.com/services/)[\w/]+`,
		`\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abprs]-|npm_|pypi-|hf_|AIza)[\w-]{16,}`,
		`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
		`\d{8,12}:AA[\w-]{30,}`, // a Telegram bot's token
		`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}`,
	} {
		all = append(all, regexp.MustCompile(pattern))
	}
	return all
})

// environment holds the values of this process's variables that are named like secrets.
var environment = sync.OnceValue(func() *strings.Replacer {
	named := regexp.MustCompile(`(?i)` + secretName + `$|_KEY$`)
	var pairs []string
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= 8 && named.MatchString(name) {
			pairs = append(pairs, value, hidden)
		}
	}
	return strings.NewReplacer(pairs...)
})

// ReadEnvironment reads the secrets in the environment now, so that they are still masked
// once their variables are unset.
func ReadEnvironment() { environment() }

// Secrets replaces what looks like a credential with ***.
func Secrets(text string) string {
	text = environment().Replace(text)
	for _, pattern := range patterns() {
		text = pattern.ReplaceAllString(text, "${keep}"+hidden+"${after}")
	}
	return text
}

var absolutePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s"'=(<>,]|file://)(?:/(?:[^\s"'/<>|;&]+/)+|[A-Za-z]:\\(?:[^\s"'\\]+\\)+)`)
})

// Paths makes paths in the workspace relative and those in the home folder start
// with ~, and cuts any other absolute path down to its last name.
func Paths(text, root string) string {
	separator := string(os.PathSeparator)
	text = strings.ReplaceAll(text, root+separator, "")
	if home, err := os.UserHomeDir(); err == nil && len(home) > 1 {
		text = strings.ReplaceAll(text, home+separator, "~"+separator)
	}
	return absolutePath().ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasSuffix(match, "/dev/") {
			return match
		}
		return absolutePath().ReplaceAllString(match, "${1}…/")
	})
}
