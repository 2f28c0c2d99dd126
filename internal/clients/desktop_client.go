package clients

func init() {
	register(Client{
		Name: Desktop, Title: "Claude Desktop", Next: "Quit Claude Desktop and start it again.", order: 10,
		parts:        []part{desktopServer{}},
		userSettings: func(string) []string { return []string{desktopServer{}.file()} },
	})
}
