package shell

import (
	"slices"
	"strings"
)

// container judges the command that a container is told to run, if the container can reach anything that lasts: it is
// already running, belongs to a composition, or has a volume.
func (w *walker) container(name string, args []string) (v verdict) {
	if !among(name, "docker podman nerdctl docker-compose podman-compose") {
		return v
	}
	const global = "-f -p -H -c --file --project-name --profile --env-file --context --host"
	command := leading(args, global).operands
	composed := strings.HasSuffix(name, "compose") || first(command) == "compose"
	if among(first(command), "compose container") {
		command = leading(command[1:], global).operands
	}
	p := leading(from(command, 1), "-e -v -w -u -p -l -m -h --env --env-file --volume --mount --workdir --user --publish --label --name "+
		"--network --entrypoint --platform --index --memory --cpus --hostname --add-host --volumes-from --security-opt --cap-add --cap-drop --device --gpus --pull --restart")
	lasts := first(command) == "exec" || first(command) == "run" && (composed || p.has("-v --volume --mount --volumes-from"))
	if among(first(command), "stop restart pause") && slices.Contains(p.operands, unknown) {
		return destroys("stops containers that are only known when it runs")
	}
	if first(command) == "run" && (hasFlag("--privileged", command) || slices.ContainsFunc(p.values("-v --volume"), func(v string) bool { return strings.HasPrefix(v, "/:") })) {
		v = destroys("gives a container the whole machine")
	}
	if !lasts {
		return v
	}
	// The command's paths are the container's, so its steps and writes are kept apart.
	outside := w.result
	w.result = &Analysis{}
	w.subshell(func() { w.call(from(p.operands, 1)) })
	for _, step := range w.result.Steps {
		if step.Risk >= Destructive && step.Reason != changesMachine {
			v = v.or(verdict{risk: step.Risk, reason: "runs a command in a container that " + step.Reason})
		}
	}
	if w.result.PersonOnly != "" {
		outside.PersonOnly = w.result.PersonOnly
	}
	w.result = outside
	return v
}

// afterDashes follows the command that an unknown program is given after "--", as in "secrets run -- make deploy".
func (w *walker) afterDashes(args []string) {
	own := beforeDashes(args)
	command := from(args, len(own)+1)
	starts := slices.ContainsFunc(own, func(arg string) bool { return among(arg, "run exec") })
	if mainVerb(own).meaning != developing && (subcommand(first(command)) || starts && known(first(command)) && !isFlag(first(command))) {
		w.subshell(func() { w.call(command) })
	}
}

// spawned follows the commands that a piece of code starts with a literal string or list.
func (w *walker) spawned(code string) {
	for _, match := range spawningCode().FindAllStringSubmatch(code, 32) {
		command := match[1] + match[2] + strings.ReplaceAll(match[3], ",", " ")
		w.subshell(func() { w.script(command) })
	}
}
