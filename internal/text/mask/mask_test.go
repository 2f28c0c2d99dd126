package mask

import "testing"

func TestSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"API_KEY=abc123 make deploy":                                   "API_KEY=*** make deploy",
		`export DB_PASSWORD="two words"; run`:                          "export DB_PASSWORD=***; run",
		`curl -H 'Authorization: Basic YTpi' x`:                        "curl -H 'Authorization: ***' x",
		"curl -u ann:hunter2 https://example.com":                      "curl -u ann:*** https://example.com",
		"psql postgres://ann:hunter2@db/shop":                          "psql postgres://ann:***@db/shop",
		"login --auth-token hunter2 -v":                                "login --auth-token *** -v",
		"mysql -u ann -phunter2 shop":                                  "mysql -u ann -p*** shop",
		`{"client_secret": "hunter2"}`:                                 `{"client_secret": ***}`,
		"echo ghp_" + "0123456789abcdefghijklmnop":                     "echo ***",
		"-----BEGIN RSA PRIVATE" + " KEY-----\nabc\n":                  "***",
		"/bot123456789:AA" + "0123456789abcdefghijklmnopqrstuvw/getMe": "/bot***/getMe",
		"go test ./token -run TestPassword":                            "go test ./token -run TestPassword",
		"Rotate tokens: src/auth/token.go:12":                          "Rotate tokens: src/auth/token.go:12",
	} {
		if got := Secrets(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestPaths(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	for text, want := range map[string]string{
		"cat /home/ann/shop/src/a.go":                        "cat src/a.go",
		"cp a /home/ann/notes.txt":                           "cp a ~/notes.txt",
		"/srv/other/a.txt is outside":                        "…/a.txt is outside",
		"make >/dev/null src/** a/b https://example.com/a/b": "make >/dev/null src/** a/b https://example.com/a/b",
	} {
		if got := Paths(text, "/home/ann/shop"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
