//go:build !unix

package loginshell

import "context"

// ask returns nothing: Windows already gives every application the user's PATH.
func ask(context.Context) (string, error) { return "", nil }
