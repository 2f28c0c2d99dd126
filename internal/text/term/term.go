// Package term writes output for people: in colour on a terminal, and as plain text anywhere else.
package term

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	xterm "golang.org/x/term"

	"remit/internal/text/words"
)

// Style is a way to set text apart.
type Style string

// The styles, as their ANSI codes.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Printer writes to one stream.
type Printer struct {
	io.Writer
	terminal, colour bool
}

// New returns a printer that uses colour if w is a terminal and NO_COLOR is not set.
func New(w io.Writer) *Printer {
	f, ok := w.(*os.File)
	terminal := ok && xterm.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
	return &Printer{Writer: w, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

// Paint returns text in a style.
func (p *Printer) Paint(style Style, text string) string {
	if !p.colour || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Printf writes one line.
func (p *Printer) Printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// JSON writes a value, indented.
func (p *Printer) JSON(value any) error {
	encoder := json.NewEncoder(p)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Table writes rows in aligned columns, under a heading if there is one.
func (p *Printer) Table(heading []string, rows [][]string) {
	if heading != nil {
		painted := make([]string, len(heading))
		for i, name := range heading {
			painted[i] = p.Paint(Faint, name)
		}
		rows = append([][]string{painted}, rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-width(cell)+2))
		}
		p.Printf("%s", strings.TrimRight(line.String(), " "))
	}
}

// width counts the characters of text that [Printer.Paint] may have styled.
func width(text string) int {
	before, rest, styled := strings.Cut(text, "\x1b[")
	if !styled {
		return utf8.RuneCountInString(text)
	}
	_, after, _ := strings.Cut(rest, "m")
	return utf8.RuneCountInString(before) + width(after)
}

// Diff writes a unified diff, or any other text from an agent, indented.
func (p *Printer) Diff(text string) {
	for line := range strings.Lines(text) {
		line = Safe(strings.TrimSuffix(line, "\n"))
		switch {
		case strings.HasPrefix(line, "+"):
			line = p.Paint(Green, line)
		case strings.HasPrefix(line, "-"):
			line = p.Paint(Red, line)
		case strings.HasPrefix(line, "@@"):
			line = p.Paint(Cyan, line)
		}
		p.Printf("    %s", line)
	}
}

// Safe sanitizes an agent's text for one line of a terminal, where an escape sequence or a direction mark could hide
// what a person is about to approve.
func Safe(text string) string { return words.Visible(strings.ReplaceAll(text, "\n", "↵")) }

// Progress shows on a terminal that work is under way, until stop is called.
func (p *Printer) Progress(label string) (stop func()) {
	if !p.terminal {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		frames, started := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Now()
		for i := 0; ; i++ {
			select {
			case <-done:
				fmt.Fprint(p, "\r\x1b[K")
				close(done)
				return
			case <-time.After(120 * time.Millisecond):
				fmt.Fprintf(p, "\r%c %s %s", frames[i%len(frames)], label, p.Paint(Faint, time.Since(started).Round(time.Second).String()))
			}
		}
	}()
	return func() {
		done <- struct{}{}
		<-done
	}
}

// Interactive reports whether a person is there to be asked.
func Interactive() bool {
	return xterm.IsTerminal(int(os.Stdin.Fd())) && xterm.IsTerminal(int(os.Stdout.Fd()))
}

// Ask puts a question at the terminal, and returns the line typed. Without a
// terminal it asks nothing, and returns "".
func (p *Printer) Ask(question string) string {
	if !Interactive() {
		return ""
	}
	fmt.Fprint(p, question, " ")
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is no answer
	return strings.TrimSpace(line)
}

// Confirm asks a yes-or-no question whose default is yes. Without a terminal it returns false.
func (p *Printer) Confirm(question string) bool {
	if !Interactive() {
		return false
	}
	answer := strings.ToLower(p.Ask(question + " [Y/n]"))
	return answer == "" || answer == "y" || answer == "yes"
}
