// Package lesson keeps what agents have learnt, as the list items of a
// Markdown file that people can edit too. A lesson is only ever shown: nothing
// in remit acts on one.
package lesson

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"remit/internal/fault"
)

// File holds a repository's lessons.
const File = ".orchestration/AGENT.md"

// The limits on one lesson.
const (
	MaxLength = 600
	maxPaths  = 20
)

// UserFile returns the file whose lessons count in every repository.
func UserFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "remit", "AGENT.md"), err
}

// Lesson is one thing learnt.
type Lesson struct {
	Text  string   `json:"lesson"`
	Paths []string `json:"paths,omitempty"` // files, folders or globs; none means everywhere
}

// New checks a lesson, and makes it one line that cannot alter the file around it.
func New(text string, paths []string) (Lesson, error) {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	for i, word := range words {
		if strings.HasPrefix(word, "@") { // CLAUDE.md and GEMINI.md would import that file
			words[i] = "`" + word + "`"
		}
	}
	l := Lesson{Text: strings.NewReplacer("<!--", "<! --", pathsMark, " (paths `").Replace(strings.Join(words, " "))}
	n := utf8.RuneCountInString(l.Text)
	if l.key() == "" || n > MaxLength || len(paths) > maxPaths {
		return Lesson{}, fault.New(fault.Validation, "A lesson takes some words, at most %d characters and at most %d paths; this has %d and %d.", MaxLength, maxPaths, n, len(paths)).
			Then("Say in a sentence or two what the next agent should know.")
	}
	for _, path := range paths {
		path = strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(path), `\`, "/"), "./")
		if !filepath.IsLocal(path) || strings.ContainsFunc(path, func(r rune) bool { return r == '`' || unicode.IsControl(r) }) {
			return Lesson{}, fault.New(fault.Validation, "%q is not a path or glob inside the repository.", path).Then("Give paths from the repository's root.")
		}
		if !slices.Contains(l.Paths, path) {
			l.Paths = append(l.Paths, path)
		}
	}
	return l, nil
}

// key is the same for lessons that differ only in case, spacing or final punctuation.
func (l Lesson) key() string {
	return strings.Trim(strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(l.Text, "`", "")), " ")), ".!-* ")
}

const pathsMark = " (paths: `"

// String returns the lesson as it is written in the file, without the bullet.
func (l Lesson) String() string {
	if len(l.Paths) == 0 {
		return l.Text
	}
	return l.Text + pathsMark + strings.Join(l.Paths, "`, `") + "`)"
}

// item is a lesson and the lines that it takes up.
type item struct {
	Lesson
	first, end int
}

func items(lines []string) []item {
	var found []item
	fenced := false
	for i, line := range lines {
		text := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		last := len(found) - 1
		switch {
		case strings.HasPrefix(line, "```"):
			fenced = !fenced
		case fenced || text == "":
		case last >= 0 && found[last].end == i && unicode.IsSpace(rune(line[0])):
			found[last].Text += " " + text
			found[last].end++
		case strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "* "):
			found = append(found, item{Lesson{Text: strings.TrimSpace(text[2:])}, i, i + 1})
		}
	}
	for i, it := range found {
		if text, paths, ok := strings.Cut(it.Text, pathsMark); ok && strings.HasSuffix(paths, "`)") {
			found[i].Lesson = Lesson{text, strings.Split(strings.TrimSuffix(paths, "`)"), "`, `")}
		}
	}
	return found
}

// Parse returns a file's lessons, once each even if a merge repeated some.
func Parse(data []byte) []Lesson {
	var all []Lesson
	for _, it := range items(slices.Collect(strings.Lines(string(data)))) {
		all = append(all, it.Lesson)
	}
	return Distinct(all)
}

// Distinct merges lessons that have the same text, and combines their paths.
func Distinct(all []Lesson) []Lesson {
	var lessons []Lesson
	index := map[string]int{}
	for _, it := range all {
		if i, seen := index[it.key()]; seen {
			lessons[i] = lessons[i].widen(it.Paths)
			continue
		}
		index[it.key()] = len(lessons)
		lessons = append(lessons, it)
	}
	return lessons
}

func (l Lesson) widen(paths []string) Lesson {
	if len(l.Paths) == 0 || len(paths) == 0 {
		return Lesson{Text: l.Text}
	}
	for _, path := range paths {
		if !slices.Contains(l.Paths, path) {
			l.Paths = append(slices.Clip(l.Paths), path)
		}
	}
	return l
}

// Git reports a conflict when two branches add lines at the same place. So the
// file has numbered marks, and each branch writes under the one that its name picks.
const marks = 32

func mark(n uint32) string { return fmt.Sprintf("<!-- %d -->", n+1) }

// Template returns a file with no lessons yet.
func Template() []byte {
	text := "# Lessons\n\nEach list item is something that an agent or a person learnt here. Edit them freely.\n" +
		"Keep the numbered marks: they let branches add lessons without conflicts.\n\n"
	for n := range uint32(marks) {
		text += mark(n) + "\n"
	}
	return []byte(text)
}

// Add returns a file's content with the lesson in it, and whether the lesson
// is new. If the file has it already, only its paths are extended.
func Add(data []byte, l Lesson, branch string) ([]byte, bool) {
	if len(data) == 0 {
		data = Template()
	}
	eol := "\n"
	if strings.Contains(string(data), "\r\n") {
		eol = "\r\n"
	}
	lines := slices.Collect(strings.Lines(string(data)))
	for _, it := range items(lines) {
		if it.key() != l.key() {
			continue
		}
		if wider := it.widen(l.Paths); len(wider.Paths) != len(it.Paths) {
			lines = slices.Replace(lines, it.first, it.end, "- "+wider.String()+eol)
		}
		return []byte(strings.Join(lines, "")), false
	}
	if last := len(lines) - 1; !strings.HasSuffix(lines[last], "\n") {
		lines[last] += eol
	}
	own := mark(crc32.ChecksumIEEE([]byte(branch)) % marks)
	at := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == own }) + 1
	if at == 0 {
		at = len(lines)
	}
	return []byte(strings.Join(slices.Insert(lines, at, "- "+l.String()+eol), "")), true
}
