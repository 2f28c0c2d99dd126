package shell

import (
	"net/netip"
	"slices"
	"strings"
)

// network judges the programs that can both fetch and send.
func (w *walker) network(name string, args []string) (verdict, bool) {
	switch name {
	case "curl":
		const body = "-d -F -T --data --data-raw --data-binary --data-ascii --data-urlencode --json --form --form-string --upload-file"
		const outputs = "-o -D -c --output --dump-header --cookie-jar --trace --trace-ascii --stderr"
		p := options(args, body+" "+outputs+" -X -H -u -A -b -e -m -w -x -K -r -E --request --header --user --user-agent --cookie --url"+
			" --max-time --connect-timeout --retry --retry-delay --write-out --proxy --config --cacert --cert --key --resolve --output-dir")
		w.noteDownloads(p.values("-o --output"), nil)
		if p.has("-O --remote-name --remote-name-all") {
			w.noteDownloads(nil, p.operands)
		}
		v := reads()
		if p.has("-O -K --remote-name --remote-name-all --config --output-dir") {
			v = changes("downloads a file")
		} else {
			v = v.or(w.write(p.values(outputs)...))
		}
		return v.or(request(p.value("-X --request"), p.has(body) && !p.has("-G --get"), append(p.operands, p.values("--url")...))), true
	case "wget":
		const body = "--post-data --post-file --body-data --body-file"
		p := options(args, body+" -O -o -P -T -t --output-document --output-file --method --header --directory-prefix")
		v := changes("downloads a file")
		if !p.has("-O --output-document --spider") {
			w.noteDownloads(nil, p.operands)
		} else {
			w.noteDownloads(p.values("-O --output-document"), nil)
			v = w.write(p.values("-O -o --output-document --output-file")...)
		}
		return v.or(request(p.value("--method"), p.has(body), p.operands)), true
	case "http", "https", "xh":
		p := options(args, "-a -o --auth --output")
		method, rest := "", p.operands
		if among(strings.ToUpper(first(rest)), "GET HEAD OPTIONS POST PUT PATCH DELETE") {
			method, rest = rest[0], rest[1:]
		}
		body := w.stdin != "" || slices.ContainsFunc(from(rest, 1), func(item string) bool {
			return strings.ContainsAny(item, "=@") && !strings.Contains(item, "==")
		})
		return changes("may download a file").or(request(method, body, []string{first(rest)})), true
	case "gh", "glab":
		if first(args) != "api" {
			break
		}
		const body = "-f -F --field --raw-field --input"
		p := options(args[1:], body+" -X -H -q -t --method --header --jq --template")
		sending := p.has(body) && !strings.EqualFold(p.value("-X --method"), "GET")
		if text := strings.Join(p.values(body), " "); first(p.operands) == "graphql" && known(text) && !p.has("--input") {
			sending = strings.Contains(text, "mutation") || strings.Contains(text, "=@")
		}
		return request(p.value("-X --method"), sending, []string{"forge"}), true
	case "rclone":
		p := options(args, "--config --exclude --include --filter --transfers --log-file")
		if to := last(p.operands); among(first(p.operands), "copy copyto") && len(p.operands) == 3 && known(to) && !strings.Contains(to, ":") {
			return changes("downloads files"), true
		}
	case "scp", "rsync":
		p := options(args, "-e -i -o -F -J --rsh --exclude --include --filter")
		if name == "rsync" {
			p = options(args, "-e -f -T -B -M --rsh --exclude --include --filter --exclude-from --include-from --files-from --log-file --suffix --backup-dir")
		}
		host, _, colon := strings.Cut(last(p.operands), ":")
		switch {
		case name == "rsync" && p.has("-n --dry-run --list-only"):
			return changes("lists what it would copy"), true
		case colon && len(host) > 1 && !strings.Contains(host, "/") || host == unknown:
			return sends("copies files to another machine"), true
		case slices.ContainsFunc(p.flags, func(f flag) bool { return strings.HasPrefix(f.name, "--del") || f.name == "--remove-source-files" }):
			return destroys("deletes files as it copies"), true
		}
		return changes("copies files"), true
	case "aws", "gsutil":
		words := options(args, "--profile --region --endpoint-url --exclude --include --acl --cache-control --content-type").operands
		if first(words) == "s3" {
			words = words[1:]
		}
		if among(first(words), "cp sync rsync") && len(words) == 3 && known(words[2]) && !strings.Contains(words[2], "://") {
			if slices.Contains(args, "--delete") || slices.Contains(args, "-d") {
				return unlessOnlyShown(name, args, destroys("deletes files as it copies")), true
			}
			return changes("downloads files"), true
		}
	}
	return verdict{}, false
}

// request judges an HTTP request.
func request(method string, body bool, urls []string) verdict {
	switch {
	case !body && (method == "" || among(strings.ToUpper(method), "GET HEAD OPTIONS")):
		return reads()
	case len(urls) == 0 || slices.ContainsFunc(urls, remote):
		return sends("sends data to another machine")
	}
	if slices.ContainsFunc(urls, func(url string) bool { return emptiesStore(method, url) }) {
		return destroys("discards data in a server on this machine")
	}
	return changes("sends data to a server on this machine")
}

// emptiesStore reports whether a request deletes something through an administrative interface, or on the usual port
// of a data store. Other deletions on this machine are taken for tests of the project's own server.
func emptiesStore(method, url string) bool {
	deletes := strings.EqualFold(method, "DELETE") || slices.ContainsFunc(nameWords(url), func(word string) bool { return meaningOf(word) == deleting })
	return deletes && oneOf("*/_*|*/admin/*|*:2379/*|*:5984/*|*:6333/*|*:7700/*|*:8086/*|*:8200/*|*:8500/*|*:8983/*|*:9200/*|*:15672/*", url)
}

// remote reports whether a URL or a host may name another machine.
func remote(address string) bool {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	host := address[strings.LastIndex(address, "@")+1:]
	if colon := strings.LastIndex(host, ":"); colon > strings.LastIndex(host, "]") && host != "::1" {
		host = host[:colon]
	}
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return !ip.IsLoopback() && !ip.IsUnspecified()
	}
	return host != "" && host != "localhost" && !strings.HasSuffix(host, ".localhost")
}
