package gate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"remit/internal/text/words"
)

// Question is the gate's answer that a person must approve first.
type Question struct{ reasons []reason }

// reason is one sentence for a person, and the concerns that it covers.
type reason struct {
	text     string
	concerns []concern
}

// Reasons says why a person is asked.
func (q *Question) Reasons() []string {
	texts := make([]string, len(q.reasons))
	for i, r := range q.reasons {
		texts[i] = r.text
	}
	return texts
}

func (q *Question) Error() string {
	return "a person must approve this first: " + strings.Join(q.Reasons(), "; ")
}

// Grant is an approval that a call has used.
type Grant struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	By    string `json:"by,omitempty"`
	Via   string `json:"via,omitempty"`
}

// Consent is what a person has approved of one call. The zero value is nothing.
type Consent struct {
	Grants  []Grant  `json:"grants,omitempty"`
	Reasons []string `json:"reasons,omitempty"` // as the person saw them
	// Concerns lets an approval of several paths cover a change to only some of them.
	Concerns []concern `json:"concerns,omitempty"`
}

// Accept adds that a person, asked a question, has approved these reasons. The
// question's other reasons stay open.
func (c *Consent) Accept(q *Question, approved []string) {
	for _, text := range approved {
		if !slices.Contains(c.Reasons, text) {
			c.Reasons = append(c.Reasons, text)
		}
	}
	for _, r := range q.reasons {
		if slices.Contains(approved, r.text) {
			c.Concerns = append(c.Concerns, r.concerns...)
		}
	}
}

// question returns a [*Question] about what a person has yet to approve of a
// candidate, or nil.
func (g Gate) question(c candidate, consent Consent) error {
	if open := g.unanswered(c, consent); len(open) > 0 {
		return &Question{open}
	}
	return nil
}

func (g Gate) unanswered(c candidate, consent Consent) []reason {
	approved := map[concern]bool{}
	for _, each := range consent.Concerns {
		approved[each] = true
	}
	concerns := slices.DeleteFunc(g.concerns(c), func(each concern) bool { return approved[each] })
	return slices.DeleteFunc(c.reasons(concerns), func(r reason) bool { return slices.Contains(consent.Reasons, r.text) })
}

// reasons words some concerns, with the paths of each kind in one sentence.
func (c candidate) reasons(concerns []concern) []reason {
	var reasons []reason
	for len(concerns) > 0 {
		first, n := concerns[0], 1
		text := first.Subject
		if start, aboutPaths := sentences[first.Kind]; aboutPaths {
			paths := []string{first.Subject}
			for ; n < len(concerns) && concerns[n].Kind == first.Kind; n++ {
				paths = append(paths, concerns[n].Subject)
			}
			text = start + listExactly(paths)
		}
		if first.Kind == deletes && c.command == nil && !c.inTask && len(c.items) == 1 {
			text = "it deletes a file" // the request's title names it, and an "always" can then cover other files
		}
		reasons = append(reasons, reason{text, concerns[:n]})
		concerns = concerns[n:]
	}
	return reasons
}

// listExactly names some paths. An approval is matched by its words, so a list
// that is cut short ends in a hash of the whole.
func listExactly(paths []string) string {
	list := words.List(paths)
	if list == strings.Join(paths, ", ") {
		return list
	}
	return fmt.Sprintf("%s (list %.6x)", list, sha256.Sum256([]byte(strings.Join(paths, "\x00"))))
}

// byPath returns the first of the reasons that applies to each changed path. A
// reason that applies to all of them is under "".
func byPath(reasons []reason) map[string]string {
	texts := map[string]string{}
	for _, r := range slices.Backward(reasons) {
		for _, c := range r.concerns {
			if c.Kind == wholeChange {
				texts[""] = r.text
			} else {
				texts[c.Subject] = r.text
			}
		}
	}
	return texts
}
