package discover

import (
	"path"
	"slices"
	"strings"
)

// A script that fixes what it finds passes on code that a check should fail, and on clean code it changes nothing. So
// trying it would not show what it is, and its text has to.

// scripts are the shell lines of a package's scripts or a task runner's targets, by name.
type scripts map[string]string

// memberPrefix starts the names of the scripts that belong to the members of a workspace.
const memberPrefix = "member "

// readRecipes reads a Makefile or a justfile. A target's prerequisites become the first line of its script.
func readRecipes(text string) scripts {
	recipes := scripts{}
	var current []string
	for line := range strings.Lines(text) {
		targets, rest, hasColon := strings.Cut(line, ":")
		switch {
		case strings.HasPrefix(strings.TrimSpace(line), "#"):
		case line[0] <= ' ':
			for _, target := range current {
				recipes[target] += line
			}
		case hasColon && !strings.Contains(targets, "=") && !strings.HasPrefix(rest, "="):
			current = strings.Fields(targets)
			prerequisites, _, _ := strings.Cut(rest, "#")
			for _, target := range current {
				recipes[target] += "make " + prerequisites + "\n"
			}
		default:
			current = nil
		}
	}
	return recipes
}

// rewrites returns the command that rewrites source files, in a script or in one that it runs, or "" if there is none.
func (s scripts) rewrites(name string) string {
	runners := []string{"npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "concurrently", "turbo", "nx", "lerna", "make", "$(MAKE)", "just"}
	fanOut := []string{"-r", "--recursive", "--filter", "-F", "-w", "-ws", "--workspace", "--workspaces", "workspace", "workspaces", "--prefix", "--cwd", "-C", "turbo", "nx", "lerna"}
	queue := []string{name}
	for i := 0; i < len(queue); i++ {
		for command := range strings.FieldsFuncSeq(s[queue[i]], func(r rune) bool { return strings.ContainsRune("&;|\n", r) }) {
			words := wordsOf(command)
			if rewritesFiles(words) {
				return strings.TrimLeft(strings.TrimSpace(command), "@")
			}
			if !hasAny(words, runners...) {
				continue
			}
			inMembers := strings.HasPrefix(queue[i], memberPrefix) || hasAny(words, fanOut...)
			for script := range s {
				bare, isMembers := strings.CutPrefix(script, memberPrefix)
				isNamed := slices.ContainsFunc(words, func(word string) bool {
					matches, _ := path.Match(strings.TrimPrefix(word, "npm:"), bare) // run-s takes patterns, such as lint:*
					return matches
				})
				if isNamed && isMembers == inMembers && !slices.Contains(queue, script) {
					queue = append(queue, script)
				}
			}
			slices.Sort(queue[i+1:]) // so that the answer is the same every time
		}
	}
	return ""
}

// wordsOf splits a command, and drops quotes, folders, and the values of flags.
func wordsOf(command string) (words []string) {
	for word := range strings.FieldsSeq(command) {
		word = path.Base(strings.Trim(word, `@"'`))
		if flag, value, ok := strings.Cut(word, "="); ok && value != "false" {
			word = flag
		}
		words = append(words, word)
	}
	return words
}

func hasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

var fixFlags = []string{"--write", "--fix", "--apply", "--apply-unsafe", "--in-place", "--autocorrect", "--updateSnapshot", "--update-snapshots"}

// rewritesFiles reports whether a command fixes or formats files in place.
func rewritesFiles(words []string) bool {
	switch {
	case hasAny(words, "install", "add", "--check", "--check-only", "--diff", "--verify-no-changes") && !hasAny(words, fixFlags...):
		return false
	case hasAny(words, "prettier", "gofmt", "gofumpt", "goimports", "shfmt") && hasAny(words, "-w"):
		return true
	case hasAny(words, "jest", "vitest") && hasAny(words, "-u", "--update"):
		return true
	case hasAny(words, "go", "cargo", "dprint", "deno", "ruff", "dotnet") && hasAny(words, "fmt", "format"):
		return true
	}
	return hasAny(words, fixFlags...) || hasAny(words, "black", "isort")
}

// checkOnly returns a command that runs the linters of a script without their fixes. It returns "" if the script fixes
// nothing, or does more than run well-known linters.
func checkOnly(script, packageManager string) string {
	if !hasAny(wordsOf(script), fixFlags...) || strings.ContainsAny(script, ";|$") {
		return ""
	}
	run := map[string]string{"npm": "npm exec --no --", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}[packageManager]
	var commands []string
	for command := range strings.SplitSeq(script, "&&") {
		words := strings.Fields(command)
		if len(words) == 0 || !hasAny(words[:1], "biome", "eslint", "oxlint", "prettier", "stylelint", "standard", "xo", "tsc") {
			return ""
		}
		words = slices.DeleteFunc(words, func(word string) bool { return hasAny(wordsOf(word), fixFlags...) || word == "--unsafe" })
		if words[0] == "prettier" {
			words = slices.DeleteFunc(words, func(word string) bool { return word == "-w" || word == "--check" })
			words = slices.Insert(words, 1, "--check")
		}
		commands = append(commands, run+" "+strings.Join(words, " "))
	}
	return strings.Join(commands, " && ")
}
