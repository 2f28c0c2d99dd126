package shell

import (
	"slices"
	"strings"
)

// runner judges package managers and task runners by what they are told to run.
func (w *walker) runner(name string, args []string) (verdict, bool) {
	switch name {
	case "npx", "pnpx", "bunx", "uvx":
		return w.packaged(args), true
	case "npm", "pnpm", "yarn", "bun":
		return w.javascript(name, args), true
	case "uv", "poetry", "pipenv", "pdm", "hatch", "rye", "pipx", "conda", "mamba", "micromamba", "pixi", "bundle", "mise":
		if p := leading(args, "-C --directory --project"); among(first(p.operands), "run exec") {
			return w.packaged(p.operands[1:]), true
		}
	case "go":
		if first(args) == "run" {
			p := leading(args[1:], "-tags -ldflags -gcflags -mod -C -exec")
			if len(p.operands) > 0 {
				return w.packaged(p.operands), true
			}
		}
	case "make", "gmake", "just", "task", "rake", "rails", "mix", "mage", "invoke", "gradle", "gradlew", "mvn", "mvnw", "sbt", "turbo", "nx", "composer", "artisan":
		if v, ok := lookUp(append([]string{name}, args...)); ok {
			return v, true
		}
		v := changes("runs the project's tasks")
		if among(name, "make gmake just") && options(args, "-C -f -I -j -o -W").has("-n --dry-run --just-print") {
			return v, true
		}
		targets := options(args, "-C -f -I -P -x -pl --file --directory --tests --filter").operands
		for _, target := range targets {
			if !strings.ContainsAny(target, "=/") {
				v = v.or(byName(target))
			}
			// What follows these is an argument, not another task.
			if among(target, "generate g require test") && among(name, "rails mix composer") || strings.HasPrefix(target, "make:") {
				break
			}
		}
		return v, true
	}
	return verdict{}, false
}

// packaged judges a program that a package manager fetches or finds.
func (w *walker) packaged(args []string) verdict {
	p := leading(args, "-p -c -n -w --package --call --name --with --from --python --group --extra --env-file --project --workspace")
	w.subshell(func() {
		if code := p.value("-c --call"); code != "" {
			w.script(code)
		} else if len(p.operands) > 0 {
			name := p.operands[0]
			if at := strings.LastIndex(name, "@"); at > 0 {
				name = name[:at]
			}
			w.call(append([]string{name}, p.operands[1:]...))
		}
	})
	return verdict{risk: Mutating, reason: "may install the program that it starts", wrapper: true}
}

func (w *walker) javascript(name string, args []string) verdict {
	valued := "-C -F --prefix --cwd --dir --filter --workspace --registry"
	if name == "npm" {
		valued += " -w"
	}
	command := leading(args, valued).operands
	if name == "yarn" && first(command) == "workspace" {
		command = from(command, 2)
	}
	if name == "yarn" && first(command) == "workspaces" && first(from(command, 1)) == "foreach" {
		command = leading(command[2:], "--from --include --exclude -j").operands
	}
	if among(first(command), "exec x dlx") {
		return w.packaged(command[1:])
	}
	explicit := among(first(command), "run run-script")
	if explicit {
		command = leading(command[1:], valued).operands
	} else if v, ok := lookUp(slices.Concat([]string{name}, command, globalFlag(args))); ok {
		return v
	}
	if len(command) == 0 {
		return changes("installs the project's packages")
	}
	v := byName(command[0])
	if name != "npm" {
		// The others run a package's program when no script has its name.
		if tool, ok := lookUp(command); ok {
			v = v.or(tool)
		}
	}
	return v
}

func globalFlag(args []string) []string {
	if leading(args, "").has("-g --global") {
		return []string{"-g"}
	}
	return nil
}
