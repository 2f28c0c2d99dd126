package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
)

// rate is the share of some commits for which something holds.
type rate struct {
	name  string
	judge func(commit) (counts, holds bool)
}

func refused(v *verdict) (counts, holds bool) {
	return v != nil, v != nil && (v.TestsFail || len(v.SentBack) > 0)
}

// refusedAsUntested leaves out the commits whose remaining tests fail, which any check would refuse.
func refusedAsUntested(v *verdict) (counts, holds bool) {
	counts, holds = refused(v)
	return counts && !v.TestsFail, holds
}

// withTests limits a rate to the commits that come with tests.
func withTests(judge func(commit) (counts, holds bool)) func(commit) (counts, holds bool) {
	return func(c commit) (bool, bool) {
		counts, holds := judge(c)
		return counts && c.GrowsTests, holds
	}
}

func sentBack(c commit) (counts, holds bool) {
	return c.WithoutTests != nil, len(c.AsItWas.SentBack) > 0
}

func sentBackWithoutTests(c commit) (counts, holds bool) { return refused(c.WithoutTests) }

func sentBackWithoutAssertions(c commit) (counts, holds bool) { return refused(c.WithoutAssertions) }

const anyLine = "… of all that add a line to a test file"

var rates = []rate{
	{"ask a person", func(c commit) (bool, bool) { return true, c.AsItWas.Asks != "" }},
	{"ask, of those that only add to tests", func(c commit) (bool, bool) { return c.AddsToTests && !c.EditsTests, c.AsItWas.Asks != "" }},
	{"sent back, of those that come with tests", withTests(sentBack)},
	{anyLine, sentBack},
	{"sent back without their new tests", withTests(sentBackWithoutTests)},
	{"… where the old tests still pass", withTests(func(c commit) (bool, bool) { return refusedAsUntested(c.WithoutTests) })},
	{anyLine, sentBackWithoutTests},
	{"sent back without their new assertions", withTests(sentBackWithoutAssertions)},
	{"… where the tests still pass", withTests(func(c commit) (bool, bool) { return refusedAsUntested(c.WithoutAssertions) })},
	{"… or ask a person", withTests(func(c commit) (bool, bool) {
		counts, holds := refused(c.WithoutAssertions)
		return counts, holds || counts && c.WithoutAssertions.Asks != ""
	})},
	{anyLine, sentBackWithoutAssertions},
	{"sent back, of those that change code and add no test", func(c commit) (bool, bool) {
		return c.ChangesCode && !c.AddsToTests, len(c.AsItWas.SentBack) > 0
	}},
}

// printRates prints a row of a Markdown table for each rate. Commits whose own tests fail here are left out.
func printRates(file string) error {
	results, err := os.Open(file)
	if err != nil {
		return err
	}
	defer results.Close()
	var commits []commit
	var names []string
	failing := 0
	for decoder := json.NewDecoder(results); decoder.More(); {
		var c commit
		if err := decoder.Decode(&c); err != nil {
			return err
		}
		if c.AsItWas.TestsFail {
			failing++
			continue
		}
		if commits = append(commits, c); !slices.Contains(names, c.Repository) {
			names = append(names, c.Repository)
		}
	}
	fmt.Printf("%d commits of %v, and %d left out because their tests fail\n", len(commits), names, failing)
	for _, r := range rates {
		counted, held := map[string]int{}, map[string]int{}
		for _, c := range commits {
			counts, holds := r.judge(c)
			for _, name := range []string{c.Repository, ""} {
				if counts {
					counted[name]++
				}
				if counts && holds {
					held[name]++
				}
			}
		}
		fmt.Printf("| %s |", r.name)
		for _, name := range names {
			fmt.Printf(" %d of %d |", held[name], counted[name])
		}
		fmt.Printf(" %.0f%% |\n", 100*float64(held[""])/float64(max(counted[""], 1)))
	}
	return nil
}
