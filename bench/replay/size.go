package main

import (
	"context"
	"strings"

	"remit/internal/source/syntax"
)

// grows reports whether some files hold more names and values after a commit than before it.
func (r replayer) grows(ctx context.Context, id string, files []string) (bool, error) {
	gain := 0
	for _, file := range files {
		for revision, sign := range map[string]int{id: 1, id + "^": -1} {
			text, _ := r.git(ctx, "show", revision+":"+file) // A file that is not there has no text.
			size, err := sizeOf(ctx, syntax.For(file), text)
			if err != nil {
				return false, err
			}
			gain += sign * size
		}
	}
	return gain > 0, nil
}

// sizeOf counts the names and values in source code, or the words of any other file.
func sizeOf(ctx context.Context, grammar syntax.Grammar, text string) (int, error) {
	if grammar == "" {
		return len(strings.Fields(text)), nil
	}
	tree, err := syntax.Parse(ctx, grammar, []byte(text))
	if err != nil {
		return 0, err
	}
	defer tree.Close()
	return leaves(tree.Root()), nil
}

func leaves(n syntax.Node) (count int) {
	if n.Type() == "comment" {
		return 0
	}
	for _, child := range n.Children() {
		count += leaves(child)
	}
	return max(count, 1)
}
