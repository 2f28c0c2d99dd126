package clients

import (
	"runtime"
	"strings"
)

// RunsPowerShell reports whether one of the agent's shell tools takes PowerShell. On Windows that is what an agent's
// only shell is, whatever the tool is called. An agent with a tool for each shell names them truly.
func (a *Agent) RunsPowerShell(tool string) bool {
	const powerShell = "powershell"
	return strings.EqualFold(tool, powerShell) || runtime.GOOS == "windows" && !strings.Contains(strings.ToLower(a.tools.shell), powerShell)
}
