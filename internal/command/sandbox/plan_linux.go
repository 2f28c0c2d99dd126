package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"remit/internal/workspace"
)

// addMounts adds the mounts other than the overlays: caches, /tmp, and shared and hidden paths.
func (j *jail) addMounts(b Box, args, env []string) error {
	if b.NoNetwork {
		j.Ports = b.Ports
	}
	// Sharing a path inside a layer would let writes bypass the view.
	layered := func(path string) bool {
		return workspace.Within(b.Root, path) || b.GitDir != "" && workspace.Within(b.GitDir, path)
	}
	var shared []string
	for _, path := range resolve(caches(env)) {
		// Through a writable cache that contains the workspace, a program could replace the workspace.
		if !workspace.Within(path, b.Root) && (b.GitDir == "" || !workspace.Within(path, b.GitDir)) {
			shared = append(shared, path)
		}
	}
	configured := resolve(b.Writable)
	shared = append(shared, configured...)
	if !b.NoNetwork {
		shared = append(shared, resolve([]string{getenv(env, "SSH_AUTH_SOCK")})...)
	}
	shared = slices.DeleteFunc(shared, layered)

	var shown []string
	private := !layered("/tmp") && !slices.Contains(shared, "/tmp")
	if private {
		j.Mounts = append(j.Mounts, mount{Kind: writable, Target: "/tmp", Source: b.Temp})
		shown = namedInTemp(slices.Concat(args, env, []string{b.Root, b.GitDir}))
		for _, path := range shown {
			if !layered(path) && !slices.Contains(shared, path) {
				j.Mounts = append(j.Mounts, mount{Kind: readOnly, Target: path, Source: path, Optional: true})
			}
		}
	}
	j.share(shared)
	for _, socket := range serviceSockets() {
		unseen := private && workspace.Within("/tmp", socket) && !withinAny(shown, socket)
		if !unseen && !layered(socket) && !withinAny(configured, socket) && !slices.Contains(shared, socket) {
			j.Mounts = append(j.Mounts, mount{Kind: masked, Target: socket, Source: os.DevNull})
		}
	}
	profiles := slices.DeleteFunc(browserProfiles(env), func(dir string) bool { return withinAny(shared, dir) })
	return j.hide(slices.Concat([]string{b.State}, b.Hidden, profiles))
}

// browserProfiles lists the folders that hold the person's signed-in browser sessions, including the approval page's.
func browserProfiles(env []string) []string {
	home := getenv(env, "HOME")
	config := cmp.Or(getenv(env, "XDG_CONFIG_HOME"), home+"/.config")
	var dirs []string
	for _, name := range []string{"google-chrome", "chromium", "microsoft-edge", "BraveSoftware", "vivaldi", "mozilla"} {
		dirs = append(dirs, filepath.Join(config, name))
	}
	for _, name := range []string{".mozilla", "snap/firefox/common", "snap/chromium/common", ".var/app/org.mozilla.firefox", ".var/app/org.chromium.Chromium"} {
		dirs = append(dirs, filepath.Join(home, name))
	}
	return resolve(dirs)
}

// share makes paths writable. They must not contain links.
func (j *jail) share(paths []string) {
	for _, path := range paths {
		j.Mounts = append(j.Mounts, mount{Kind: writable, Target: path, Source: path})
	}
}

func (j *jail) hide(paths []string) error {
	for _, path := range paths {
		if path == "" {
			continue
		}
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			// Create it now, so that anything put there while the program runs is hidden too.
			err = os.MkdirAll(path, 0o700)
		}
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		switch {
		case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
			// If the user cannot reach or create the path, neither can the program.
		case err != nil:
			return err
		case info == nil || info.IsDir():
			j.Mounts = append(j.Mounts, mount{Kind: empty, Target: path})
		default:
			j.Mounts = append(j.Mounts, mount{Kind: masked, Target: path, Source: os.DevNull})
		}
	}
	return nil
}

// resolve returns the paths that exist, with links resolved.
func resolve(paths []string) []string {
	var found []string
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			continue // most do not exist, and Stat finds that out in one call, unlike EvalSymlinks
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(resolved) {
			found = append(found, resolved)
		}
	}
	return found
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return workspace.Within(dir, path) })
}

// namedInTemp lists the entries of the real /tmp that the texts mention. They stay visible, read-only, although the
// program has its own /tmp.
func namedInTemp(texts []string) []string {
	var found []string
	for _, text := range texts {
		for _, rest := range strings.Split(text, "/tmp/")[1:] {
			// The name ends either at a slash or at the end of a shell word; try both.
			for _, ends := range []string{"/", "/:;,&|<>()'\"` \t\n"} {
				path := filepath.Join("/tmp", rest[:strings.IndexAny(rest+"/", ends)])
				if filepath.Dir(path) != "/tmp" || slices.Contains(found, path) {
					continue
				}
				if info, err := os.Lstat(path); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
					found = append(found, path)
				}
			}
		}
	}
	return found
}

// serviceSockets lists the Unix sockets that a read-only mount would leave usable. Through a session bus, a terminal
// multiplexer or a container engine, a program could have another process write for it.
func serviceSockets() []string {
	table, _ := os.ReadFile("/proc/net/unix")
	// These two are mounted into containers, where /proc/net/unix does not list them.
	paths := append([]string{"/run/docker.sock", "/run/podman/podman.sock"}, boundPaths(string(table))...)
	slices.Sort(paths)
	return slices.DeleteFunc(resolve(slices.Compact(paths)), func(path string) bool {
		info, err := os.Lstat(path)
		lookup := withinAny([]string{"/run/systemd/resolve", "/run/systemd/userdb", "/run/nscd", "/var/lib/sss"}, path)
		return err != nil || info.Mode()&fs.ModeSocket == 0 || lookup || workspace.Within("/dev", path)
	})
}

// boundPaths reads the last column of /proc/net/unix.
func boundPaths(table string) []string {
	var paths []string
	for line := range strings.Lines(table) {
		if _, path, ok := strings.Cut(line, " /"); ok {
			paths = append(paths, "/"+strings.TrimSuffix(path, "\n"))
		}
	}
	return paths
}
