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
	case wantsDryRun(args):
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

// wantsDryRun reports whether the last flag on the subject turns a dry run on.
func wantsDryRun(args []string) (dry bool) {
	for i, arg := range beforeDashes(args) {
		name, value, _ := strings.Cut(strings.ToLower(arg), "=")
		switch {
		case !isFlag(arg):
		case among(name, "--no-dry-run --no-dryrun"):
			return false
		case among(strings.TrimLeft(name, "-"), "dry-run dryrun dry_run what-if whatif noop simulate pretend preview-only generate-cli-skeleton"):
			if !known(value) || among(value, "false none no off 0") || among(first(from(args, i+1)), "false none") {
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
	return !among(previous, "-y -q -v -vv -r -R -A -a") && !strings.HasPrefix(name, "no-") && !strings.HasPrefix(name, "all-") &&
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
