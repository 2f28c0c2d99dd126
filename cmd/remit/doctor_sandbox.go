package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"remit/governance"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
)

func examineSandbox(ctx context.Context, r *governance.Repo) []finding {
	const check = "sandbox"
	switch how, why, err := r.Enforcement(ctx); {
	case fault.Is(err, fault.Config):
		return nil // examinePolicy reports it
	case err != nil:
		return failed(check, err)
	case how == transact.Unsandboxed:
		return []finding{{check, warning, "commands run without the sandbox: " + why,
			"A change out of scope is then reported, not prevented. " + sandboxRemedy(why)}}
	}
	return []finding{{check, fine, "commands run in the sandbox", ""}}
}

// sandboxRemedy says how to get the sandbox, given why there is none.
func sandboxRemedy(why string) string {
	if binary, err := os.Executable(); err == nil && strings.Contains(why, "apparmor_restrict_unprivileged_userns") {
		return "To get the sandbox, give this binary an AppArmor profile: echo " + shell.Quote(appArmorProfile(binary)) +
			" | sudo tee /etc/apparmor.d/remit && sudo apparmor_parser -r /etc/apparmor.d/remit"
	}
	return "docs/commands.md says how to get the sandbox."
}

// appArmorProfile lets one binary make user namespaces, and confines it in no other way. AppArmor reads the path as a
// pattern, so its special characters are escaped.
func appArmorProfile(binary string) string {
	var path strings.Builder
	for _, c := range binary {
		if strings.ContainsRune(`\"*?[]{}^`, c) {
			path.WriteByte('\\')
		}
		path.WriteRune(c)
	}
	return fmt.Sprintf(`abi <abi/4.0>, profile remit "%s" flags=(unconfined) { userns, }`, &path)
}
