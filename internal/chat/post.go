package chat

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"remit/internal/fault"
	"remit/internal/text/mask"
	"remit/internal/text/words"
)

const (
	quoteMark    = "│ "
	pageLines    = 40
	pageBytes    = 2400
	messageBytes = 3800 // Telegram takes 4,096 characters
	listLines    = 15
)

// post is something that the bridge says. Its own words go in with [post.say], and any
// words that an agent may have chosen, such as a file's name, with [post.quote].
type post struct {
	parts []Part
	about subject
}

func say(format string, args ...any) *post { return new(post).say(format, args...) }

func (p *post) say(format string, args ...any) *post {
	p.parts = append(p.parts, Part{Text: words.Clip(clean(fmt.Sprintf(format, args...)), pageBytes)})
	return p
}

// quote adds a text, or as much of it as fits on a page.
func (p *post) quote(text string) *post {
	all := pages(text)
	if len(all) > 0 {
		p.parts = append(p.parts, all[0])
	}
	if len(all) > 1 {
		p.say("That is cut short.")
	}
	return p
}

// list adds the first few of some lines under a heading, unless there are none.
func (p *post) list(heading string, lines []string) *post {
	if len(lines) == 0 {
		return p
	}
	var shown []string
	for _, line := range lines[:min(len(lines), listLines)] {
		shown = append(shown, brief(line, 140))
	}
	if left := len(lines) - len(shown); left > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", left))
	}
	return p.say("%s", heading).quote(strings.Join(shown, "\n"))
}

// all adds every one of some lines that a person chooses from.
func (p *post) all(lines []string) *post {
	p.parts = append(p.parts, pages(strings.Join(lines, "\n"))...)
	return p
}

// page adds one page of a text that a person may decide on, and says what they do not see.
func (p *post) page(text, id string, number int) *post {
	all := pages(text)
	if len(all) == 0 {
		return p
	}
	number = min(number, len(all))
	p.parts = append(p.parts, all[number-1])
	if mask.Secrets(text) != text {
		p.say("What looks like a secret is hidden as ***.")
	}
	if number < len(all) {
		p.say("That is only page %d of %d. For the next, send /show %s %d", number, len(all), id, number+1)
	} else if number > 1 {
		p.say("That is page %d, the last.", number)
	}
	return p
}

// messages splits a post into messages that any service takes.
func (p *post) messages() (all [][]Part) {
	size := messageBytes
	for _, part := range p.parts {
		if size += len(part.Text) + 1; size > messageBytes {
			all, size = append(all, nil), len(part.Text)+1
		}
		all[len(all)-1] = append(all[len(all)-1], part)
	}
	return all
}

// pages splits a text into quoted parts. Every line has a mark before it, so that none
// can pass for the bridge's own. A line that is longer than a page goes on in the next.
func pages(text string) (all []Part) {
	var page []string
	size := 0
	turn := func() {
		if len(page) > 0 {
			all = append(all, Part{Text: strings.Join(page, "\n"), Quoted: true})
		}
		page, size = nil, 0
	}
	for line := range strings.Lines(strings.Trim(clean(text), "\n")) {
		line = strings.TrimSuffix(line, "\n")
		for more := true; more; more = line != "" {
			end := min(len(line), pageBytes)
			for end < len(line) && !utf8.RuneStart(line[end]) {
				end--
			}
			if len(page) == pageLines || size+end > pageBytes {
				turn()
			}
			page, size, line = append(page, quoteMark+line[:end]), size+end, line[end:]
		}
	}
	turn()
	return all
}

// clean masks secrets, and spells out characters that could hide text or start a line.
func clean(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\u2028", `\u2028`, "\u2029", `\u2029`).Replace(mask.Secrets(text))
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = words.Visible(line)
	}
	return strings.Join(lines, "\n")
}

// brief makes one short line of a text. It masks first, since half a secret is not recognised.
func brief(text string, limit int) string { return words.Line(mask.Secrets(text), limit) }

// refusal is an error in the bridge's own words, with a next step that works in the chat.
type refusal struct{ message string }

func (r refusal) Error() string { return r.message }

func refuse(format string, args ...any) error { return refusal{fmt.Sprintf(format, args...)} }

// failure explains an error. One from elsewhere is quoted, since it may repeat an agent's words.
func failure(err error) *post {
	if own, ok := errors.AsType[refusal](err); ok {
		return say("%s", own.message)
	}
	cause := fault.From(err)
	return say("That did not work:").quote(cause.Message + "\n" + cause.Next)
}
