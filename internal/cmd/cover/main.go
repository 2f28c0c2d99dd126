// Cover prints the statement coverage of each package in a profile, and fails
// if a package or the total is under its floor. `make cover` runs it.
//
//	cover PROFILE [NAME=PERCENT]...
//
// NAME is a package's folder, or "total".
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/cover"
)

const total = "total"

// notProduct lists the folders that are not part of remit itself.
var notProduct = []string{"bench/", "e2e/", "internal/cmd/", "internal/testing/"}

type count struct{ covered, statements int }

func (c count) percent() float64 { return 100 * float64(c.covered) / float64(c.statements) }

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: cover PROFILE [NAME=PERCENT]...")
	}
	if err := run(os.Stdout, os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, profile string, floors []string) error {
	files, err := cover.ParseProfiles(profile)
	if err != nil {
		return err
	}
	counts := countByPackage(files)
	var sum count
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		printRow(out, name, counts[name])
		sum.covered += counts[name].covered
		sum.statements += counts[name].statements
	}
	printRow(out, total, sum)
	counts[total] = sum

	var failures []error
	for _, floor := range floors {
		failures = append(failures, checkFloor(counts, floor))
	}
	return errors.Join(failures...)
}

func countByPackage(files []*cover.Profile) map[string]count {
	counts := map[string]count{}
	for _, file := range files {
		name := strings.TrimPrefix(file.FileName, "remit/")
		if slices.ContainsFunc(notProduct, func(dir string) bool { return strings.HasPrefix(name, dir) }) {
			continue
		}
		c := counts[path.Dir(name)]
		for _, block := range file.Blocks {
			c.statements += block.NumStmt
			if block.Count > 0 {
				c.covered += block.NumStmt
			}
		}
		counts[path.Dir(name)] = c
	}
	return counts
}

func printRow(out io.Writer, name string, c count) {
	fmt.Fprintf(out, "%-40s %5.1f%% of %d\n", name, c.percent(), c.statements)
}

func checkFloor(counts map[string]count, floor string) error {
	name, number, _ := strings.Cut(floor, "=")
	least, err := strconv.ParseFloat(number, 64)
	switch c := counts[name]; {
	case err != nil:
		return fmt.Errorf("the floor %q is not NAME=PERCENT", floor)
	case c.statements == 0:
		return fmt.Errorf("%s has a floor, but no statements in the profile", name)
	case c.percent() < least:
		return fmt.Errorf("%s is at %.2f%%, under its floor of %s%%", name, c.percent(), number)
	}
	return nil
}
