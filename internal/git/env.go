package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// configVariable carries the settings of `git -c`. Of two values, the later wins.
const configVariable = "GIT_CONFIG_PARAMETERS"

// Env returns the environment in which the runner starts git.
func (r Runner) Env() []string {
	env := append(neverWaiting(WithoutLocation(os.Environ())), "LC_ALL=C")
	for _, v := range [][2]string{
		{"GIT_DIR", r.GitDir},
		{"GIT_WORK_TREE", r.WorkTree},
		{"GIT_INDEX_FILE", r.Index},
		{"GIT_OBJECT_DIRECTORY", r.ObjectDir},
		{"GIT_ALTERNATE_OBJECT_DIRECTORIES", r.alternates()},
	} {
		if v[1] != "" {
			env = append(env, v[0]+"="+v[1])
		}
	}
	if r.NoReplace {
		env = append(env, "GIT_NO_REPLACE_OBJECTS=1")
	}
	if r.AsRemit {
		env = append(env, "GIT_AUTHOR_NAME=remit", "GIT_AUTHOR_EMAIL=remit@localhost",
			"GIT_COMMITTER_NAME=remit", "GIT_COMMITTER_EMAIL=remit@localhost")
	}
	if r.Buffered {
		env = append(env, "GIT_FLUSH=0")
	}
	if r.NoInheritedConfig {
		env = without(env, configVariable)
	}
	if r.NoHooks {
		env = withConfig(env, "core.hooksPath="+os.DevNull, "core.fsmonitor=false",
			"core.safecrlf=false", "core.splitIndex=false", "core.ignoreStat=false")
	}
	return withConfig(env, r.Config...)
}

// alternates lists the folders from which git reads objects besides the one that it
// writes to. Each is quoted, because a path may contain the list's separator.
func (r Runner) alternates() string {
	var dirs []string
	if r.ObjectDir != "" && r.Repo.CommonDir != "" {
		dirs = append(dirs, filepath.Join(r.Repo.CommonDir, "objects"))
	}
	if r.ExtraObjectDir != "" {
		dirs = append(dirs, r.ExtraObjectDir)
	}
	for i, dir := range dirs {
		dirs[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(dir) + `"`
	}
	return strings.Join(dirs, string(os.PathListSeparator))
}

// Unattended returns env with git's settings for a governed command, which may run
// git itself. Nobody is there to use an editor, and background maintenance would be
// killed halfway when the command ends.
func Unattended(env []string) []string {
	env = append(neverWaiting(env), "GIT_EDITOR=true")
	return withConfig(env, "gc.auto=0", "maintenance.auto=false")
}

// neverWaiting keeps git from asking for a password, and from locking the index
// during a command that only reads.
func neverWaiting(env []string) []string {
	return append(slices.Clip(env), "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0")
}

// WithoutLocation returns env without the variables by which an enclosing git
// command, such as one that runs a hook, points git at its own repository.
func WithoutLocation(env []string) []string {
	return without(env, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// withConfig adds settings after those that env already has, so that they win.
func withConfig(env []string, settings ...string) []string {
	if len(settings) == 0 {
		return env
	}
	all := ""
	for _, entry := range env {
		if inherited, ok := strings.CutPrefix(entry, configVariable+"="); ok {
			all = inherited
		}
	}
	for _, setting := range settings {
		all += " '" + strings.ReplaceAll(setting, "'", `'\''`) + "'"
	}
	return append(without(env, configVariable), configVariable+"="+strings.TrimSpace(all))
}
