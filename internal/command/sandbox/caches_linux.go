package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// caches lists the folders that toolchains must write to, including those into which they fetch the version of themselves
// that a project pins. It leaves out those that hold settings or programs on the PATH, such as ~/.cargo/bin.
func caches(env []string) []string {
	home := getenv(env, "HOME")
	if !filepath.IsAbs(home) {
		return nil
	}
	at := func(variable, fallback string) string {
		return cmp.Or(getenv(env, variable), filepath.Join(home, fallback))
	}
	under := func(dir string, names ...string) []string {
		for i, name := range names {
			names[i] = filepath.Join(dir, name)
		}
		return names
	}
	data := at("XDG_DATA_HOME", ".local/share")
	gopath, _, _ := strings.Cut(at("GOPATH", "go"), ":")
	var dirs []string
	for _, tool := range []struct {
		program string
		dirs    []string
	}{
		{"sh", []string{at("XDG_CACHE_HOME", ".cache")}},
		{"go", []string{filepath.Join(gopath, "pkg"), getenv(env, "GOMODCACHE"), getenv(env, "GOCACHE")}},
		{"npm", []string{cmp.Or(getenv(env, "NPM_CONFIG_CACHE"), at("npm_config_cache", ".npm"))}},
		{"pnpm", under(cmp.Or(getenv(env, "PNPM_HOME"), filepath.Join(data, "pnpm")), "store", ".tools")},
		{"corepack", []string{getenv(env, "COREPACK_HOME")}},
		{"yarn", append(under(home, ".yarn/berry"), getenv(env, "YARN_CACHE_FOLDER"))},
		{"bun", under(home, ".bun/install/cache")},
		{"pip", []string{getenv(env, "PIP_CACHE_DIR")}},
		{"uv", []string{getenv(env, "UV_CACHE_DIR"), cmp.Or(getenv(env, "UV_PYTHON_INSTALL_DIR"), filepath.Join(data, "uv/python"))}},
		{"cargo", under(at("CARGO_HOME", ".cargo"), "registry", "git")},
		{"rustup", under(at("RUSTUP_HOME", ".rustup"), "toolchains", "downloads", "tmp", "update-hashes")},
		{"mvn", under(home, ".m2/repository", ".m2/wrapper")},
		{"gradle", under(at("GRADLE_USER_HOME", ".gradle"), "caches", "wrapper", "daemon", "native", ".tmp", "jdks")},
		{"dotnet", []string{at("NUGET_PACKAGES", ".nuget/packages"), filepath.Join(data, "NuGet")}},
	} {
		used := sync.OnceValue(func() bool { return installed(tool.program, env) })
		for _, dir := range tool.dirs {
			if !filepath.IsAbs(dir) {
				continue
			}
			// Create the cache now, because a toolchain's first run could not do so in a read-only home.
			if _, err := os.Stat(dir); err == nil || used() && os.MkdirAll(dir, 0o700) == nil {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func installed(program string, env []string) bool {
	return slices.ContainsFunc(filepath.SplitList(getenv(env, "PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, program))
		return err == nil
	})
}
