// Dist packs a built remit for release: an archive, an MCP bundle and their
// checksums. The archive also gets the remit-chat that lies beside the binary.
// Dist runs the binary for its version, completions and tools, so it packs only
// for the platform that it runs on. `make dist` calls it.
//
//	go run ./internal/cmd/dist BINARY FOLDER
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage, at the top of the checkout: go run ./internal/cmd/dist BINARY FOLDER")
	}
	if err := pack(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal("dist: ", err)
	}
}

// release is what both the archive and the bundle are made of.
type release struct {
	binary  string // the path of the built program
	version string
	program file
	legal   []file
}

func pack(ctx context.Context, binary, folder string) error {
	r, err := readRelease(ctx, binary)
	if err != nil {
		return err
	}
	archive, err := r.archive(ctx)
	if err != nil {
		return err
	}
	bundle, err := r.bundle(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, f := range []file{archive, bundle} {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(f.data), f.name)
	}
	for _, f := range []file{archive, bundle, {name: "checksums.txt", data: sums}} {
		path := filepath.Join(folder, f.name)
		if err := os.WriteFile(path, f.data, 0o644); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

func readRelease(ctx context.Context, binary string) (*release, error) {
	out, err := output(ctx, binary, "version", "--json")
	if err != nil {
		return nil, err
	}
	var built struct{ Version string }
	if err := json.Unmarshal(out, &built); err != nil {
		return nil, err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	notices, err := thirdPartyLicences(ctx, binary)
	return &release{
		binary: binary, version: built.Version,
		program: file{name: filepath.Base(binary), data: program, executable: true},
		legal:   []file{{name: "LICENSE", data: licence}, {name: "THIRD_PARTY_LICENSES", data: notices}},
	}, err
}

func (r *release) name() string {
	return fmt.Sprintf("remit_%s_%s_%s", strings.TrimPrefix(r.version, "v"), runtime.GOOS, runtime.GOARCH)
}

// bridge returns remit-chat, and the licences of its modules, which differ from remit's.
func (r *release) bridge(ctx context.Context) ([]file, error) {
	name := "remit-chat" + filepath.Ext(r.binary)
	path := filepath.Join(filepath.Dir(r.binary), name)
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	notices, err := thirdPartyLicences(ctx, path)
	return []file{{name: name, data: program, executable: true}, {name: "THIRD_PARTY_LICENSES_CHAT", data: notices}}, err
}

func (r *release) archive(ctx context.Context) (file, error) {
	bridge, err := r.bridge(ctx)
	if err != nil {
		return file{}, err
	}
	files := slices.Concat([]file{r.program, {name: "VERSION", data: []byte(r.version + "\n")}}, r.legal, bridge)
	for shell, name := range map[string]string{"bash": "remit.bash", "zsh": "_remit", "fish": "remit.fish", "powershell": "remit.ps1"} {
		script, err := output(ctx, r.binary, "completion", shell)
		if err != nil {
			return file{}, err
		}
		files = append(files, file{name: "completions/" + name, data: script})
	}
	for _, pattern := range []string{"README.md", "docs/*.*"} {
		pages, _ := fs.Glob(os.DirFS("."), pattern) // the patterns are well formed
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				return file{}, err
			}
			files = append(files, file{name: page, data: text})
		}
	}
	for i := range files {
		files[i].name = r.name() + "/" + files[i].name
	}
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.name, b.name) })
	if runtime.GOOS == "windows" {
		return zipOf(r.name()+".zip", files)
	}
	return tarOf(r.name()+".tar.gz", files)
}

func output(ctx context.Context, name string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}
