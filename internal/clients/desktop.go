package clients

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

func init() {
	register(Client{
		Name: Desktop, Title: "Claude Desktop", Next: "Quit Claude Desktop and start it again.", order: 10,
		parts:        []part{desktopServer{}},
		userSettings: func(string) []string { return desktopFiles() },
	})
}

// desktopServer is remit's entry in Claude Desktop's settings.
type desktopServer struct{}

// file returns the first of the app's files that exists, or else the first.
func (desktopServer) file() string {
	files := desktopFiles()
	for _, file := range files {
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	return cmp.Or(files...)
}

// desktopFiles lists the places in which the app looks for its settings, in order. On Windows it is an MSIX package, to
// which the system shows a private copy of AppData in front of the real one.
func desktopFiles() (files []string) {
	var dirs []string
	if local := os.Getenv("LOCALAPPDATA"); runtime.GOOS == "windows" && local != "" {
		packages, _ := fs.Glob(os.DirFS(local), "Packages/Claude_*")
		for _, name := range packages {
			dirs = append(dirs, filepath.Join(local, name, "LocalCache", "Roaming"))
		}
	}
	if dir, err := os.UserConfigDir(); err == nil {
		dirs = append(dirs, dir)
	}
	for _, dir := range dirs {
		files = append(files, filepath.Join(dir, "Claude", "claude_desktop_config.json"))
	}
	return files
}

func (desktopServer) add(data []byte, o Options) ([]byte, error) {
	return editEntry(data, "mcpServers", func(entry node, args []string) error {
		if len(args) == 0 || args[0] != "serve" {
			args = []string{"serve"}
		}
		// A folder that has gone would keep the server from starting.
		for _, root := range roots(args) {
			if _, err := os.Stat(root); errors.Is(err, os.ErrNotExist) {
				i := slices.Index(args, root)
				args = slices.Delete(args, i-1, i+1)
			}
		}
		for _, root := range o.Roots {
			if !slices.Contains(roots(args), root) {
				args = append(args, "--root", root)
			}
		}
		entry.set("command", o.Binary)
		entry.set("args", args)
		env, err := entry.ensure("env", "{}")
		if err != nil {
			return err
		}
		env.set("PATH", o.Path)
		return restoreEnvironment(entry, displayVariables, os.Getenv)
	})
}

func roots(args []string) (roots []string) {
	for i := 1; i < len(args); i++ {
		if args[i-1] == "--root" {
			roots = append(roots, args[i])
		}
	}
	return roots
}

func (desktopServer) remove(data []byte) ([]byte, error) {
	return server{key: "mcpServers"}.remove(data)
}

func (desktopServer) problem(data []byte) (problem string) {
	_, err := editEntry(data, "mcpServers", func(entry node, args []string) error {
		var command string
		entry.decode("command", &command)
		if _, err := exec.LookPath(command); err != nil || !filepath.IsAbs(command) {
			return fmt.Errorf("it starts %q, which is not the absolute path of a program", command)
		}
		if len(roots(args)) == 0 {
			return errors.New("it names no --root")
		}
		for _, root := range roots(args) {
			if _, err := os.Stat(root); err != nil {
				return fmt.Errorf("its root %s is gone", root)
			}
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return ""
}
