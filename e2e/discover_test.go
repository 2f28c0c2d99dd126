//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/oracle"
	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
)

func TestDiscoverOnRealCode(t *testing.T) {
	npm := func(name string) func(*testing.T) string {
		return func(t *testing.T) string {
			return filepath.Join(thirdparty.Npm(t, "rxjs@7.8.2", "effect@4.2.1"), "node_modules", name, "src")
		}
	}
	type planted struct{ file, content, check string }
	for name, c := range map[string]struct {
		tree  func(*testing.T) string
		under string
		plant []planted // each breaks a rule that the project's maintainers keep
	}{
		"rxjs": {npm("rxjs"), "src", []planted{
			{"src/internal/util/planted.ts", "import { map } from '../operators/map';", "src-internal-layers"},
			{"src/internal/operators/planted.ts", "import { of } from '../../index';", "src-layers"},
			{"src/internal/Planted.ts", "export class planted_subject {}", "typescript-class-names"},
		}},
		"effect": {npm("effect"), "src", []planted{
			{"src/internal/planted.ts", `import * as Rpc from "../rpc/Rpc.ts"`, "src-internal-imports"},
			{"src/Function.ts", `import * as Array from "./Array.ts"`, "no-cycles"},
		}},
		"django": {discoverDjango, "django", []planted{
			{"django/utils/planted.py", "from django.db import models", "django-utils-imports"},
			{"django/db/planted.py", "from django.contrib.auth import models", "django-db-imports"},
			{"django/core/planted.py", "def getThing(): ...", "python-function-names"},
		}},
		"go": {discoverGoCmd, ".", []planted{
			{"internal/objabi/planted.go", "package objabi\nimport _ \"cmd/compile/internal/base\"", "layers"},
			{"compile/internal/types/planted.go", "package types\nimport _ \"cmd/compile/internal/ssa\"", "compile-internal-types-imports"},
			{"link/internal/ld/planted.go", "package ld\nfunc read_header() {}", "go-function-names"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			repo := remittest.NewFolder(t, nil)
			if err := os.CopyFS(repo.Path(c.under), os.DirFS(c.tree(t))); err != nil {
				t.Fatal(err)
			}
			repo.Git("init", "--quiet")
			repo.Remit("discover", "--write").OK()
			check := func() (res oracle.Result) {
				out := repo.Remit("check", "--json")
				if err := json.Unmarshal([]byte(out.Stdout), &res); err != nil || (out.Exit == 0) != res.Passed {
					t.Fatalf("exit %d, %v: %s", out.Exit, err, out.Stderr)
				}
				return res
			}
			if res := check(); !res.Passed || res.Proposed || len(res.Violations)+len(res.Skipped) > 0 {
				t.Fatalf("%s\n%v\n%v", res.Summary, res.Violations, res.Skipped)
			}
			for _, p := range c.plant {
				old, _ := os.ReadFile(repo.Path(p.file))
				repo.Write(p.file, p.content+"\n"+string(old))
			}
			res := check()
			for _, p := range c.plant {
				caught := func(v oracle.Violation) bool { return v.Check == p.check && strings.Contains(v.String(), p.file) }
				if res.Passed || !slices.ContainsFunc(res.Violations, caught) {
					t.Errorf("%s did not catch %s: %v", p.check, p.file, res.Faults())
				}
			}
		})
	}
}

func discoverDjango(t *testing.T) string {
	found, _ := filepath.Glob(filepath.Join(thirdparty.Conda(t, "django=6.0.3", "python=3.12"), "lib", "python3.*", "site-packages", "django"))
	if len(found) == 0 {
		t.Fatal("Django was not installed")
	}
	return found[0]
}

func discoverGoCmd(t *testing.T) string {
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(strings.TrimSpace(string(root)), "src", "cmd")
}
