package shell

import (
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

var (
	deletingCode     = lazy.Regexp(`\b(rmtree|removedirs|os\.remove|unlink(Sync)?|rmSync|fs\.rm|rm_rf?|File\.delete|Deno\.remove(Sync)?)\b\s*[("'$]`)
	spawningCode     = lazy.Regexp(`\b(?:system|popen|execSync|exec|check_call|check_output|subprocess\.\w+)\s*\(\s*(?:f?"([^"]+)"|f?'([^']+)'|\[([^\]]+)\])`)
	destructiveQuery = lazy.Regexp(`(?i)\b(drop\s+(table|database|schema|index|view|column|user|role)|truncate|delete\s+from|update\s+\S+\s+set|flush(all|db)|dropDatabase|deleteMany)\b|\.drop\(|^(del|unlink)\s`)
	readingQuery     = lazy.Regexp(`(?i)^(\s*((select|show|describe|explain)\s[^;]*|\.(schema|tables|indexes)\b[^;\n]*|\\[dl]\w*\+?[^;\n\\]*|(get|keys|scan|ttl|type|exists|hget|hgetall|lrange|smembers)\s[^;\n]*|ping|info);?)+\s*$`)
	sideEffectQuery  = lazy.Regexp(`(?i)\b(into|analyze|writefile|setval|nextval|pg_terminate_backend)\b`)
	quotedText       = lazy.Regexp(`'[^']*'`)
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
	case "node", "tsx", "ts-node":
		inline, valued = "-e -p --eval --print", "-r --require --import --loader"
	case "perl", "ruby":
		inline, valued = "-e -E", "-I -M -r"
	case "php":
		inline, valued = "-r", "-d -S -t"
	default:
		return verdict{}, false
	}
	p := leading(args, inline+" "+valued)
	v := changes("runs code that may change files")
	code := strings.Join(p.values(inline), "\n")
	switch script := first(p.operands); {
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
		v = v.or(byName(script))
	}
	if code == "" {
		return v, true
	}
	for _, match := range spawningCode().FindAllStringSubmatch(code, 32) {
		command := match[1] + match[2] + strings.ReplaceAll(match[3], ",", " ")
		w.subshell(func() { w.script(command) })
	}
	if deletingCode().MatchString(code) {
		return destroys("runs code that deletes files"), true
	}
	return v, true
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
		p = leading(args, "-h -p -n -a -u")
		statements = []string{strings.Join(p.operands, " ")}
	default:
		return verdict{}, false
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
		if readingQuery().MatchString(text) && !sideEffectQuery().MatchString(text) && known(text) && !p.has("-f -o --file --output") {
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
