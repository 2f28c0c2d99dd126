// Package instrument asks test runners for coverage, or to run only some tests, without changing the user's command.
//
// It works through the environment: a wrapper of the go command in PATH, a preload in NODE_OPTIONS, and a sitecustomize
// module in PYTHONPATH. Each reads the request from the folder $REMIT_COVERAGE, and leaves its report there. None of
// them relaxes a setting of the user's, such as a coverage threshold, so a run that would fail still fails.
package instrument

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/modfile"
)

//go:embed hooks
var hooks embed.FS

// Request is what to ask of the runners. Paths are relative to Root.
type Request struct {
	Root  string
	Cover []string // the files whose coverage is wanted
	Focus *Focus   // nil to run every test
	// Mutants are the values of $REMIT_MUTANT with which each of Go's test programs is run as well.
	Mutants []int
	// CopyOf is the workspace of which Root is a copy, if it is one. Python's editable installs point there.
	CopyOf string
}

// Focus narrows a run to some tests. A runner that remit cannot narrow runs them all.
type Focus struct {
	Names      []string // a JavaScript or Python test file runs if its name contains one of these
	GoPackages []string // folders
	GoTests    []string // functions; all, if there are none
}

// Hooks is a request, installed for one run of a command.
type Hooks struct {
	// Dir holds the hooks and their reports. The command must be able to write it.
	Dir string

	request Request
	started time.Time // by the file system's clock
}

// Install writes the hooks into a temporary folder, which Close removes.
func Install(r Request) (*Hooks, error) {
	dir, err := os.MkdirTemp("", "remit-coverage-")
	if err != nil {
		return nil, err
	}
	h := &Hooks{Dir: dir, request: r}
	if err := h.write(); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// Close removes the hooks and their reports.
func (h *Hooks) Close() error { return os.RemoveAll(h.Dir) }

func (h *Hooks) write() error {
	files, err := fs.Sub(hooks, "hooks")
	if err != nil {
		return err
	}
	root, err := filepath.EvalSymlinks(h.request.Root)
	if err != nil {
		return err
	}
	request := map[string]any{"root": root, "copyOf": h.request.CopyOf}
	cover := []string{}
	for _, file := range h.request.Cover {
		cover = append(cover, filepath.Join(root, file))
	}
	request["cover"] = cover
	var packages strings.Builder
	if focus := h.request.Focus; focus != nil {
		request["focus"] = focus.Names
		for _, folder := range focus.GoPackages {
			packages.WriteString(filepath.Join(root, folder) + "\n")
		}
	}
	encoded, _ := json.Marshal(request) // plain values cannot fail
	err = errors.Join(
		os.CopyFS(h.Dir, files), os.Chmod(h.path("bin/go"), 0o755), os.Mkdir(h.path("out"), 0o755),
		os.WriteFile(h.path("go-packages"), []byte(packages.String()), 0o644), os.WriteFile(h.path("request.json"), encoded, 0o644),
	)
	if err != nil {
		return err
	}
	info, err := os.Stat(h.path("request.json"))
	if err == nil {
		h.started = info.ModTime()
	}
	return err
}

func (h *Hooks) path(name string) string { return filepath.Join(h.Dir, filepath.FromSlash(name)) }

// Env returns a command's environment with the variables that load the hooks.
func (h *Hooks) Env(env []string) []string {
	value := func(name string) string {
		for _, entry := range slices.Backward(env) {
			if key, v, _ := strings.Cut(entry, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
				return v
			}
		}
		return ""
	}
	prepend := func(name, dir string) string {
		return strings.TrimSuffix(name+"="+dir+string(os.PathListSeparator)+value(name), string(os.PathListSeparator))
	}
	extend := func(name, more string) string { return name + "=" + strings.TrimSpace(value(name)+" "+more) }
	added := []string{"REMIT_COVERAGE=" + h.path("out")}
	r := h.request
	var goPackages []string
	for _, file := range r.Cover {
		if name := h.goImportPath(file); name != "" && !slices.Contains(goPackages, path.Dir(name)) {
			goPackages = append(goPackages, path.Dir(name))
		}
	}
	if r.Focus != nil && len(r.Focus.GoTests) > 0 { // Vet has passed the real code, and would only slow each mutant.
		added = append(added, extend("GOFLAGS", "-vet=off -test.run=^("+strings.Join(r.Focus.GoTests, "|")+")$"))
	}
	switch {
	case runtime.GOOS != "windows" && (len(goPackages) > 0 || r.Focus != nil && len(r.Focus.GoPackages) > 0):
		added = append(added, prepend("PATH", h.path("bin")), "REMIT_GO_COVER="+strings.Join(goPackages, ","),
			"REMIT_GO_MUTANTS="+strings.Trim(fmt.Sprint(r.Mutants), "[]"))
	case len(goPackages) > 0: // The wrapper is a shell script. Without it, each package is covered only by its own tests.
		added = append(added, extend("GOFLAGS", "'-test.coverprofile="+h.path("out/go.out")+"'"))
	}
	if r.Focus != nil || slices.ContainsFunc(r.Cover, isScript) {
		added = append(added, extend("NODE_OPTIONS", "--require "+strconv.Quote(h.path("node.cjs"))))
	}
	if r.Focus != nil || r.CopyOf != "" || slices.ContainsFunc(r.Cover, isPython) {
		added = append(added, prepend("PYTHONPATH", h.path("python")))
	}
	if r.Focus != nil {
		added = append(added, extend("PYTEST_ADDOPTS", "-p remit_focus"))
	}
	if r.CopyOf != "" { // The copy links to the user's dependencies, which nothing may install anew.
		added = append(added, "UV_NO_SYNC=1", "npm_config_verify_deps_before_run=false", "pnpm_config_verify_deps_before_run=false")
	}
	return slices.Concat(env, added)
}

func isPython(file string) bool { return path.Ext(file) == ".py" }

func isScript(file string) bool {
	return slices.Contains([]string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"}, path.Ext(file))
}

// goImportPath returns the name that Go's profile gives a file, or "" if the file is not Go in a module.
func (h *Hooks) goImportPath(file string) string {
	if path.Ext(file) != ".go" {
		return ""
	}
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		if data, err := os.ReadFile(filepath.Join(h.request.Root, dir, "go.mod")); err == nil {
			return path.Join(modfile.ModulePath(data), strings.TrimPrefix(file, dir+"/"))
		}
	}
	return ""
}
