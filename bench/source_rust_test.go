//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"remit/internal/source"
	"remit/internal/testing/thirdparty"
)

// sourceCrate is a crate as Debian 12 packages it, and the features that rustc is given.
type sourceCrate struct{ name, version, revision, features string }

// sourceWorkspaces lists each crate after those that it depends on.
var sourceWorkspaces = map[string][]sourceCrate{
	"regex-syntax": {{"regex-syntax", "0.6.27", "1", ""}},
	"tokio": {
		{"pin-project-lite", "0.2.9", "1", ""}, {"memchr", "2.5.0", "1", "std"}, {"bytes", "1.2.1", "1", "std"},
		{"tokio", "1.24.2", "1", "rt sync time fs io-util io-std"},
	},
	"futures": {
		{"pin-project-lite", "0.2.9", "1", ""}, {"pin-utils", "0.1.0", "1", ""}, {"memchr", "2.5.0", "1", "std"}, {"slab", "0.4.4", "1+b1", "std"},
		{"futures-core", "0.3.21", "1", "std alloc"}, {"futures-task", "0.3.21", "1", "std alloc"}, {"futures-sink", "0.3.21", "1", "std alloc"},
		{"futures-io", "0.3.21", "1", "std"}, {"futures-channel", "0.3.21", "1", "std alloc sink"},
		{"futures-util", "0.3.21", "1", "std alloc sink io channel async-await"}, {"futures-executor", "0.3.21", "1", "std"},
	},
	"nom":       {{"memchr", "2.5.0", "1", "std"}, {"minimal-lexical", "0.2.1", "2", "std"}, {"nom", "7.1.1", "1", "std alloc"}},
	"itertools": {{"either", "1.6.1", "1", "use_std"}, {"itertools", "0.10.3", "1", "use_std use_alloc"}},
}

// BenchmarkSourceRightRust compares with the paths as rustc resolves them.
func BenchmarkSourceRightRust(b *testing.B) {
	for name, crates := range sourceWorkspaces {
		b.Run(name, func(b *testing.B) {
			root, out := b.TempDir(), b.TempDir()
			hir := sourceHIR{modules: map[string]string{}, items: map[string]bool{}, paths: map[sourcePair]bool{}, compiled: map[string]map[string]bool{}}
			manifest, externs := "[workspace]\n[patch.crates-io]\n", []string{"-L", out}
			for _, c := range crates {
				manifest += c.name + ` = { path = "` + c.name + "\" }\n"
				argv, library := append(c.unpack(b, root), externs...), strings.ReplaceAll(c.name, "-", "_")
				sourceRun(b, root, nil, append(argv, "--emit=metadata", "--out-dir", out)...)
				hir.dump(b, root, argv)
				externs = append(externs, "--extern", library+"="+filepath.Join(out, "lib"+library+".rmeta"))
			}
			sourceWrite(b, root, "Cargo.toml", manifest)
			hir.agreement(b, root).report(b)
		})
	}
}

// unpack copies the crate's library into a folder, and returns the command that compiles it.
func (c sourceCrate) unpack(b *testing.B, root string) []string {
	pkg := "librust-" + c.name + "-dev=" + c.version + "-" + c.revision
	dir := thirdparty.Install(b, "apt "+pkg, func(string) *exec.Cmd {
		return exec.CommandContext(b.Context(), "sh", "-c", "apt-get download "+pkg+" && dpkg -x *.deb .")
	})
	sourceCopy(b, filepath.Join(dir, "usr/share/cargo/registry", c.name+"-"+c.version), root, c.name, func(name string) bool {
		return name == "Cargo.toml" || strings.HasPrefix(name, "src/")
	})
	edition := "2015"
	if m := regexp.MustCompile(`(?m)^edition = "(\d+)"`).FindStringSubmatch(strings.Join(sourceLines(b, root, c.name+"/Cargo.toml"), "\n")); m != nil {
		edition = m[1]
	}
	argv := []string{"rustc", c.name + "/src/lib.rs", "--crate-type=lib", "--crate-name", strings.ReplaceAll(c.name, "-", "_"), "--edition", edition, "--cap-lints=allow"}
	for feature := range strings.FieldsSeq(c.features) {
		argv = append(argv, "--cfg", `feature="`+feature+`"`)
	}
	return argv
}

// sourceHIR is what rustc's tree of a program says, after macros are expanded and names resolved.
type sourceHIR struct {
	modules  map[string]string          // their files, by path
	items    map[string]bool            // by path
	paths    map[sourcePair]bool        // a file, and the definition that a path written in it names
	compiled map[string]map[string]bool // by file, the lines on which such a path starts
}

func (h sourceHIR) dump(b *testing.B, root string, argv []string) {
	cmd := exec.CommandContext(b.Context(), argv[0], append(argv[1:], "-Zunpretty=hir-tree")...)
	cmd.Dir, cmd.Env = root, append(os.Environ(), "RUSTC_BOOTSTRAP=1") // which lets a stable compiler take -Z
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		h.read(out)
		err = cmd.Wait()
	}
	if err != nil {
		b.Fatal(err)
	}
}

func (h sourceHIR) read(dump io.Reader) {
	definition := regexp.MustCompile(`^(?:res: )?DefId\(\d+:\d+ ~ (\w+)\[\w+\](\S*)\)`)
	written := regexp.MustCompile(`span: (\S+\.rs):(\d+):.*\(#0\)`) // other contexts are those of macros
	var owner, file string
	inPath := false
	lines := bufio.NewScanner(dump)
	for lines.Buffer(nil, 64<<20); lines.Scan(); {
		switch line := bytes.TrimSpace(lines.Bytes()); {
		case bytes.HasSuffix(line, []byte("=> OwnerNodes {")):
			m := definition.FindSubmatch(line)
			owner = string(m[1]) + string(m[2])
			h.items[owner] = true
		case bytes.HasPrefix(line, []byte("inner_span:")):
			if m := written.FindSubmatch(line); m != nil {
				h.modules[owner] = string(m[1])
			}
		case string(line) == "Path {" || string(line) == "path: Path {":
			lines.Scan()
			m := written.FindStringSubmatch(lines.Text())
			if inPath = m != nil; inPath {
				if file = m[1]; h.compiled[file] == nil {
					h.compiled[file] = map[string]bool{}
				}
				h.compiled[file][m[2]] = true
			}
		case !inPath:
		case bytes.HasPrefix(line, []byte("segments:")) || bytes.HasPrefix(line, []byte("res: Self")):
			inPath = false
		default:
			if m := definition.FindSubmatch(line); m != nil {
				h.paths[sourcePair{file, string(m[1]) + string(m[2])}] = true
			}
		}
	}
}

func (h sourceHIR) agreement(b *testing.B, root string) sourceAgreement {
	peer := map[sourcePair]bool{}
	for p := range h.paths {
		for name := p.to; name != ""; name = name[:max(strings.LastIndex(name, "::"), 0)] {
			if file := h.modules[name]; file != "" {
				peer[sourcePair{p.from, file}] = true
				break
			}
		}
	}
	built, declared := map[string]bool{}, map[sourcePair]bool{}
	for _, file := range h.modules {
		built[file] = true
	}
	for item := range h.items {
		at := max(strings.LastIndex(item, "::"), 0)
		declared[sourcePair{h.modules[item[:at]], item[at:]}] = true
	}
	return sourceAgreement{root: root, peer: peer, explainExtra: func(e source.Edge) string {
		target, name := strings.Join(sourceLines(b, root, e.To), "\n"), e.Specifier[strings.LastIndexByte(e.Specifier, ':')+1:]
		switch {
		case !built[e.From] || !built[e.To]:
			return "from or to a file that cfg left out of the build"
		case strings.Contains(target, "macro_rules! "+name):
			return "to a macro, which rustc has expanded by then"
		case !h.compiled[e.From][strconv.Itoa(e.Line)]:
			return "on a line that cfg or a macro left out, or in a macro's definition"
		case !declared[sourcePair{e.To, "::" + name}] && regexp.MustCompile(`\b(struct|enum|trait|type|fn|const|static) `+name+`\b`).MatchString(target):
			return "to an item that cfg left out"
		}
		return ""
	}}
}
