package shell

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/text/winpath"
)

// Write is a change that a command's text shows.
type Write struct {
	Path   string `json:"path"` // absolute
	Delete bool   `json:"delete,omitempty"`
	To     string `json:"to,omitempty"`  // where a deleted file is moved to
	Dir    bool   `json:"dir,omitempty"` // the change is to files beneath Path
}

// target is a write before the file system has been consulted.
type target struct {
	path   string
	delete bool
	to     string // the destination of a move
	source string // what is copied, moved or linked to path
	link   bool
	into   bool // path is a folder, whether or not it exists yet
	onto   bool // path is the new name, even if it is a folder
}

// Writes lists the changes that the command names outright, with cd followed
// and globs matched against the files that exist now. It leaves out paths that
// depend on a program's output, and all that programs write of their own accord.
func (a *Analysis) Writes() []Write {
	var writes []Write
	seen := map[Write]bool{}
	add := func(w Write) {
		if !seen[w] {
			seen[w] = true
			writes = append(writes, w)
		}
	}
	for _, t := range a.targets {
		for _, file := range matches(t.path) {
			if t.source == "" {
				info, err := os.Lstat(file)
				if err == nil || !t.delete || seen[Write{Path: file}] {
					add(Write{Path: file, Delete: t.delete, To: t.destinationOf(file), Dir: err == nil && info.IsDir()})
				}
				continue
			}
			into := !t.onto && (t.into || isDir(file))
			sources := matches(t.source)
			if len(sources) == 0 {
				add(Write{Path: file, Dir: into})
			}
			for _, source := range sources {
				destination := file
				if into {
					destination = filepath.Join(file, filepath.Base(source))
				}
				add(Write{Path: destination, Dir: !t.link && isDir(source)})
			}
		}
	}
	return writes
}

// destinationOf returns the path that a moved file gets, or "" if it is not
// moved or that is not known.
func (t target) destinationOf(file string) string {
	to := filepath.FromSlash(t.to)
	if to == "" || !known(to) {
		return ""
	} else if !t.onto && (t.into || isDir(to)) {
		return filepath.Join(to, filepath.Base(file))
	}
	return to
}

// matches returns the files that a path with globs in it may mean.
func matches(pattern string) []string {
	file := filepath.FromSlash(pattern)
	if !known(file) {
		return nil
	}
	if _, err := os.Lstat(file); err == nil || !strings.ContainsAny(file, "*?") {
		return []string{file} // brackets alone are more often a route's name than a glob
	}
	found, _ := filepath.Glob(file) // a malformed glob matches nothing
	return slices.DeleteFunc(found, func(match string) bool {
		return strings.HasPrefix(filepath.Base(match), ".") && !strings.HasPrefix(filepath.Base(file), ".")
	})
}

func isDir(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.IsDir()
}

// absolute resolves a path against the current folder.
func (w *walker) absolute(file string) string {
	file = winpath.Native(file)
	if !path.IsAbs(file) && !filepath.IsAbs(file) && !strings.HasPrefix(file, unknown) {
		file = w.dir + "/" + file
	}
	clean := filepath.ToSlash(filepath.Clean(file))
	if !known(file) && known(clean) {
		return unknown // ".." must not cancel what is unknown
	}
	return clean
}

func beneath(file, dir string) bool {
	return file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/")
}

func device(file string) bool { return beneath(file, "/dev") && !beneath(file, "/dev/shm") }

// write notes files that a command creates or changes.
func (w *walker) write(files ...string) verdict {
	v := reads()
	for _, name := range files {
		switch file := w.absolute(name); {
		case name == "" || name == "-" || beneath(file, "/dev/fd") || among(file, "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/zero"):
		case beneath(file, "/dev/tcp") || beneath(file, "/dev/udp"):
			v = v.or(request("", true, []string{strings.TrimPrefix(file[len("/dev/tcp"):], "/")}))
		case device(file):
			v = v.or(destroys("writes to a device"))
		default:
			w.result.targets = append(w.result.targets, target{path: file})
			v = v.or(w.writing(file))
		}
	}
	return v
}

// writing judges a write by its place: the user's and the system's settings
// are no part of a project, unless the project lives among them.
func (w *walker) writing(file string) verdict {
	if w.belongsToMachine(file) {
		return destroys(changesMachine)
	}
	return changes("writes a file")
}

func (w *walker) belongsToMachine(file string) bool {
	settings := strings.Fields("/etc /usr /opt /bin /sbin /lib /lib64 /boot /proc /sys /srv /var/lib /var/log /var/spool /var/www /Library /System")
	if drive := filepath.VolumeName(file); drive != "" {
		settings = []string{drive + "/Windows", drive + "/Program Files", drive + "/Program Files (x86)", drive + "/ProgramData"}
	}
	if rest, ok := strings.CutPrefix(file, w.variable("HOME")+"/."); ok && !beneath(rest, "cache") {
		top, _, _ := strings.Cut(rest, "/")
		settings = append(settings, w.variable("HOME")+"/."+top)
	}
	return slices.ContainsFunc(settings, func(dir string) bool { return beneath(file, dir) && !beneath(w.start, dir) })
}

// remove notes files that a command deletes.
func (w *walker) remove(files ...string) verdict {
	for _, file := range files {
		if file != "" {
			w.result.targets = append(w.result.targets, target{path: w.absolute(file), delete: true})
		}
	}
	if w.disposable(files) {
		return changes("deletes only temporary files and build output")
	}
	return destroys("deletes files")
}

// disposable reports whether nothing is lost with the files.
func (w *walker) disposable(files []string) bool {
	return !slices.ContainsFunc(files, func(name string) bool {
		file := w.absolute(name)
		if inside, ok := strings.CutPrefix(file, w.start+"/"); ok {
			return !Rebuildable(inside)
		}
		return beneath(w.start, file) || !w.temporary(file) && (!w.nearby(name) || !Rebuildable(path.Base(file)))
	})
}

// nearby reports whether a path is probably in the project, whose root may be above the starting folder. Elsewhere a
// folder named like build output may be a deployed program.
func (w *walker) nearby(name string) bool {
	file := w.absolute(name)
	if beneath(file, w.start) || strings.HasPrefix(file, unknown) {
		return true
	}
	relative := !path.IsAbs(name) && !filepath.IsAbs(name)
	return relative && beneath(w.dir, w.start) && beneath(file, path.Dir(w.start))
}

// temporary reports whether a file is in a temporary folder, and not in the
// part of it that holds the project.
func (w *walker) temporary(file string) bool {
	for _, dir := range []string{filepath.ToSlash(filepath.Clean(os.TempDir())), "/tmp", "/var/tmp", "/private/tmp"} {
		if rest, ok := strings.CutPrefix(file, dir+"/"); ok {
			top, _, _ := strings.Cut(rest, "/")
			own, _, _ := strings.Cut(strings.TrimPrefix(w.start, dir+"/"), "/")
			return top != "*" && top != unknown && !wildcard(top, own)
		}
	}
	return false
}

// Rebuildable reports whether a path from the project's root, with slashes, is
// or lies in a known build, dependency or cache folder, or is a compiler's or a
// test runner's output.
func Rebuildable(file string) bool {
	inSource := false
	for name := range strings.SplitSeq(file, "/") {
		if among(name, "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .venv venv .eggs htmlcov "+
			".next .nuxt .svelte-kit .turbo .parcel-cache .vite .angular .nyc_output .cache .gradle .dart_tool .build _build CMakeFiles DerivedData") ||
			strings.HasSuffix(name, ".egg-info") {
			return true
		}
		// These are also ordinary names for a package of source code.
		if !inSource && among(name, "dist build target out obj coverage") {
			return true
		}
		inSource = inSource || among(name, "src lib app cmd internal pkg test tests docs scripts")
	}
	return among(path.Ext(file), ".pyc .pyo .o .class .tsbuildinfo .tmp") ||
		among(path.Base(file), ".DS_Store .coverage .eslintcache coverage.out cover.out coverage.xml nohup.out a.out")
}
