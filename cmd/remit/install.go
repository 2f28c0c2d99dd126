package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/clients"
	"remit/internal/command/loginshell"
	"remit/internal/text/term"
	"remit/internal/workspace"
)

func init() {
	register(setup, installCommand)
	register(setup, uninstallCommand)
}

func installCommand(a *app) *cobra.Command {
	var o clients.Options
	var preview bool
	cmd := &cobra.Command{
		Use:   "install CLIENT",
		Short: "Register remit and its hooks in a client's settings",
		Long: "CLIENT is one of " + strings.Join(clients.Names(), ", ") + `.

claude-desktop is set up for this user, and takes --root once for each repository or folder
of repositories. The others are set up in the project, in files that can be committed.`,
		Args: oneClient, ValidArgs: clients.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			client, err := clients.Find(args[0])
			if err == nil {
				err = a.locateInstall(client, &o)
			}
			if err != nil {
				return err
			}
			if preview {
				return a.previewInstall(client, o)
			}
			return a.install(client, o)
		},
	}
	cmd.Flags().BoolVar(&preview, "print", false, "print what would be added, and change nothing")
	cmd.Flags().BoolVar(&o.NoHooks, "no-hooks", false, "register only the MCP server")
	cmd.Flags().BoolVar(&o.NoShell, "no-shell", runtime.GOOS == "windows", "start remit directly and not through sh, for a team with Windows machines")
	return cmd
}

func oneClient(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one client: " + strings.Join(clients.Names(), ", "))
	}
	return nil
}

// locateInstall fills in the places that a client's settings refer to.
func (a *app) locateInstall(client clients.Client, o *clients.Options) (err error) {
	if client.Name != clients.Desktop || len(a.roots) == 0 {
		if o.Root, err = a.projectRoot(); err != nil {
			return err
		}
		o.Roots = []string{o.Root}
	}
	if client.Name != clients.Desktop {
		return nil
	}
	for _, root := range a.roots {
		ws, err := workspace.At(root)
		if err != nil {
			return err
		}
		o.Roots = append(o.Roots, ws.Root)
	}
	o.Path = loginshell.Absolute(os.Getenv("PATH"))
	o.Binary, err = ownPath()
	return err
}

func (a *app) projectRoot() (string, error) {
	dir, err := a.dir()
	if err != nil {
		return "", err
	}
	ws, err := workspace.Around(dir)
	if err != nil {
		return "", err
	}
	return ws.Root, nil
}

// ownPath returns the path of this binary. It prefers the one on the PATH, since
// a package manager's link stays valid after an upgrade.
func ownPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath("remit"); err == nil {
		ours, _ := os.Stat(self)
		theirs, _ := os.Stat(onPath)
		if os.SameFile(ours, theirs) {
			return onPath, nil
		}
	}
	return self, nil
}

// previewInstall prints the settings that install would write. File names go to
// standard error, so that the settings can be piped.
func (a *app) previewInstall(client clients.Client, o clients.Options) error {
	edits, err := client.Preview(o)
	for _, e := range edits {
		a.errs.Printf("%s", a.errs.Paint(term.Faint, "# "+e.Name))
		a.out.Printf("%s", strings.TrimSuffix(string(e.After), "\n"))
	}
	return err
}

func (a *app) install(client clients.Client, o clients.Options) error {
	if err := governance.PersonOnly("run `remit install`"); err != nil {
		return err
	}
	edits, err := client.Install(o)
	if err == nil {
		err = clients.Apply(edits)
	}
	if err != nil {
		return err
	}
	if !a.printEdits(edits) {
		a.out.Printf("remit is already installed in %s.", client.Title)
		return nil
	}
	a.out.Printf("\n%s", client.Next)
	if client.Name == clients.Desktop {
		return nil
	}
	if _, err := exec.LookPath("remit"); err != nil {
		a.out.Printf("%s remit is not on your PATH, where these settings look for it.", a.out.Paint(term.Yellow, "Warning:"))
	}
	if _, err := os.Stat(filepath.Join(o.Root, workspace.Orchestration)); err != nil {
		a.out.Printf("Nothing is governed here until you run `remit setup`.")
	}
	return nil
}

// printEdits lists the files that changed, and reports whether there were any.
func (a *app) printEdits(edits []clients.Edit) (changed bool) {
	for _, e := range edits {
		verb := "updated"
		switch {
		case !e.Changed():
			continue
		case len(e.Before) == 0:
			verb = "created"
		case len(e.After) == 0:
			verb = "removed"
		}
		changed = true
		a.out.Printf("%s %s", a.out.Paint(term.Green, verb), e.Name)
	}
	return changed
}

func uninstallCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall [CLIENT]",
		Short: "Remove remit from a client's settings",
		Long: `Without CLIENT, removes remit from all of this project's client settings. claude-desktop, whose
settings serve other repositories too, must be named. .orchestration/ stays as it is.`,
		Args: cobra.MaximumNArgs(1), ValidArgs: clients.Names(),
		RunE: func(_ *cobra.Command, names []string) (err error) {
			if err := governance.PersonOnly("run `remit uninstall`"); err != nil {
				return err
			}
			root := ""
			if !slices.Equal(names, []string{clients.Desktop}) {
				if root, err = a.projectRoot(); err != nil {
					return err
				}
			}
			if len(names) == 0 {
				for _, client := range clients.All() {
					if client.Name != clients.Desktop && client.Inspect(root).Installed {
						names = append(names, client.Name)
					}
				}
			}
			return a.uninstall(root, names)
		},
	}
}

func (a *app) uninstall(root string, names []string) error {
	changed := false
	for _, name := range names {
		client, err := clients.Find(name)
		if err != nil {
			return err
		}
		edits, err := client.Uninstall(root)
		if err == nil {
			err = clients.Apply(edits)
		}
		if err != nil {
			return err
		}
		changed = a.printEdits(edits) || changed
	}
	if !changed {
		a.out.Printf("There was nothing of remit's to take out.")
	}
	return nil
}
