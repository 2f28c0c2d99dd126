package gate

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNoSecretsFileLacksItsHint(t *testing.T) {
	joined := func(parts ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 5), func(parts []string) string { return strings.Join(parts, "") })
	}
	rapid.Check(t, func(t *rapid.T) {
		s := newSecrets([]string{joined("a", "b", "/", "*", "**", "?", "[ab]", `\a`, " ", "!", ".").Draw(t, "pattern")})
		for _, path := range rapid.SliceOfN(joined("a", "b", "/", " ", ".env", ".pem", "id_rsa", "!"), 50, 50).Draw(t, "paths") {
			if want := s.matcher.Match(strings.Split(path, "/"), false); s.has(path) != want {
				t.Fatalf("%q: want %v", path, want)
			}
		}
	})
}
