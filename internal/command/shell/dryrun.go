package shell

import (
	"slices"
	"strings"
)

// ignoresLateFlags lists the programs that act all the same when --help or --dry-run follows their other arguments:
// they pass it on, or take it for an operand on some system.
const ignoresLateFlags = "ssh mosh sftp ftp telnet mail mailx sendmail mutt nc ncat socat service launchctl chroot pkill killall " +
	"shutdown halt poweroff reboot init telinit crontab mount umount diskutil sysctl date hostname tar"

// unlessOnlyShown lowers the verdict on a command that would be asked about, if its arguments tell the program to
// print its help or to make a dry run.
func unlessOnlyShown(name string, args []string, v verdict) verdict {
	switch {
	case v.risk < Destructive && !v.history, among(name, ignoresLateFlags) && len(args) > 1:
		return v
	case wantsHelp(args) && (args[0] != "-h" || !among(name, "shutdown halt poweroff reboot")):
		return verdict{reason: "only prints help"}
	case wantsDryRun(args, dryRunFlags(name, args)):
		return changes("only shows what it would do")
	}
	return v
}

func wantsHelp(args []string) bool {
	for i, arg := range beforeDashes(args) {
		// With more after it, -h usually names a host.
		if (arg == "--help" || arg == "-help" || arg == "-h" && i == len(args)-1) && !mayBeValue(args, i) {
			return true
		}
	}
	return false
}

// dryRunFlags returns the flags that make a command a dry run. Some programs ignore a flag that they do not know and
// act all the same, so the rarer spellings count only for the programs that have them.
func dryRunFlags(name string, args []string) string {
	switch name {
	case "cdk", "cdktf", "gh": // gh's dry run of a pull request may still push
		return ""
	case "npm", "pnpm", "yarn", "bun":
		if !among(first(args), "publish unpublish npm install i add uninstall update") {
			return ""
		}
	case "aws":
		return "--dry-run --dryrun --generate-cli-skeleton"
	case "az":
		return "--dry-run --dryrun --what-if"
	case "apt", "apt-get", "apk":
		return "--dry-run --simulate"
	case "pulumi":
		return "--preview-only"
	case "rclone":
		return "--dry-run -n"
	}
	return "--dry-run"
}

// wantsDryRun reports whether one of the flags is given, and not switched off again.
func wantsDryRun(args []string, flags string) (dry bool) {
	for i, arg := range beforeDashes(args) {
		name, value, _ := strings.Cut(arg, "=")
		switch {
		case among(name, "--no-dry-run --no-dryrun"):
			return false
		case among(name, flags):
			if !known(value) || among(strings.ToLower(value), "false f none no off 0") || among(first(from(args, i+1)), "false none") {
				return false
			}
			dry = dry || !mayBeValue(args, i)
		}
	}
	return dry
}

// beforeDashes returns the arguments up to "--", after which none is a flag.
func beforeDashes(args []string) []string {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[:i]
	}
	return args
}

// mayBeValue reports whether args[i] follows a flag that could take it as its value. Without the program's grammar,
// only the flags that are switches by convention are known not to.
func mayBeValue(args []string, i int) bool {
	if i == 0 || !isFlag(args[i-1]) || strings.Contains(args[i-1], "=") {
		return false
	}
	previous := args[i-1]
	name := strings.TrimLeft(previous, "-")
	return !among(previous, "-y -q -v -vv -A") && !strings.HasPrefix(name, "no-") && !strings.HasPrefix(name, "all-") &&
		!among(name, "all force yes recursive quiet silent verbose debug json delete prune purge remove install wait atomic prod "+
			"production global auto-approve create-namespace server-side overwrite provenance progress insecure dry-run dryrun")
}

// isValue reports whether args[i] follows a flag that takes a value by convention.
func isValue(args []string, i int) bool {
	if !mayBeValue(args, i) {
		return false
	}
	previous := args[i-1]
	return among(previous, "-k -t -m -n -o -p -g -u -e -c") || among(last(nameWords(previous)),
		"name id title body message description comment text label tag filter grep match pattern include exclude only skip ignore "+
			"select file path dir output format type target mode user profile project namespace group branch query rule feature features")
}
