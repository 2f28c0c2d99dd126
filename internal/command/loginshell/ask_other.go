//go:build !unix

package loginshell

import "context"

// ask has nothing to add: Windows gives every application the user's PATH.
func ask(context.Context) (string, error) { return "", nil }
