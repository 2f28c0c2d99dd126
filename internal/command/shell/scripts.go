package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// noteOutput remembers what a statement's redirections put into files, in case a later step runs one of them. steps
// are the steps of the statement.
func (w *walker) noteOutput(s *syntax.Stmt, files []string, output string, steps []Step) {
	downloads := slices.ContainsFunc(steps, func(s Step) bool { return among(first(s.args), "curl wget base64") })
	appends := slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.AppOut })
	for _, file := range files {
		switch {
		case downloads:
			w.contents[file] = unknown
		case output == unknown:
		case appends:
			w.work += len(w.contents[file]) >> 16 // so that a loop cannot fill memory
			w.contents[file] += "\n" + output
		default:
			w.contents[file] = output
		}
	}
}

// noteDownloads remembers the files that a download makes: those it names, or else those named after its URLs.
func (w *walker) noteDownloads(files, urls []string) {
	for _, url := range urls {
		address, _, _ := strings.Cut(url, "?")
		files = append(files, path.Base(address))
	}
	for _, file := range files {
		w.contents[w.absolute(file)] = unknown
	}
}

// runFile judges running a file that the same command line wrote or downloaded. shell is set if a shell reads the file,
// whatever its first line says.
func (w *walker) runFile(name string, shell bool) (v verdict) {
	code := w.contents[w.absolute(name)]
	shebang, _, _ := strings.Cut(code, "\n")
	switch {
	case code == unknown:
		return destroys("runs a file that was just downloaded")
	case code != "" && (shell || strings.HasPrefix(shebang, "#!") && strings.HasSuffix(shebang, "sh")):
		w.subshell(func() { v = w.script(code) })
	}
	return v
}
