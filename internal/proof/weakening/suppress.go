package weakening

import (
	"path"
	"slices"
	"strings"

	"remit/internal/proof/testcode"
	"remit/internal/text/lazy"
)

// A directive starts its comment: one that is only mentioned suppresses nothing.
var suppression = lazy.Regexp(`(//|/\*+|#|<!--|--)\s*(nolint\b|lint:(file-)?ignore|#?nosec\b|revive:disable|(es|ox|ts|style)lint[-:]disable|eslint\s+[\w@/-]+:\s*["']?(off|0)|` +
	`@ts-(ignore|nocheck|expect-error)|biome-ignore|deno-lint-ignore|(istanbul|c8|v8) ignore|node:coverage (ignore|disable)|(?i:((ruff|flake8):\s*)?noqa)\b|` +
	`(type|pyright|ty|mypy):\s*ignore|pylint:\s*(disable|skip-file)|pragma:?\s*(no cover|warning disable)|nullable disable|ReSharper disable|NOSONAR|NOLINT|nosemgrep|` +
	`rubocop:disable|shellcheck disable)|\bSuppressMessage(Attribute)?\(|@Suppress(Warnings)?\(|#!?\[allow\(`)

func newSuppressions(before, after []source) []Finding {
	directives := func(f source) []testcode.Text {
		var found []testcode.Text
		for _, c := range f.Comments {
			if at := suppression().FindStringIndex(c.Source); at != nil {
				found = append(found, testcode.Text{Line: c.Line, Source: c.Source[at[0]:]})
			}
		}
		return found
	}
	return added(before, after, directives, Suppressed, "a new comment suppresses a check")
}

func isProse(file string) bool {
	return slices.Contains([]string{".md", ".mdx", ".rst", ".txt", ".adoc", ".json", ".jsonl", ".lock"}, strings.ToLower(path.Ext(file)))
}
