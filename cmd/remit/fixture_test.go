package main

import (
	"maps"
	"strings"
	"testing"

	"remit/internal/testing/remittest"
)

const shopIntents = `active_intents:
  - id: AUTH
    name: Rotate tokens
    status: IN_PROGRESS
    owned_scope: ["src/auth/**", "!src/auth/keys/**", "shared.txt"]
  - id: PAY
    name: Take payments
    status: IN_PROGRESS
    owned_scope: ["src/pay/**", "shared.txt"]
  - id: ALL
    name: Anything
    status: IN_PROGRESS
    owned_scope: ["**"]
  - id: OLD
    name: Finished long ago
    status: done
    owned_scope: ["**"]
`

// shop returns a governed repository with a few intents, and any further files.
func shop(t *testing.T, more remittest.Files) *remittest.Repo {
	t.Helper()
	files := remittest.Files{
		".orchestration/active_intents.yaml": shopIntents,
		"src/auth/a.txt":                     "one\ntwo\nthree\n",
		"src/pay/p.txt":                      "pay\n",
		"shared.txt":                         "shared\n",
	}
	maps.Copy(files, more)
	return remittest.NewRepo(t, files)
}

func writing(path, content string) remittest.Args {
	return remittest.Args{"path": path, "content": content}
}

func editing(path, old, replacement string) remittest.Args {
	return remittest.Args{"path": path, "edits": []remittest.Args{{"old_text": old, "new_text": replacement}}}
}

func atPath(path string) remittest.Args { return remittest.Args{"path": path} }

func plus(args remittest.Args, key string, value any) remittest.Args {
	more := remittest.Args{key: value}
	maps.Copy(more, args)
	return more
}

func mustEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %#v, but should be %#v", what, got, want)
	}
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
