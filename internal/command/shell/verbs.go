package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"remit/internal/text/lazy"
)

// meaning is what a verb on a command line says about the command.
type meaning int

const (
	noVerb     meaning = iota
	reading            // shows something
	inspecting         // usually shows or fetches something, but also names groups of commands, as in "logs delete"
	developing         // is ordinary work on a project
	operating          // is ordinary in a project, and a change on a hosted service
	changing           // matters when it is aimed at a server
	disrupting         // stops, replaces or overwrites something that is in use
	deleting
	publishing
)

// vocabulary has the verbs of each meaning.
var vocabulary = [...]string{
	reading: "list ls get show describe view cat read explain inspect help print whoami exists stat head tail lsd lsl lsf lsjson",
	inspecting: "status info logs log history version versions search find query diff compare top stats size du tree about usage doctor " +
		"validate verify check plan preview export dump download wait watch url hash count lookup events releases completion what access",
	developing: "test tests lint fmt format build compile generate gen new scaffold template bench typecheck dev serve commit grep",
	operating:  "add install init run start up exec execute invoke call ssh connect open login logout link unlink tag merge close approve use switch reload",
	changing: "create set update upgrade edit patch modify change sync mirror enable activate grant assign resize migrate move mv copy cp " +
		"rename attach insert submit trigger send post mb import register transfer lock unlock archive clean cleanup compact reassign " +
		"regenerate recover rebuild resume renew swap replace provision bootstrap",
	disrupting: "stop kill quit shutdown reboot restart halt poweroff disable deactivate suspend pause drain cordon detach down cancel " +
		"rotate roll rollback revert undo downgrade restore failover scale recreate overwrite seal put write alter apply off " +
		"deallocate reimage invalidate abandon",
	deleting: "delete del destroy remove rm rmi rmr rb drop purge prune wipe erase nuke truncate flush flushall flushdb forget expire " +
		"discard reset clear uninstall unregister deregister decommission terminate teardown revoke unset evict expunge obliterate",
	publishing: "deploy undeploy redeploy publish unpublish push upload promote",
}

// alsoNouns lists the verbs that also name groups of commands, as in "restore describe" and "run list".
const alsoNouns = "run deploy restore import transfer lock tag link trigger sync mirror archive update upgrade patch change build " +
	"template upload push rollback failover connect login call exec"

// discardingStatement matches an argument that is a statement for a database.
var discardingStatement = lazy.Regexp(`(?i)(^|;|^-[\w-]+=)\s*(drop\s+(table|database|schema|index|view|keyspace|user|role|measurement)\s|` +
	`truncate\s+table\s|delete\s+from\s|alter\s+table\s+\S+\s+(drop|delete)\s)|\.(destroy_all|delete_all|dropDatabase|deleteMany)\b`)

func meaningOf(word string) meaning {
	for m, verbs := range vocabulary {
		if strings.Contains(verbs, word) && among(word, verbs) {
			return meaning(m)
		}
	}
	return noVerb
}

// subcommand reports whether an argument could be a subcommand, rather than a path, a sentence or a class's name.
func subcommand(arg string) bool {
	other := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_:", r)
	}
	return arg != "" && unicode.IsLower(rune(arg[0])) && !strings.ContainsFunc(arg, other) || among(arg, "DELETE PUT")
}

// verb is a known verb on a command line.
type verb struct {
	word    string
	meaning meaning
	whole   bool // it is a whole argument, not a part of one as in "delete-job"
	after   int  // how many possible subcommands follow it
}

// verbsIn lists the verbs of a command in order.
func verbsIn(args []string) (verbs []verb) {
	subcommands := 0
	for i, arg := range beforeDashes(args) {
		// Only the first word after the flags is taken for a verb even where it may be a flag's value.
		doubtful := mayBeValue(args, i) && (subcommands > 0 || slices.ContainsFunc(args[i+1:], subcommand))
		if !subcommand(arg) || isValue(args, i) && (doubtful || meaningOf(arg) > inspecting) {
			continue
		}
		if !doubtful {
			subcommands++
		}
		for _, word := range nameWords(arg) {
			// A harmless verb at the end of a name, as in "app-logs", says nothing of the command.
			trusted := !doubtful && !strings.Contains(arg, "-"+word)
			if m := meaningOf(word); m > developing || m != noVerb && trusted {
				verbs = append(verbs, verb{word, m, word == strings.ToLower(arg), -subcommands})
			}
		}
	}
	for i := range verbs {
		verbs[i].after += subcommands
	}
	return verbs
}

// mainVerb finds the verb that says what a command does. That is the first, since later words name what it acts on,
// unless the first can also be the name of a group of commands.
func mainVerb(args []string) (main verb) {
	for _, next := range verbsIn(args) {
		switch {
		case main.meaning == noVerb, main.meaning == inspecting && next.meaning != developing:
			main = next
		case main.meaning == inspecting:
		case main.meaning == deleting, main.whole && !among(main.word, alsoNouns):
			return main
		case next.whole && among(next.word, "list show describe get view"), next.meaning == deleting && next.whole,
			main.meaning == operating && next.meaning > operating:
			return next
		}
		if main.meaning == reading || main.meaning == developing && !among(main.word, "build template") {
			break
		}
	}
	return main
}

// onlyLooks judges a command of a program that usually changes a service or the machine, if its verb says otherwise.
func onlyLooks(args []string) (verdict, bool) {
	switch main := mainVerb(args); {
	case main.meaning == reading:
		return reads(), true
	case main.meaning != inspecting || main.after > 1:
	case main.word == "query" && !slices.ContainsFunc(args, onlySelects):
	case among(main.word, "export dump") && slices.ContainsFunc(args, bucket):
	default:
		return changes("shows or downloads something"), true
	}
	return verdict{}, false
}

func bucket(arg string) bool { return oneOf("*s3://*|*gs://*|*az://*", arg) }

// byVerbs judges a program that no rule knows by its name, its subcommands and its flags.
func byVerbs(written string, args []string) verdict {
	name := program(written)
	v := byName(written)
	if selectsTestsOrFiles(name) {
		return v
	}
	acts := actionOf(wordsOfProgram(name), args)
	if acts.risk == Destructive && aimedAtServer(args) {
		acts.risk = Outward
	}
	return v.or(unlessOnlyShown(name, args, acts))
}

func wordsOfProgram(name string) []string { return nameWords(strings.TrimSuffix(name, path.Ext(name))) }

// selectsTestsOrFiles reports whether a program is named like a test runner, a linter or a formatter, whose operands
// are never verbs.
func selectsTestsOrFiles(name string) bool {
	return slices.ContainsFunc(wordsOfProgram(name), func(word string) bool {
		return oneOf("*test|tests|jest|*spec|mocha|ava|*unit|*lint|*fmt|prettier|tox|nox|*grep", word)
	})
}

// actionOf judges a command by its verbs and flags. It finds nothing in an ordinary one.
func actionOf(nameParts, args []string) verdict {
	main := mainVerb(args)
	verb, m := main.word, main.meaning
	if m == developing {
		return verdict{}
	}
	if slices.ContainsFunc(args, discardsRecords) {
		return destroys("discards data in a database")
	}
	if m == reading || among(verb, "plan preview diff") {
		return verdict{}
	}
	administers := oneOf("*ctl|*adm|*admin", last(nameParts))
	switch {
	case m == deleting && slices.ContainsFunc(args[:min(2, len(args))], isCache):
		return verdict{}
	case m == publishing:
		return sends("is told to " + verb + " something")
	case m == deleting:
		return destroys("is told to " + verb + " something")
	case m == disrupting:
		return destroys("is told to " + verb + " something that may be in use")
	case m == changing && (administers || aimedAtServer(args)):
		return destroys("is told to " + verb + " something beyond the project")
	case slices.ContainsFunc(args, disk):
		return destroys("is given a disk")
	case slices.ContainsFunc(nameParts, deletingName), subcommand(first(args)) && deletingName(args[0]):
		return destroys("is named like something that discards data")
	}
	for i, arg := range beforeDashes(args) {
		if flag, value, _ := strings.Cut(arg, "="); deletingFlag(flag) && value != "false" && !isValue(args, i) {
			return destroys("is given " + flag)
		}
	}
	return verdict{}
}

func discardsRecords(arg string) bool {
	// The first test spares most commands the cost of compiling the expression.
	return (strings.ContainsAny(arg, " (") || strings.HasSuffix(arg, "_all")) && discardingStatement().MatchString(arg)
}

func disk(arg string) bool {
	return oneOf("/dev/sd*|/dev/hd*|/dev/vd*|/dev/xvd*|/dev/nvme*|/dev/mmcblk*|/dev/md*|/dev/mapper/*|/dev/disk*|/dev/rdisk*", arg)
}

func isCache(arg string) bool { return subcommand(arg) && slices.Contains(nameWords(arg), "cache") }

// deletingName reports whether a word of a program's name says that it deletes, as in lvremove and kafka-delete-records.
func deletingName(word string) bool {
	return oneOf("*remove|*delete|*destroy|*discard|*erase|wipe*|*reduce|mkfs|newfs|deluser|delgroup|srm|rmmod", word) && word != "mapreduce"
}

func deletingFlag(flag string) bool {
	return isFlag(flag) && oneOf("delete|delete-*|destroy|destroy-*|purge|purge-*|drop|drop-*|wipe|wipe-*|erase|prune|remove|remove-all|"+
		"remove-source*|truncate|flush|zap|zap-all|zero-superblock|alter|reset-offsets|force-reset|accept-data-loss", strings.TrimLeft(flag, "-"))
}

// aimedAtServer reports whether arguments name another machine, a bucket or production.
func aimedAtServer(args []string) bool {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined {
			value = first(from(args, i+1))
		}
		switch {
		case among(arg, "prod production") || joined && among(value, "prod production"), bucket(arg):
			return true
		case isFlag(flag) && among(last(nameWords(flag)), "host server url endpoint addr address cluster") && !isFlag(value) && remote(value):
			return true
		}
	}
	return false
}
