package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/internal/testing/remittest"
)

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(filepath.Join(remittest.ModuleRoot(), "docs", "*.md"))
	must(t, err)
	link, heading, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for _, page := range append(pages, filepath.Join(remittest.ModuleRoot(), "README.md")) {
		text, err := os.ReadFile(page)
		must(t, err)
		for _, to := range link.FindAllStringSubmatch(string(text), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(to[1], filepath.Base(page))))
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == to[2]
			}
			if err != nil || to[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(target), -1), isAnchor) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), to[0])
			}
		}
	}
}
