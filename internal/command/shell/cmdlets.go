package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// cmdletAliases has the cmdlets that remit knows by other names, each followed by those.
const cmdletAliases = `remove-item rm ri del erase rd rmdir
copy-item cp copy cpi
move-item mv move mi
rename-item ren rni
new-item ni
add-content ac
clear-content clc
set-item si
set-itemproperty sp
remove-itemproperty rp
tee-object tee
export-csv epcsv
set-location cd sl chdir
push-location pushd
pop-location popd
get-location pwd gl
write-output echo write
invoke-webrequest iwr
invoke-restmethod irm
invoke-expression iex
invoke-command icm
start-process start saps
stop-process kill spps
set-variable set sv
foreach-object foreach %
where-object where ?
get-childitem ls dir gci
get-content cat type gc
get-item gi
get-itemproperty gp
get-command gcm
get-member gm
get-process ps gps
select-object select
select-string sls
sort-object sort
group-object group
measure-object measure
compare-object compare diff
format-table ft
format-list fl
resolve-path rvpa
start-sleep sleep
clear-host cls
`

// readingCmdlets change nothing. Any other may be a function of the user's, whatever its verb, so the files are compared.
const readingCmdlets = "get-childitem get-content get-item get-itemproperty get-itempropertyvalue get-command get-member get-process " +
	"get-service get-date get-help get-filehash get-variable get-alias get-module get-acl get-psdrive get-unique get-random " +
	"get-nettcpconnection get-ciminstance get-computerinfo get-executionpolicy get-host get-job test-path test-json test-connection " +
	"test-netconnection resolve-path resolve-dnsname split-path convert-path select-object select-string select-xml where-object " +
	"sort-object group-object measure-object measure-command compare-object format-table format-list format-wide format-hex " +
	"out-string out-null out-host write-host write-error write-warning write-verbose write-debug write-information write-progress " +
	"convertto-json convertfrom-json convertto-csv convertfrom-csv convertfrom-stringdata import-csv join-string new-guid new-timespan " +
	"start-sleep clear-host set-strictmode findstr where.exe tasklist"

// cmdletNamed returns the cmdlet that a name means, and all its names.
func cmdletNamed(name string, args []psArg) (cmdlet, names string) {
	has := func(flags string) bool {
		return slices.ContainsFunc(args, func(a psArg) bool { return among(a.flag, flags) })
	}
	// These mean a program in one version of PowerShell, and a cmdlet in another.
	switch {
	case among(name, "curl wget") && has("uri method outfile body usebasicparsing"):
		return "invoke-webrequest", name
	case name == "sc" && !among(first(texts(args)), "query queryex qc start stop create delete config"):
		return "set-content", name
	case name == "sort" && has("o"):
		return name, ""
	}
	for line := range strings.Lines(cmdletAliases) {
		if strings.Contains(line, name) && among(name, line) {
			return strings.Fields(line)[0], line
		}
	}
	return name, ""
}

func texts(args []psArg) (list []string) {
	for _, arg := range args {
		list = append(list, arg.text())
	}
	return list
}

// psCommand judges a cmdlet, a function or a program, and returns its output if that can be known.
func (w *walker) psCommand(written string, args []psArg) (output string) {
	name := strings.ToLower(written)
	if module, bare, _ := strings.Cut(name, `\`); strings.HasPrefix(module, "microsoft.powershell.") {
		name = bare
	}
	cmdlet, names := cmdletNamed(name, args)
	words := texts(args)
	index := len(w.result.Steps)
	v, ok := w.cmdlet(cmdlet, args)
	if w.functions[name] && !ok {
		v, ok = verdict{reason: "calls a function whose body is judged above", wrapper: true}, true
	}
	if !ok {
		w.subshell(func() { w.call(append([]string{w.psPath(written)}, words...)) })
		return unknown
	}
	w.result.Steps = slices.Insert(w.result.Steps, index, Step{
		Text: display(strings.Join(append([]string{written}, words...), " ")), Risk: v.risk, Reason: v.reason,
		args: append([]string{cmdlet}, words...), aliases: names, removes: v.removes, wrapper: v.wrapper,
	})
	switch p := bind(args, "path childpath", ""); cmdlet {
	case "write-output":
		return strings.Join(words, "\n")
	case "get-location":
		return w.dir
	case "join-path":
		return strings.Join(slices.Concat(p["path"], p["childpath"], p[""]), "/")
	}
	return unknown
}

// cmdlet judges one of PowerShell's own commands, and reports whether it is one.
func (w *walker) cmdlet(name string, args []psArg) (verdict, bool) {
	if among(name, readingCmdlets) || among(name, "write-output get-location join-path") {
		return reads(), true
	}
	if v, ok := w.itemCmdlet(name, args); ok {
		return v, true
	}
	switch name {
	case "set-location", "push-location":
		to := cmp.Or(first(bind(args, "path", "")["path"]), unknown)
		w.builtin(map[string]string{"set-location": "cd", "push-location": "pushd"}[name], []string{w.psPath(to)})
		if provider(to) != "" {
			w.dir = unknown
		}
	case "pop-location":
		w.builtin("popd", nil)
	case "md":
		return changes("makes a folder"), true
	case "set-variable", "new-variable", "clear-variable", "remove-variable":
		w.forgetVariables()
	case "foreach-object":
		if !slices.ContainsFunc(args, func(a psArg) bool { return a.block }) { // it calls a member by name
			return w.dotNet("", strings.ToLower(first(bind(args, "membername", "")["membername"])), unknown), true
		}
	case "invoke-webrequest", "invoke-restmethod":
		return w.webRequest(args), true
	case "invoke-expression":
		return w.powerShell(cmp.Or(first(bind(args, "command", "")["command"]), w.stdin, unknown)), true
	case "enter-pssession", "new-pssession":
		return sends("reaches another machine"), true
	case "invoke-command":
		const machines = "computername hostname session vmname connectionuri cn"
		if len(args) > 0 && args[0].flag == "" && !args[0].block || slices.ContainsFunc(args, func(a psArg) bool { return abbreviates(a.flag, machines) }) {
			return sends("reaches another machine"), true
		}
		return changes("runs code that may change files"), true
	case "start-process":
		return w.startProcess(bind(args, "filepath argumentlist", "args verb workingdirectory redirectstandardoutput redirectstandarderror")), true
	default:
		return byCmdletName(name, args)
	}
	return reads(), true
}

// itemCmdlet judges the cmdlets that name the files which they change.
func (w *walker) itemCmdlet(name string, args []psArg) (verdict, bool) {
	var act func() verdict
	p := bind(args, "path value", "")
	switch name {
	case "set-content", "add-content", "set-item", "out-file", "tee-object", "export-csv", "export-clixml":
		if name == "tee-object" && bind(args, "", "variable")["variable"] != nil {
			return reads(), true
		}
		act = func() verdict { return w.onItems(p.paths(), w.write) }
	case "new-item":
		p = bind(args, "path", "name itemtype type")
		act = func() verdict { return w.newItem(p) }
	case "clear-content":
		act = func() verdict {
			return w.onItems(p.paths(), func(files ...string) verdict {
				v, _ := w.fileTool("truncate", append([]string{"--"}, files...))
				return v
			})
		}
	case "remove-item":
		p = bind(args, "path", "")
		act = func() verdict { return w.onItems(append(p.paths(), p[""]...), w.removeNamed) }
	case "copy-item", "move-item", "rename-item":
		p = bind(args, "path destination", "newname")
		act = func() verdict { return w.transferItems(name, p) }
	default:
		return verdict{}, false
	}
	if first(p["whatif"]) == "true" {
		return reads(), true
	}
	return act(), true
}

func (w *walker) newItem(p bound) verdict {
	paths := slices.Clone(p["path"])
	if name := first(p["name"]); name != "" {
		paths = []string{path.Join(first(paths), name)}
	}
	if abbreviates(strings.ToLower(first(p["itemtype"])+first(p["type"])), "directory") {
		return w.onItems(paths, func(...string) verdict { return changes("makes a folder") })
	}
	return w.onItems(paths, w.write).or(changes("makes a file"))
}

func (w *walker) transferItems(name string, p bound) verdict {
	sources, destination := p.paths(), cmp.Or(last(p[""]), first(p["destination"]), first(p["newname"]), ".")
	if name == "rename-item" {
		destination = path.Join(path.Dir(w.psPath(first(sources))), path.Base(w.psPath(destination)))
	}
	tool := "mv"
	if name == "copy-item" {
		tool = "cp"
	}
	return w.onItems(append(slices.Clip(sources), destination), func(files ...string) verdict {
		return w.transfer(tool, append([]string{"--"}, files...))
	}).or(changes("writes files"))
}

// onItems applies a judgement of files to PowerShell's paths, which may also name registry keys, variables and the like.
func (w *walker) onItems(items []string, judge func(files ...string) verdict) verdict {
	var files []string
	for _, item := range items {
		switch drive := provider(item); {
		case among(drive, "env variable function alias"):
			return changes("sets a variable that can change what programs do")
		case drive != "":
			return destroys(changesMachine)
		case !strings.EqualFold(item, "nul"):
			files = append(files, w.psPath(item))
		}
	}
	return judge(files...)
}

// provider returns the drive of a path that is not a file's, in lower case.
func provider(item string) string {
	if drive, _, found := strings.Cut(strings.ToLower(item), ":"); found && among(drive, "env variable function alias hklm hkcu registry cert wsman") {
		return drive
	}
	return ""
}

// psPath spells a path with slashes. PowerShell takes a backslash for one on every system.
func (w *walker) psPath(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if name == "~" || strings.HasPrefix(name, "~/") {
		return w.variable("HOME") + name[1:]
	}
	return name
}

func (w *walker) webRequest(args []psArg) verdict {
	p := bind(args, "uri", "method custommethod body infile form outfile")
	splats := slices.ContainsFunc(args, func(a psArg) bool { return a.splat })
	method := first(p["method"]) + first(p["custommethod"])
	if splats {
		method = unknown
	}
	v := w.onItems(p["outfile"], func(files ...string) verdict {
		w.noteDownloads(files, nil)
		return w.write(files...)
	})
	// Without a method, a body becomes the query of a GET.
	return v.or(request(method, p["infile"] != nil || p["form"] != nil, p["uri"]))
}

func (w *walker) startProcess(p bound) verdict {
	command := []string{w.psPath(cmp.Or(first(p["filepath"]), unknown))}
	command = append(command, cmdWords(strings.Join(slices.Concat(p["argumentlist"], p["args"]), " "))...)
	v := w.onItems(slices.Concat(p["redirectstandardoutput"], p["redirectstandarderror"]), w.write)
	w.subshell(func() {
		w.dir = w.absolute(w.psPath(cmp.Or(first(p["workingdirectory"]), ".")))
		w.call(command)
	})
	if strings.EqualFold(first(p["verb"]), "runas") {
		return destroys("acts as another user")
	}
	return v.or(changes("starts a program"))
}

// byCmdletName judges a cmdlet by its verb and its noun, and reports whether the name is a cmdlet's.
func byCmdletName(name string, args []psArg) (verdict, bool) {
	verb, noun, _ := strings.Cut(name, "-")
	looks := among(verb, "get test find measure search show select read resolve wait")
	switch {
	case noun == "" || strings.ContainsAny(noun, `-./\`) || !known(name):
		return verdict{}, false
	case looks || among(name, "remove-module remove-job stop-job stop-transcript"):
		return changes("may change files"), true
	}
	var v verdict
	switch {
	case among(verb, "publish unpublish send deploy"):
		v = sends("changes something on another machine")
	case oneOf("az*|mg*|msol*|aduser|adgroup*|adcomputer|adobject|adaccount*|s3*|ec2*|iam*|rds*|cfn*|gce*|gcs*|mailbox*", noun) &&
		among(verb, "new set add update remove start stop restart enable disable invoke write move grant revoke restore"):
		v = sends("changes a cloud account or a directory")
	case name == "stop-process":
		v = destroys("ends processes that the command did not start")
	case among(verb, "remove clear format reset revoke"):
		v = destroys("discards data")
	case among(verb, "install uninstall register unregister enable disable stop restart mount dismount initialize"),
		among(verb, "set new add start rename update") && oneOf("service|executionpolicy|itemproperty|acl|local*|net*|mppreference|scheduledtask|computer|date|partition|disk|windows*|appx*|module", noun):
		v = destroys(changesMachine)
	default:
		return verdict{}, false
	}
	if first(bind(args, "", "")["whatif"]) == "true" {
		return changes("only shows what it would do"), true
	}
	return v, true
}

// dotNet judges a call of a method. typ is the type of a static one, and subject its first argument.
func (w *walker) dotNet(typ, method, subject string) verdict {
	onFiles := among(typ, "io.file io.directory")
	// .NET does not follow Set-Location, so a relative path is from where the process started.
	if subject = w.psPath(subject); w.dir != w.start && w.absolute(subject) != subject || !onFiles {
		subject = unknown
	}
	switch {
	case !known(method) || method == "":
		return unreadable()
	case oneOf("delete|deletefile|deletedirectory", method):
		return w.removeNamed(subject)
	case onFiles && oneOf("write*|append*|create|createtext|openwrite", method):
		return w.write(subject)
	case method == "kill":
		return destroys("ends processes that the command did not start")
	case oneOf("upload*|postasync|putasync|patchasync|deleteasync", method):
		return sends("sends data to another machine")
	case method == "setenvironmentvariable":
		return destroys(changesMachine)
	case typ == "scriptblock" || method == "invokescript" || typ == "diagnostics.process" && method == "start":
		return unreadable()
	case onFiles && oneOf("read*|exists|get*|enumerate*", method), among(typ, "math string regex convert int datetime guid uri"),
		!onFiles && oneOf("to*|trim*|split|substring|contains*|startswith|endswith|*indexof*|pad*|equals|compareto|where|foreach|"+
			"gettype|getenumerator|getstring|getbytes|getfilename*|getextension|getdirectoryname|getfullpath|getenvironmentvariable|"+
			"combine|adddays|addhours|addminutes|match*|ismatch|replace|length|count|name|fullname|line|path", method):
		return reads()
	}
	return changes("calls a method that may change files")
}

// bound holds a cmdlet's arguments by parameter, and under "" those that are left over.
type bound map[string][]string

const (
	psSwitches = "force recurse append nonewline passthru whatif confirm verbose debug noclobber wait nonewwindow usebasicparsing"
	psValued   = "literalpath lp pspath filepath filter include exclude encoding value inputobject erroraction ea warningaction wa " +
		"errorvariable outvariable credential stream width delimiter depth headers contenttype timeoutsec useragent websession " +
		"sessionvariable maximumredirection proxy authentication token windowstyle target stackname"
)

// bind gives each argument to its parameter, as PowerShell does: by a name or the start of one, and then by position.
func bind(args []psArg, positional, named string) bound {
	p := bound{}
	valued := strings.Fields(positional + " " + named + " " + psValued)
	var loose [][]string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg.flag == "" {
			loose = append(loose, arg.values)
			continue
		}
		names, values := strings.Fields(psSwitches), []string{"true"}
		isName := func(name string) bool { return strings.HasPrefix(name, arg.flag) }
		takesValue := slices.Contains(valued, arg.flag) || !slices.ContainsFunc(names, isName) && slices.ContainsFunc(valued, isName)
		if takesValue {
			names = valued
		}
		if arg.joined {
			values = arg.values[1:]
		} else if takesValue && i+1 < len(args) {
			i++
			values = args[i].values
		}
		if slices.Contains(names, arg.flag) {
			p[arg.flag] = values
		} else if at := slices.IndexFunc(names, isName); at >= 0 {
			p[names[at]] = values
		}
	}
	for _, alias := range []string{"literalpath", "lp", "pspath", "filepath"} {
		if p[alias] != nil && among("path", positional) {
			p["path"] = p[alias]
		}
	}
	for name := range strings.FieldsSeq(positional) {
		if p[name] == nil && len(loose) > 0 {
			p[name], loose = loose[0], loose[1:]
		}
	}
	p[""] = slices.Concat(loose...)
	return p
}

// paths returns the paths that a cmdlet acts on. They are unknown if they come through the pipeline, or are narrowed
// by a pattern.
func (p bound) paths() []string {
	paths := slices.Clone(p["path"])
	if p["include"] != nil || p["exclude"] != nil || p["filter"] != nil {
		for i := range paths {
			paths[i] += "/" + unknown
		}
	}
	if len(paths) == 0 {
		return []string{unknown}
	}
	return paths
}
