package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Rule is the config of a check: a pointer to one of this package's types.
type Rule interface {
	// String says what the rule asks, for the agent that has to keep it.
	String() string
	// prepare fills in defaults and refuses a rule that cannot mean anything.
	prepare() error
}

// Types returns an empty rule for each type of check, by name.
func Types() map[string]Rule {
	return map[string]Rule{
		"imports": &Imports{}, "layers": &Layers{}, "cycles": &Cycles{},
		"regex": &Regex{}, "file_exists": &FileExists{}, "command": &Command{},
		"naming": &Naming{}, "ast_check": &Metric{}, "ast": &Shape{},
		"calls": &Calls{}, "query": &Query{}, "lsp_query": &Symbols{},
	}
}

// unsupportedError marks a rule that is well formed, but that remit cannot run.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

// Mode says whether a pattern is wanted or unwanted.
type Mode string

// The modes.
const (
	Forbid  Mode = "forbid"
	Require Mode = "require"
)

// keyError is a mistake in the value of one key, whose line the loader finds.
type keyError struct{ key, cause string }

func (e *keyError) Error() string { return e.cause }

func list(items []string) string { return strings.Join(items, ", ") }

// EdgeFilter says which imports a rule on the import graph ignores.
type EdgeFilter struct {
	IgnoreTypeOnly bool `yaml:"ignore_type_only,omitempty" doc:"Ignore imports that only a type checker sees."`
	IgnoreLazy     bool `yaml:"ignore_lazy,omitempty" doc:"Ignore import() and Python imports inside a function."`
}

// Imports limits what files may import.
type Imports struct {
	Forbid     Globs `yaml:"forbid,omitempty" doc:"Paths or package names that may not be imported."`
	Allow      Globs `yaml:"allow,omitempty" doc:"The only paths or package names that may be imported, beside the standard library and the check's own files."`
	Transitive bool  `yaml:"transitive,omitempty" doc:"Follow imports through other files, and report the chain."`
	EdgeFilter `yaml:",inline"`
}

func (r *Imports) prepare() error {
	if len(r.Forbid) == 0 && r.Allow == nil {
		return errors.New("it needs forbid or allow")
	}
	return nil
}

func (r *Imports) String() string {
	var parts []string
	if r.Allow != nil {
		parts = append(parts, "Import only "+list(append(slices.Clone(r.Allow), "the standard library"))+".")
	}
	if len(r.Forbid) > 0 {
		parts = append(parts, "Do not import "+list(r.Forbid)+".")
	}
	if r.Transitive {
		parts = append(parts, "Imports through other files count too.")
	}
	return strings.Join(parts, " ")
}

// Layers orders parts of the code: a layer may import only those below it.
type Layers struct {
	Layers     []Layer `yaml:"layers" doc:"The layers, top first."`
	EdgeFilter `yaml:",inline"`

	// forbidden, if set, takes the place of the order.
	forbidden map[[2]string]bool
}

// Layer is a named part of the code.
type Layer struct {
	Name  string `yaml:"name"`
	Paths Globs  `yaml:"paths,flow"`
}

func (r *Layers) prepare() error {
	if len(r.Layers) < 2 {
		return errors.New("it needs at least two layers")
	}
	for i, l := range r.Layers {
		if l.Name == "" || len(l.Paths) == 0 {
			return &keyError{"layers", fmt.Sprintf("layer %d needs a name and paths", i+1)}
		}
		if slices.ContainsFunc(r.Layers[:i], func(above Layer) bool { return above.Name == l.Name }) {
			return &keyError{"layers", fmt.Sprintf("two layers are named %q", l.Name)}
		}
	}
	return nil
}

// Permits reports whether one layer may import another, given their indexes.
func (r *Layers) Permits(from, to int) bool {
	if r.forbidden != nil {
		return !r.forbidden[[2]string{r.Layers[from].Name, r.Layers[to].Name}]
	}
	return from <= to
}

func (r *Layers) String() string {
	var parts []string
	for i, l := range r.Layers {
		if r.forbidden == nil {
			parts = append(parts, fmt.Sprintf("%s (%s)", l.Name, list(l.Paths)))
			continue
		}
		for j, other := range r.Layers {
			if !r.Permits(i, j) {
				parts = append(parts, l.Name+" -> "+other.Name)
			}
		}
	}
	if r.forbidden != nil {
		return "No imports " + list(parts) + "."
	}
	return "A layer imports only those after it: " + strings.Join(parts, " > ") + "."
}

// Cycles forbids import cycles.
type Cycles struct {
	EdgeFilter `yaml:",inline"`
}

func (r *Cycles) prepare() error { return nil }
func (r *Cycles) String() string { return "No import cycles." }

// Regex forbids or requires a pattern in each file's text.
type Regex struct {
	Pattern         Pattern `yaml:"pattern" doc:"A regular expression; look-around is allowed."`
	Mode            Mode    `yaml:"mode,omitempty" enum:"forbid,require" doc:"The default is forbid."`
	Multiline       bool    `yaml:"multiline,omitempty" doc:"Search the whole file at once, so that a match may span lines."`
	CaseInsensitive bool    `yaml:"case_insensitive,omitempty"`
	CodeOnly        bool    `yaml:"code_only,omitempty" doc:"Ignore comments and strings, in the languages that remit parses."`

	search Pattern
}

func (r *Regex) prepare() (err error) {
	if r.Pattern.IsZero() {
		return errors.New("it needs a pattern")
	}
	r.Mode = cmp.Or(r.Mode, Forbid)
	// Line by line, a pattern that names a line end could never match.
	r.Multiline = r.Multiline || strings.Contains(r.Pattern.source, `\n`) || strings.Contains(r.Pattern.source, "(?s")
	flags := "(?m)"
	if r.CaseInsensitive {
		flags = "(?im)"
	}
	r.search, err = Compile(flags + r.Pattern.source)
	return err
}

// Search returns the pattern with the rule's flags.
func (r *Regex) Search() Pattern { return r.search }

func (r *Regex) String() string {
	if r.Mode == Require {
		return fmt.Sprintf("Each file must match `%s`.", r.Pattern)
	}
	return fmt.Sprintf("Nothing may match `%s`.", r.Pattern)
}

// FileExists requires or forbids files.
type FileExists struct {
	Required    Globs `yaml:"required_files,omitempty" doc:"Each glob must match a file."`
	Forbidden   Globs `yaml:"forbidden_files,omitempty" doc:"No file may match, unless git ignores it."`
	OnlyTracked bool  `yaml:"only_tracked,omitempty" doc:"Forbid only files that git tracks."`
}

func (r *FileExists) prepare() error {
	if len(r.Required)+len(r.Forbidden) == 0 {
		return errors.New("it needs required_files or forbidden_files")
	}
	return nil
}

func (r *FileExists) String() string {
	var parts []string
	if len(r.Required) > 0 {
		parts = append(parts, "Keep "+list(r.Required)+".")
	}
	if len(r.Forbidden) > 0 {
		parts = append(parts, "No file may match "+list(r.Forbidden)+".")
	}
	return strings.Join(parts, " ")
}

// Command runs a program and expects an exit code.
type Command struct {
	Command  string   `yaml:"command" doc:"A program if args is given, else a shell command."`
	Args     []string `yaml:"args,omitempty"`
	Dir      string   `yaml:"working_dir,omitempty" doc:"From the repository's root."`
	Timeout  int      `yaml:"timeout,omitempty" doc:"In seconds. The default is 120."`
	ExitCode int      `yaml:"expected_exit_code,omitempty"`
}

func (r *Command) prepare() error {
	r.Timeout = cmp.Or(r.Timeout, 120)
	switch {
	case strings.TrimSpace(r.Command) == "":
		return errors.New("it needs a command")
	case r.Timeout < 0:
		return &keyError{"timeout", "timeout must be a positive number of seconds"}
	case r.Dir != "" && !isLocal(r.Dir):
		return &keyError{"working_dir", "working_dir must be inside the repository"}
	}
	return nil
}

func (r *Command) String() string {
	return fmt.Sprintf("`%s` must exit with %d.", strings.Join(append([]string{r.Command}, r.Args...), " "), r.ExitCode)
}
