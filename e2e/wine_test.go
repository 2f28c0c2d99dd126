//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/testing/remittest"
)

// wine is a Wine prefix with remit's Windows binary at C:\remit\remit.exe.
type wine struct {
	drive string // C:\
	env   []string
}

const (
	remitExe = `C:\remit\remit.exe`
	mingw    = "x86_64-w64-mingw32-gcc"
)

func newWine(t *testing.T) wine {
	for _, program := range []string{"wine", mingw} {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatalf("%v; Debian has it in wine, wine64, wine64-preloader and gcc-mingw-w64-x86-64-win32", err)
		}
	}
	host := remittest.NewFolder(t, nil)
	w := wine{drive: host.Path("prefix/drive_c"), env: []string{
		"HOME=" + host.Home, "PATH=/usr/bin:/bin", "LANG=C.UTF-8", "BROWSER=none", "WINEPREFIX=" + host.Path("prefix"), `WINEPATH=C:\remit`,
		"WINEDEBUG=-all,err+all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=",
	}}
	host.Env = w.env
	// Wine's own processes would keep the pipes of whichever command started them, so they start here, and stay.
	t.Cleanup(func() { host.Run("sh", "-c", "wineserver --kill; wineserver --wait") })
	host.Run("sh", "-ec", "mkdir prefix; exec >log 2>&1; wineserver --persistent; wine wineboot --init").OK()

	source := host.In(remittest.ModuleRoot())
	source.Env = append(os.Environ(), "CGO_ENABLED=1", "GOOS=windows", "GOARCH=amd64", "CC="+mingw)
	source.Run("go", "build", "-tags", "wine", "-ldflags", "-s -w -checklinkname=0 -extldflags -static", "-o", w.drive+"/remit/", "./cmd/remit").OK()
	source.Run(mingw, "-shared", "-o", w.drive+"/windows/system32/bcryptprimitives.dll", "e2e/testdata/prng.c", "-ladvapi32").OK()
	source.Run(mingw, "-o", w.drive+"/remit/hold.exe", "e2e/testdata/hold.c").OK()
	return w
}

// windowsFolder is a folder on drive C, which the test can also reach directly.
type windowsFolder struct {
	*remittest.Repo
	Native string // as Windows spells it
}

func (w wine) folder(t *testing.T, files remittest.Files) windowsFolder {
	name := "My Work/" + filepath.Base(t.Name())
	f := windowsFolder{&remittest.Repo{T: t, Dir: filepath.Join(w.drive, name), Env: slices.Clone(w.env)}, `C:\` + strings.ReplaceAll(name, "/", `\`)}
	for path, content := range files {
		f.Write(path, content)
	}
	return f
}

// Remit runs the Windows binary.
func (f windowsFolder) Remit(args ...string) remittest.Output {
	f.T.Helper()
	return f.Run("wine", append([]string{remitExe}, args...)...)
}

// start runs a Windows program as an MCP server.
func (f windowsFolder) start(command ...string) *remittest.Client {
	cmd := f.Command("wine", command...)
	cmd.Stderr = f.T.Output()
	return remittest.Dial(f.T, &mcp.CommandTransport{Command: cmd}, remittest.Options{})
}

// variable returns one of Windows's variables.
func (f windowsFolder) variable(name string) string {
	return strings.TrimSpace(f.Run("wine", "cmd", "/c", "echo", "%"+name+"%").OK())
}

// onHost returns the path by which the test reaches a file on drive C.
func (w wine) onHost(native string) string {
	return w.drive + strings.ReplaceAll(native[len("C:"):], `\`, "/")
}
