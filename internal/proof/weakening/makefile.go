package weakening

import (
	"path"
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

var (
	makeVariable = lazy.Regexp(`^(?:export\s+|override\s+)?([\w.-]+)\s*[:?+!]*=`)
	makeRule     = lazy.Regexp(`^([^\s#:=][^:=]*)::?(.*)$`)
	makeUse      = lazy.Regexp(`\$[({]([\w.-]+)|\{\{\s*(\w+)`)
)

func (r *recipe) make(dir string, args []string, names ...string) {
	if chosen := option("", args, "-f", "--file"); chosen != "" {
		names = []string{chosen}
	}
	i := slices.IndexFunc(names, func(name string) bool { return r.files(path.Join(dir, name)) != nil })
	if i < 0 {
		return
	}
	file := path.Join(dir, names[i])
	m := makefile{entries: map[string]string{}}
	m.read(r.files, dir, file)
	if i := slices.IndexFunc(m.files, func(f string) bool { return slices.Contains(r.changed, f) }); i >= 0 {
		file = m.files[i] // the makefile, or one that it includes
	}
	goals := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return m.entries[arg] == "" })
	if len(goals) == 0 {
		goals = []string{m.first}
	}
	for goals = append(goals, always); len(goals) > 0; goals = goals[1:] {
		text := m.entries[goals[0]]
		if text == "" || !r.add(part{file, "make's " + goals[0]}, text) {
			continue
		}
		r.follow(dir, text)
		for _, use := range makeUse().FindAllStringSubmatch(text, -1) {
			goals = append(goals, use[1]+use[2])
		}
		for line := range strings.Lines(text) {
			if _, needs, ok := strings.Cut(strings.Replace(line, "=", ":", 1), ":"); ok && line[0] != '\t' {
				goals = append(goals, strings.Fields(needs)...)
			}
		}
	}
}

// always is the entry for the lines of a makefile that affect every target.
const always = "general settings"

type makefile struct {
	entries map[string]string // the text of each rule and variable
	first   string
	files   []string
}

func (m *makefile) read(files Files, dir, file string) {
	if slices.Contains(m.files, file) {
		return
	}
	m.files = append(m.files, file)
	var owners []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(string(files(file)))) {
		text := strings.TrimSpace(line)
		if text == "" || text[0] == '#' {
			continue
		}
		if line[0] != '\t' && line[0] != ' ' {
			text, _, _ = strings.Cut(text, " #")
			line, owners = text, []string{always}
			if variable := makeVariable().FindStringSubmatch(text); variable != nil {
				if name := variable[1]; !strings.HasPrefix(text, "export") && !slices.Contains([]string{"SHELL", "MAKEFLAGS", "PATH"}, name) && name[0] != '.' {
					owners = []string{name}
				}
			} else if rule := makeRule().FindStringSubmatch(text); rule != nil && (text[0] != '.' || strings.HasPrefix(text, ".PHONY")) {
				owners = strings.Fields(rule[1])
				if m.first == "" && text[0] != '.' {
					m.first = owners[0]
				}
			} else if strings.HasPrefix(strings.TrimLeft(text, "-s"), "include ") {
				for _, included := range strings.Fields(text)[1:] {
					m.read(files, dir, path.Join(dir, included))
				}
			}
		}
		for _, owner := range owners {
			m.entries[owner] += strings.TrimRight(line, "\r\n") + "\n"
		}
	}
}
