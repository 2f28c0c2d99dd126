package clients

// Roo Code is archived. Zoo Code, the fork that carries on, reads the same files.
func init() {
	const next = `Pick the mode "Governed by remit"; the other modes write without the gate.`
	register(Client{
		Name: "roo-code", Title: "Roo Code", order: 20,
		Next:  next + "\nRoo Code is no longer maintained. Its successor, Zoo Code, reads the same settings.",
		fork:  &Client{Name: "zoo-code", Title: "Zoo Code", Next: next},
		parts: []part{server{path: ".roo/mcp.json", key: "mcpServers", editor: true, bare: true}, rooMode{}},
		signs: signs{inProject: ".roo .roomodes", inHome: ".vscode*/extensions/rooveterinaryinc.roo-cline-* .vscode*/extensions/zoocodeorganization.zoo-code-*"},
		settings: []setting{
			{".roo/mcp.json", "mcpServers.*.alwaysAllow mcpServers.*.timeout mcpServers.!remit.disabled mcpServers.!remit.disabledTools"},
			{path: ".roomodes"},
			{path: ".roo/tools"}, // code there becomes a tool in every mode
		},
		userSettings: func(home string) []string { return inFolder(home, ".roo/tools") },
	})
}
