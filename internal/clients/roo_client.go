package clients

func init() {
	register(Client{
		Name: "roo-code", Title: "Roo Code", order: 20,
		Next:  `Pick the mode "Governed by remit"; Roo's other modes write without the gate.`,
		parts: []part{server{path: ".roo/mcp.json", key: "mcpServers", editor: true}, rooMode{}},
		signs: signs{inProject: ".roo .roomodes", inHome: ".vscode*/extensions/rooveterinaryinc.roo-cline-*"},
		settings: []setting{
			{".roo/mcp.json", "mcpServers.*.alwaysAllow mcpServers.*.timeout mcpServers.!remit.disabled mcpServers.!remit.disabledTools"},
			{path: ".roomodes"},
		},
	})
}
