package weakening

import (
	"path"
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

// setting is one value in a settings file, or one item of a list there.
type setting struct{ section, key, value string }

var (
	keyedFile   = lazy.Regexp(`\.(toml|ini|cfg|ya?ml|jsonc?)$|^\.flake8$|^\.?(pylint|coverage|eslint)rc$`)
	sectionLine = lazy.Regexp(`^\[+([^\[\],"]|"[^"]*"\.|\."[^"]*")+\]+$`)
	keyLine     = lazy.Regexp(`^(?:- )?("[^"]*"|'[^']*'|[\w.@/-]+)\s*(?:=|:(?:\s|$))\s*(.*)`)
	settingItem = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'[^']*'|#.*|//.*|[^\s,\[\]{}]+`)
	exempting   = lazy.Regexp(`(?i)^(extend[-_])?(ignore|exclude|omit|disable|skip|allow|per-file-ignores)|IgnorePatterns$`)
	demanding   = lazy.Regexp(`^(strict|disallow_|warn_|check_untyped|no_implicit|noImplicit|noUnused|noUnchecked|noFallthrough|exactOptional|xfail_strict)`)
	enabling    = lazy.Regexp(`^(enable|extend-select|enable_error_code)$`)
)

// onlyStricter reports whether a settings file changed only by losing exemptions and gaining rules.
func onlyStricter(file, before, after string) bool {
	if !keyedFile().MatchString(path.Base(file)) || before == "" || strings.HasPrefix(path.Base(file), "Taskfile") || path.Base(file) == "package.json" {
		return false
	}
	was, now := readSettings(before), readSettings(after)
	all := was
	for len(was) > 0 || len(now) > 0 {
		switch {
		case len(was) > 0 && len(now) > 0 && was[0] == now[0]:
			was, now = was[1:], now[1:]
		case len(now) > 0 && now[0].demands(all):
			now = now[1:]
		case len(was) > 0 && was[0].exempts():
			was = was[1:]
		default:
			return false
		}
	}
	return true
}

func (s setting) exempts() bool {
	if demanding().MatchString(s.key) {
		return s.value == "false"
	}
	isExemption := exempting().MatchString(s.key) || strings.HasSuffix(s.section, "per-file-ignores")
	return isExemption && s.value != "false" && !strings.HasPrefix(s.value, "!")
}

func (s setting) demands(old []setting) bool {
	switch {
	case demanding().MatchString(s.key):
		return s.value == "true"
	case exempting().MatchString(s.key):
		return s.value == "false"
	case s.key == "select": // a first selection replaces the default rules
		return slices.ContainsFunc(old, func(o setting) bool { return o.section == s.section && o.key == s.key })
	}
	return enabling().MatchString(s.key) || strings.HasSuffix(s.section, "rules") && s.value == "error"
}

// readSettings reads TOML, INI, YAML and JSON as they are usually laid out, with one key on a line. Any other layout
// gives settings that are neither exemptions nor rules, so that a change to them is reported.
func readSettings(text string) []setting {
	type parent struct {
		indent int
		key    string
	}
	var all []setting
	var parents []parent
	var header, section, key string
	blockStart := 0
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		if indent == 0 && sectionLine().MatchString(line) {
			all = append(all[:blockStart], byModule(all[blockStart:])...)
			header, key, parents, blockStart = strings.Trim(line, "[]"), "", nil, len(all)
			continue
		}
		if m := keyLine().FindStringSubmatch(line); m != nil {
			parents = slices.DeleteFunc(parents, func(p parent) bool { return p.indent >= indent })
			section, key, line = header, strings.Trim(m[1], `"'`), m[2]
			for _, p := range parents {
				section += "." + p.key
			}
			parents = append(parents, parent{indent, key})
			if strings.HasPrefix(line, "[]") || strings.HasPrefix(line, "{}") {
				all = append(all, setting{section, key, line[:2]})
			}
		}
		if strings.ContainsAny(line, "{") && strings.ContainsAny(line, ":=") { // several keys on one line
			all = append(all, setting{section + "." + key, "", squeeze(line)})
			continue
		}
		for _, item := range settingItem().FindAllString(strings.TrimPrefix(line, "- "), -1) {
			if item = strings.Trim(item, `"'`); item == "True" || item == "False" {
				item = strings.ToLower(item)
			}
			if !strings.HasPrefix(item, "#") && !strings.HasPrefix(item, "//") {
				all = append(all, setting{section, key, item})
			}
		}
	}
	return append(all[:blockStart], byModule(all[blockStart:])...)
}

// byModule repeats the settings of a mypy override for each module that it names.
func byModule(block []setting) []setting {
	if len(block) == 0 || !strings.HasSuffix(block[0].section, "mypy.overrides") {
		return block
	}
	var all []setting
	for _, module := range block {
		for _, s := range block {
			if module.key == "module" && s.key != "module" {
				all = append(all, setting{s.section + "." + module.value, s.key, s.value})
			}
		}
	}
	return all
}
