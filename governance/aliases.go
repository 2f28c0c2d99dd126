package governance

import (
	"remit/governance/internal/gate"
	"remit/internal/workspace"
	"remit/internal/workspace/journal"
)

type (
	Policy     = gate.Policy
	Actor      = gate.Actor
	Cause      = gate.Cause
	Payload    = gate.Payload
	Grant      = gate.Grant
	Phase      = gate.Phase
	Content    = workspace.Content
	FileChange = journal.File
)
