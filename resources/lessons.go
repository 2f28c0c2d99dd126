package resources

import (
	"context"
	"fmt"

	"remit/governance"
	"remit/internal/spec/lesson"
)

func init() {
	register(resource{
		URI: "remit://lessons", Name: "lessons", Title: "Lessons", MIME: markdownType,
		Description: "What agents and people have learnt here, and the user's lessons for every repository.",
		Read: func(_ context.Context, r *governance.Repo, _ string) ([]byte, error) {
			here, user, err := r.Lessons()
			text := appendLessons([]byte("# Lessons\n\n"), here)
			if len(user) > 0 {
				text = appendLessons(append(text, "\n## For every repository\n\n"...), user)
			}
			return text, err
		},
	})
}

func appendLessons(text []byte, lessons []lesson.Lesson) []byte {
	for _, l := range lessons {
		text = fmt.Appendf(text, "- %s\n", l)
	}
	return text
}
