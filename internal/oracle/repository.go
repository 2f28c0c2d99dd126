package oracle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"remit/internal/command/shell"
	"remit/internal/source"
	"remit/internal/spec/contract"
)

// Runner runs a shell command in a folder, given from the root, until the
// context ends. An error means that it could not be run.
type Runner func(ctx context.Context, command, dir string) (exitCode int, output string, err error)

func unwritten(context.Context, string, string) (int, string, error) {
	return 0, "", errors.New("a command cannot see content that is not written yet")
}

// concerns reports whether a check on the whole repository applies: it selects some file, and no other contract has
// overridden it.
func (r *run) concerns(c *contract.Check) bool {
	if r.graph == nil {
		return true
	}
	overridden := func(f *source.File) bool {
		return slices.ContainsFunc(c.Overridden, func(s contract.Selector) bool { return s.Selects(f.Path, f.Language) })
	}
	return slices.ContainsFunc(r.files, func(f *source.File) bool { return c.Selects(f.Path, f.Language) }) &&
		(len(c.Overridden) == 0 || !slices.ContainsFunc(r.files, overridden))
}

func checkFiles(ctx context.Context, r *run, c *contract.Check, rule *contract.FileExists) (found []finding) {
	if !r.concerns(c) {
		return nil
	}
	for _, f := range r.files {
		// A forbidden file such as a private key has no language, so only the paths in applies_to count.
		leftOut := func(s contract.Selector) bool { return !s.SelectsPath(f.Path) }
		if !r.isTarget(f.Path) || !rule.Forbidden.Match(f.Path) || slices.ContainsFunc(c.Selectors, leftOut) {
			continue
		}
		if !rule.OnlyTracked || r.ws.Git == nil || r.ws.Git.Tracks(ctx, f.Path) {
			found = append(found, finding{
				check: c, file: f.Path, key: "forbidden " + f.Path, fix: "Delete it, or have git ignore it.",
				message: "this file is forbidden (" + rule.Forbidden.Best(f.Path) + ")",
			})
		}
	}
	if r.graph == nil || r.targets != nil && !r.changes {
		return found
	}
	for _, glob := range rule.Required {
		if !slices.ContainsFunc(r.files, func(f *source.File) bool { return contract.Globs{glob}.Match(f.Path) }) && !r.ignoredFile(glob) {
			found = append(found, finding{check: c, file: glob, key: "required " + glob, message: "a required file is missing", fix: "Add " + glob + "."})
		}
	}
	return found
}

// ignoredFile reports whether a path that the graph lacks is nevertheless on disk.
func (r *run) ignoredFile(path string) bool {
	_, err := os.Stat(r.ws.Path(path))
	return err == nil && !r.targets[path]
}

const (
	outputTail   = 1500
	exitNotFound = 127 // from the shell
)

// commandApplies reports whether a command applies to a target. A deleted target counts, because the remaining files
// may have needed it.
func (r *run) commandApplies(rule *contract.Command) bool {
	for path := range r.targets {
		if slices.ContainsFunc(r.rules.state(path).steps, func(s *step) bool { return s.rule == rule }) {
			return true
		}
	}
	return slices.ContainsFunc(r.rules.steps, func(s *step) bool { return s.rule == rule && r.active[s] })
}

func runCommand(ctx context.Context, r *run, c *contract.Check, rule *contract.Command) []finding {
	if r.noCommands || !r.commandApplies(rule) || !r.concerns(c) {
		return nil
	}
	if r.runner == nil {
		return []finding{cannotRun(c, "commands need a sandbox here; a person can run them with `remit check`")}
	}
	command := rule.Command
	if len(rule.Args) > 0 {
		command = shell.Quote(rule.Command)
	}
	for _, arg := range rule.Args {
		command += " " + shell.Quote(arg)
	}
	limited, cancel := context.WithTimeout(ctx, time.Duration(rule.Timeout)*time.Second)
	defer cancel()
	code, output, err := r.runner(limited, command, rule.Dir)
	if output = strings.TrimSpace(output); len(output) > outputTail {
		output = "…" + strings.ToValidUTF8(output[len(output)-outputTail:], "")
	}
	switch {
	case limited.Err() != nil:
		return []finding{cannotRun(c, "`%s` did not finish in %d s", command, rule.Timeout)}
	case err != nil:
		return []finding{cannotRun(c, "%v", err)}
	case code == rule.ExitCode:
		return nil
	case code == exitNotFound:
		return []finding{cannotRun(c, "`%s` needs a program that is not installed: %s", command, output)}
	}
	// The finding has no key, because in a baseline it would excuse every later failure.
	message := strings.TrimSpace(fmt.Sprintf("`%s` exited with %d, not %d\n%s", command, code, rule.ExitCode, output))
	return []finding{{check: c, file: c.File, line: c.Line, message: message, fix: "Fix what the command reports."}}
}
