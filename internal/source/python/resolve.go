package python

import (
	"path"
	"slices"
	"strings"

	"remit/internal/source/lang"
)

type resolver struct {
	tree     lang.Tree
	searches lang.Memo[string, search]
	projects lang.Memo[string, search]
	files    lang.Memo[string, string]
	tops     lang.Memo[string, bool]

	projectRoots lang.Memo[string, []string]
	extending    lang.Memo[string, bool]
}

// Resolver implements lang.Language.
func (Language) Resolver(tree lang.Tree) lang.Resolver { return &resolver{tree: tree} }

func (r *resolver) Resolve(file string, scan lang.Scan) ([]lang.Edge, []lang.Problem) {
	if len(scan.Refs) == 0 {
		return nil, nil
	}
	dir := path.Dir(file)
	s := r.searches.Get(dir, r.search)
	edges := make([]lang.Edge, 0, len(scan.Refs))
	statement := 0 // where the edges of the present line start
	for _, ref := range scan.Refs {
		var e lang.Edge
		if ref.Specifier[0] == '.' {
			e = r.relative(s, dir, ref)
		} else {
			e = r.absolute(s, ref)
		}
		e.From = file
		if len(edges) > 0 && edges[len(edges)-1].Line != e.Line {
			statement = len(edges)
		}
		if e.To != file && !slices.Contains(edges[max(statement, len(edges)-64):], e) {
			edges = append(edges, e)
		}
	}
	return edges, s.problems
}

func (r *resolver) relative(s search, dir string, ref lang.Ref) lang.Edge {
	module := strings.TrimLeft(ref.Specifier, ".")
	target := path.Join(dir, strings.Repeat("../", len(ref.Specifier)-len(module)-1), strings.ReplaceAll(module, ".", "/"))
	for _, root := range s.roots {
		if rest, ok := strings.CutPrefix(target, root+"/"); ok || root == "." && target != "." && !lang.Escapes(target) {
			ref.Specifier = strings.ReplaceAll(rest, "/", ".")
			break
		}
	}
	e, _ := r.at(target, ref)
	return e
}

func (r *resolver) absolute(s search, ref lang.Ref) lang.Edge {
	top, _, _ := strings.Cut(ref.Specifier, ".")
	standard := strings.Contains(standardLibrary, " "+top+" ")
	missing := ref.Edge("", lang.ToOutside, top)
	if ref.Name != "" && ref.Name != "*" {
		missing.Specifier += "." + ref.Name // which may be a module
	}
	if standard {
		missing.Kind = lang.ToStandard
	}
	for i, root := range s.roots {
		// Only a script's own folder comes before the standard library.
		if standard && (i > 0 || !s.script) {
			break
		}
		home := path.Join(root, top)
		regular := r.module(home) != ""
		if !regular && (standard || !r.tops.Get(home, r.tree.IsDir)) {
			continue
		}
		e, found := r.at(path.Join(root, strings.ReplaceAll(ref.Specifier, ".", "/")), ref)
		if found && ref.Name != "" && r.extendsPath(e.To) {
			missing = e // unless another part of the namespace has a module of that name
			break
		} else if found {
			return e
		}
		// A folder without __init__.py may be unrelated to a third-party package of the same name.
		if regular && missing.Kind != lang.ToMissing {
			missing = e
		}
	}
	if !standard && (ref.Specifier != top || ref.Name != "") {
		if e, found := r.portion(s, ref); found {
			return e
		}
	}
	return missing
}

// at resolves a reference to the module whose path, without extension, is target.
func (r *resolver) at(target string, ref lang.Ref) (e lang.Edge, found bool) {
	if ref.Name != "" && ref.Name != "*" {
		if file := r.module(path.Join(target, ref.Name)); file != "" {
			ref.Specifier = strings.TrimSuffix(ref.Specifier, ".") + "." + ref.Name
			return ref.Edge("", lang.ToFile, file), true
		}
	}
	if file := r.module(target); file != "" {
		return ref.Edge("", lang.ToFile, file), true
	}
	if inner := path.Join(target, strings.TrimSuffix(ref.Name, "*")); r.holdsPython(inner) {
		return ref.Edge("", lang.ToMissing, inner), true // a namespace package, which has no file
	}
	return ref.Edge("", lang.ToMissing, target), false
}

func (r *resolver) holdsPython(dir string) bool {
	return slices.ContainsFunc(r.tree.List(dir), func(name string) bool { return Language{}.Name(name) != "" })
}

// module returns the file of a module or regular package, or "".
func (r *resolver) module(target string) string {
	return r.files.Get(target, func(target string) string {
		for _, suffix := range []string{"/__init__.py", ".py", "/__init__.pyi", ".pyi"} {
			if file := strings.TrimPrefix(target+suffix, "./"); r.tree.IsFile(file) {
				return file
			}
		}
		return ""
	})
}

// standardLibrary lists the top-level modules of Python 3.8 to 3.14.
const standardLibrary = " __future__ __main__ _thread abc aifc annotationlib argparse array ast asynchat asyncio asyncore atexit audioop" +
	" base64 bdb binascii binhex bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys" +
	" compileall compression concurrent configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm" +
	" decimal difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions" +
	" ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib imaplib imghdr imp" +
	" importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox mailcap marshal math mimetypes" +
	" mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode operator optparse os" +
	" ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd" +
	" py_compile pyclbr pydoc pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets select selectors" +
	" shelve shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat" +
	" statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib tempfile termios" +
	" textwrap threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle types typing unicodedata" +
	" unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport" +
	" zlib zoneinfo "
