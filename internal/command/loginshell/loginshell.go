// Package loginshell finds the PATH that a person has in their terminal. A
// desktop application starts its children without it, so they would find neither
// Homebrew's programs nor a version manager's.
package loginshell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Path returns the login shell's PATH, followed by any other entries of this process's PATH. If asking the shell
// fails, it returns only the latter, and the error.
func Path(ctx context.Context) (string, error) {
	login, err := ask(ctx)
	var dirs []string
	for _, dir := range slices.Concat(filepath.SplitList(login), filepath.SplitList(os.Getenv("PATH"))) {
		// A relative entry would find programs in whichever repository is being worked on.
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator)), err
}
