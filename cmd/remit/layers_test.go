package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"remit/internal/testing/remittest"
)

// A package that no layer names would be free to import anything.
func TestTheLayersContractNamesEveryPackage(t *testing.T) {
	t.Parallel()
	root := os.DirFS(remittest.ModuleRoot())
	data, err := fs.ReadFile(root, ".orchestration/contracts/architecture.contract.yaml")
	must(t, err)
	var contract struct {
		Checks []struct {
			Config struct{ Layers []struct{ Paths []string } }
		}
	}
	must(t, yaml.Unmarshal(data, &contract))
	named := map[string]bool{}
	for _, layer := range contract.Checks[0].Config.Layers {
		for _, dir := range layer.Paths {
			named[dir] = true
		}
	}

	packages := map[string]bool{}
	must(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "testdata" || name != "." && strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if path.Ext(name) == ".go" {
			packages[path.Dir(name)] = true
		}
		return err
	}))
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		if !named[dir] {
			t.Errorf("no layer names %s", dir)
		}
		delete(named, dir)
	}
	for dir := range named {
		t.Errorf("a layer names %s, which is no package", dir)
	}
}
