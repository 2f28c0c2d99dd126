package shell

import (
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

var (
	deletingCode     = lazy.Regexp(`\b(rmtree|rimraf|removedirs|os\.remove|unlink(Sync)?|rmSync|fs\.rm|rm_rf?|File\.delete|Deno\.remove(Sync)?)\b\s*[("'$]`)
	spawningCode     = lazy.Regexp(`\b(?:system|popen|execSync|exec|check_call|check_output|subprocess\.\w+)\s*\(\s*(?:f?"([^"]+)"|f?'([^']+)'|\[([^\]]+)\])`)
	destructiveQuery = lazy.Regexp(`(?i)\b(drop\s+\w+|truncate|delete\s+from|update\s+\S+\s+set|revoke|flush(all|db)|shutdown\w*|pg_terminate_backend)\b|\.(drop|delete|remove)\w*\(|` +
		`^([hx]?del|unlink|[lx]trim|swapdb|debug|replicaof|slaveof|config\s+(set|rewrite|resetstat)|(script|function)\s+flush|cluster\s+(reset|forget|failover)|client\s+kill|acl\s+deluser)\b`)
	readingQuery    = lazy.Regexp(`(?i)^(\s*((select|show|describe|desc|explain|with)\s[^;]*|\.(schema|tables|indexes)\b[^;\n]*|\\[dl]\w*\+?[^;\n\\]*|(get|keys|scan|ttl|type|exists|hget|hgetall|lrange|smembers|mget|hkeys|llen|scard|zrange|zcard|strlen|info|config\s+get)\s[^;\n]*|ping|info|dbsize|db\.\w+\.(find|findOne|count|countDocuments)\([^;()]*\));?)+\s*$`)
	sideEffectQuery = lazy.Regexp(`(?i)\b(into|delete|update|insert|analyze|writefile|setval|nextval|pg_terminate_backend)\b`)
	quotedText      = lazy.Regexp(`'[^']*'`)
)

// interpreter judges a language's interpreter. Inline code is searched only for the most common ways to delete files
// and start commands.
func (w *walker) interpreter(name string, args []string) (verdict, bool) {
	var inline, valued string
	switch name {
	case "python", "pypy", "py":
		if i := slices.Index(args, "-m"); i >= 0 && len(leading(args[:i], "-W -X").operands) == 0 {
			w.subshell(func() { w.call(args[i+1:]) })
			return verdict{risk: Mutating, reason: "runs a Python module", wrapper: true}, true
		}
		inline, valued = "-c", "-W -X"
	case "node", "nodejs", "tsx", "ts-node":
		inline, valued = "-e -p --eval --print", "-r --require --import --loader"
	case "perl", "ruby":
		inline, valued = "-e -E", "-I -M -r"
	case "php":
		inline, valued = "-r", "-d -S -t"
	default:
		return verdict{}, false
	}
	if first(args) == "-pe" && name == "node" {
		args = append([]string{"-e"}, args[1:]...)
	}
	p := leading(args, inline+" "+valued)
	v := changes("runs code that may change files")
	code := strings.Join(p.values(inline), "\n")
	switch script := first(p.operands); {
	case code == unknown:
		return unreadable(), true
	case code != "":
		if p.has("-i") && among(name, "perl ruby") {
			v = w.write(p.operands...).or(v)
		}
	case script == "" || script == "-":
		if code = w.stdin; code == unknown {
			return unreadable(), true
		}
	case among(program(script), "manage.py artisan"):
		w.call(p.operands)
		v.wrapper = true
	default:
		v = v.or(byVerbs(script, p.operands[1:])).or(w.runFile(script, false))
	}
	if code == "" {
		return v, true
	}
	w.spawned(code)
	if deletingCode().MatchString(code) {
		return destroys("runs code that deletes files"), true
	}
	return v, true
}

// onlySelects reports whether statements for a database change nothing.
func onlySelects(text string) bool {
	return known(text) && readingQuery().MatchString(text) && !sideEffectQuery().MatchString(text)
}

// database judges a database client by its statements and its server.
func (w *walker) database(name string, args []string) (verdict, bool) {
	var p parsed
	var statements []string
	switch name {
	case "psql":
		p = options(args, "-c -d -f -h -p -U -v -o --command --dbname --file --host --port --username --output")
		statements = p.values("-c --command")
	case "mysql", "mariadb":
		p = options(args, "-e -h -u -P -D --execute --host --user --port --database")
		statements = p.values("-e --execute")
	case "mongosh", "mongo":
		p = options(args, "--eval --host --port -u -p")
		statements = p.values("--eval")
	case "sqlite3", "duckdb":
		// Their long flags have a single dash, so -header must not be read as -h.
		statements = from(slices.DeleteFunc(slices.Clone(args), isFlag), 1)
	case "redis-cli", "valkey-cli":
		p = leading(args, "-h -p -n -a -u -s -r -i --user --pass --cacert --cert --key --pattern")
		statements = []string{strings.Join(p.operands, " ")}
	default:
		return verdict{}, false
	}
	if name == "psql" && len(statements) == 0 && p.has("-l --list") && !p.has("-f -o --file --output") {
		return reads(), true
	}
	text := strings.Join(statements, ";")
	if text == "" {
		text = w.stdin
	}
	hosts := p.values("-h --host")
	for _, arg := range args {
		if strings.Contains(arg, "://") || arg == unknown && !slices.Contains(statements, arg) {
			hosts = append(hosts, arg)
		}
	}
	v := changes("may change a database")
	if text != "" {
		text = quotedText().ReplaceAllString(text, "''")
		if onlySelects(text) && !p.has("-f -o --file --output") {
			return reads(), true
		}
		if destructiveQuery().MatchString(text) {
			v = destroys("discards data in a database")
		}
	}
	if slices.ContainsFunc(hosts, remote) {
		return sends("may change a database on another machine"), true
	}
	return v, true
}
