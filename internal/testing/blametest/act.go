package blametest

import (
	"fmt"
	"slices"
	"strings"

	"remit/internal/testing/remittest"
)

// act has an agent or a person do one thing to a file.
func (s *simulation) act() {
	author := person
	if s.IntN(100) < 55 {
		author = intents[s.IntN(len(intents))]
	}
	paths := s.paths()
	path := paths[s.IntN(len(paths))]
	f := s.files[path]
	switch roll := s.IntN(100); {
	case roll < 64:
		for range 1 + s.IntN(3) {
			f = s.edit(author, f)
		}
		s.save(author, path, f)
	case roll < 69:
		created := file{{fmt.Sprintf("// Part %d of the program.", s.created), author}, {"package program", author}}
		for range 2 + s.IntN(4) {
			created = slices.Concat(created, file{{}}, draw(&s.snippets.functions).by(author))
		}
		s.save(author, s.newPath(), created)
	case roll < 81:
		if formatted, ok := f.formatted(); ok {
			s.save(author, path, formatted)
		}
	case roll < 96:
		s.move(author, path, paths[s.IntN(len(paths))])
	default:
		s.rename(author, path)
	}
}

// pick chooses a span. Half the time it is near an agent's lines, since that is
// where people go on to work, and where blame is hard.
func (s *simulation) pick(f file, spans []span) span {
	near := slices.DeleteFunc(slices.Clone(spans), func(each span) bool {
		return !slices.ContainsFunc(f[each.from-1:each.to], func(l line) bool { return l.author != originalAuthor && l.author != person })
	})
	if len(near) > 0 && s.IntN(2) == 0 {
		spans = near
	}
	return spans[s.IntN(len(spans))]
}

func spliced(f file, at span, with ...file) file {
	return slices.Concat(f[:at.from], slices.Concat(with...), f[at.to:])
}

// edit makes one change. New code keeps the indentation that it had in its own
// file, which leaves the formatter work to do.
func (s *simulation) edit(author string, f file) file {
	functions, statements := f.outline()
	if len(functions) == 0 || len(statements) == 0 {
		return slices.Concat(f, file{{}}, draw(&s.snippets.functions).by(author))
	}
	function, statement := s.pick(f, functions), s.pick(f, statements)
	switch roll := s.IntN(100); {
	case roll < 20:
		return spliced(f, span{function.to, function.to}, file{{}}, draw(&s.snippets.functions).by(author))
	case roll < 55:
		added := draw(&s.snippets.statements).by(author)
		if len(added) == 3 && strings.HasSuffix(added[0].text, "{") && !strings.Contains(added.text(), "//") && s.IntN(3) == 0 {
			added = file{{strings.Join(strings.Fields(added.text()), " "), author}} // for the formatter to break up
		}
		at := []int{statement.from, statement.to}[s.IntN(2)]
		return spliced(f, span{at, at}, added)
	case roll < 77:
		oneLiners := slices.DeleteFunc(statements, func(each span) bool { return each.to > each.from+1 })
		if len(oneLiners) == 0 {
			return f
		}
		at := s.pick(f, oneLiners)
		rewritten := draw(&s.snippets.oneLiners)
		if strings.TrimSpace(rewritten.text()) == strings.TrimSpace(f[at.from].text) {
			return f
		}
		return spliced(f, at, rewritten.by(author))
	case roll < 86:
		opening := line{fmt.Sprintf("\tif feature%d {", s.IntN(1000)), author}
		return spliced(f, statement, file{opening}, f[statement.from:statement.to], file{{"\t}", author}})
	case roll < 97:
		return spliced(f, statement)
	}
	return spliced(f, function)
}

// move takes a function to another place, in the same file or another.
func (s *simulation) move(author, from, to string) {
	functions, _ := s.files[from].outline()
	if len(functions) < 2 {
		return
	}
	at := s.pick(s.files[from], functions)
	moved, rest := s.files[from][at.from:at.to], spliced(s.files[from], at)
	target := rest
	if to != from {
		target = s.files[to]
		s.save(author, from, rest)
	}
	end := len(target)
	if functions, _ := target.outline(); len(functions) > 0 {
		end = functions[s.IntN(len(functions))].to
	}
	s.save(author, to, spliced(target, span{end, end}, file{{}}, moved))
}

func (s *simulation) rename(author, path string) {
	to := s.newPath()
	if author == person {
		s.repo.Run("mv", path, to).OK()
	} else {
		s.agent.OK("read_file", remittest.Args{"path": path, "end_line": 1, "intent_id": author})
		s.agent.OK("move_file", remittest.Args{"from": path, "to": to, "intent_id": author})
	}
	s.files[to] = s.files[path]
	delete(s.files, path)
}
