package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func TestPathsCannotLeaveTheWorkspace(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	outside := filepath.Join(filepath.Dir(r.Dir), "shop-old")
	r.Write(outside+"/kept.txt", "kept\n")
	must(t, os.Symlink(outside, r.Path("src/auth/out")))
	must(t, os.Symlink(outside+"/new.txt", r.Path("src/auth/dangling")))
	must(t, os.Symlink("../pay/p.txt", r.Path("src/auth/pay-link")))
	must(t, os.Symlink("../../.git", r.Path("src/auth/git-link")))
	must(t, os.Link(outside+"/kept.txt", r.Path("src/auth/hard.txt")))
	c := r.Connect()
	c.Select("AUTH")

	for _, path := range []string{"src/auth/out/a.txt", "src/auth/dangling", "../shop-old/a.txt", outside + "/a.txt", "src/auth/out/../shop-old/a.txt", "~/a.txt"} {
		c.Refused(fault.OutsideWorkspace, "write_to_file", writing(path, "x"))
	}
	c.Refused(fault.OutsideWorkspace, "read_file", atPath("src/auth/out/kept.txt"))
	c.Refused(fault.OutsideWorkspace, "move_file", remittest.Args{"from": "src/auth/a.txt", "to": "src/auth/out/a.txt"})
	mustEqual(t, "the file named", c.Refused(fault.ScopeViolation, "write_to_file", writing("src/auth/pay-link", "x")).Get("error.path"), "src/pay/p.txt")
	c.Refused(fault.ScopeViolation, "write_to_file", writing("src/auth/../pay/new.txt", "x"))
	c.Refused(fault.ScopeViolation, "write_to_file", writing("src/auth/keys/k.txt", "x"))
	c.Refused(fault.ProtectedPath, "write_to_file", writing("src/auth/git-link/hooks/pre-commit", "x"))

	c.OK("edit_file", editing("src/auth/hard.txt", "kept", "changed"))
	mustEqual(t, "the other name of a hard link", r.Read(outside+"/kept.txt"), "kept\n")
	entries, _ := os.ReadDir(outside)
	mustEqual(t, "files outside", len(entries), 1)
	for _, record := range r.Records(trace.Denied) {
		if strings.Contains(string(record.Payload), filepath.Dir(r.Dir)) {
			t.Errorf("a record holds a path of this machine: %s", record.Payload)
		}
	}
}

func TestAbsolutePathsWorkInEitherSpelling(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	link := filepath.Join(r.Home, "link")
	must(t, os.Symlink(r.Dir, link))
	c := r.In("/").Connect("--root", link)
	c.Select("AUTH")
	for i, root := range []string{link, r.Dir} {
		name := fmt.Sprintf("src/auth/%d.txt", i)
		mustEqual(t, "the path", c.OK("write_to_file", writing(root+"/"+name, "x")).Get("path"), name)
	}
}

func TestProtectedPathsBeatAnyScope(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{".intentignore": "vendor/\nPAY\n"})
	c := r.Connect()
	c.Select("ALL")
	for _, path := range []string{
		".Orchestration/Active_Intents.yaml", ".git/hooks/pre-commit", ".GIT/config", ".intentignore", "src/.orchestration/active_intents.yaml",
		".mcp.json", ".claude/settings.json", ".roo/mcp.json", "contracts/a.contract.yaml", "vendor/x/y.go", `.git\config`,
	} {
		c.Refused(fault.ProtectedPath, "write_to_file", writing(path, "x"))
	}
	c.Refused(fault.ProtectedPath, "move_file", remittest.Args{"from": ".orchestration", "to": "elsewhere"})
	c.Refused(fault.ProtectedPath, "delete_file", atPath(".intentignore"))
	mustContain(t, c.Refused(fault.IntentRequired, "select_active_intent", remittest.Args{"intent_id": "PAY"}).Text, "is listed in .intentignore")
	mustContain(t, c.Refused(fault.IntentRequired, "select_active_intent", remittest.Args{"intent_id": "OLD"}).Text, "OLD is COMPLETED")
	mustEqual(t, "git status", r.Git("status", "--porcelain"), "")
}

func TestEditsKeepBytesAndModes(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{"src/auth/dos.txt": "\uFEFFa\r\nb\r\ncaf\xe9\r\n", "src/auth/run.sh": "echo 1\n", "src/auth/twice.txt": "x = 1\ny\nx = 1\n"})
	must(t, os.Chmod(r.Path("src/auth/run.sh"), 0o755))
	c := r.Connect()
	c.Select("AUTH")

	c.OK("edit_file", editing("src/auth/dos.txt", "a\nb\n", "a\nnew\nB\n"))
	mustEqual(t, "the CRLF file", r.Read("src/auth/dos.txt"), "\uFEFFa\r\nnew\r\nB\r\ncaf\xe9\r\n")

	c.OK("write_to_file", writing("src/auth/run.sh", "echo 2\n"))
	c.OK("move_file", remittest.Args{"from": "src/auth/run.sh", "to": "src/auth/bin/run.sh"})
	info, err := os.Stat(r.Path("src/auth/bin/run.sh"))
	must(t, err)
	mustEqual(t, "the mode", info.Mode().Perm(), 0o755)

	mustContain(t, c.Refused(fault.Validation, "edit_file", editing("src/auth/twice.txt", "x = 1", "z")).Text, "on lines 1, 3")
	mustEqual(t, "the nearest match", c.Refused(fault.NotFound, "edit_file", editing("src/auth/a.txt", "  three ", "3")).Get("error.nearest_line"), "3")
	c.Refused(fault.NotFound, "edit_file", remittest.Args{"path": "src/auth/a.txt", "edits": []remittest.Args{
		{"old_text": "one", "new_text": "1"}, {"old_text": "four", "new_text": "4"},
	}})
	c.Refused(fault.AlreadyExists, "move_file", remittest.Args{"from": "src/auth/a.txt", "to": "src/auth/twice.txt"})
	mustEqual(t, "the two files", r.Read("src/auth/a.txt")+r.Read("src/auth/twice.txt"), "one\ntwo\nthree\nx = 1\ny\nx = 1\n")

	c.OK("move_file", remittest.Args{"from": "src/auth/bin", "to": "src/auth/scripts/bin"})
	mustEqual(t, "the old folder exists", r.Exists("src/auth/bin"), false)
	mustEqual(t, "the moved file", r.Read("src/auth/scripts/bin/run.sh"), "echo 2\n")
}

func TestStaleWrites(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{"src/auth/b.txt": "b\n"})
	c := r.Connect()
	c.Select("AUTH")

	hash := c.OK("read_file", atPath("src/auth/a.txt")).Get("hash")
	r.Write("src/auth/a.txt", "one\ntwo\nthree\na person's line\n")
	for tool, args := range map[string]remittest.Args{
		"write_to_file": writing("src/auth/a.txt", "x"), "edit_file": editing("src/auth/a.txt", "one", "1"),
		"delete_file": atPath("src/auth/a.txt"), "move_file": {"from": "src/auth/a.txt", "to": "src/auth/z.txt"},
	} {
		mustContain(t, c.Refused(fault.StaleFile, tool, args).Text, `"message":"Stale File`)
	}
	c.OK("read_file", atPath("src/auth/a.txt"))
	c.Refused(fault.StaleFile, "write_to_file", plus(writing("src/auth/a.txt", "x"), "expected_hash", hash))
	c.OK("write_to_file", writing("src/auth/a.txt", "x"))
	c.OK("write_to_file", writing("src/auth/a.txt", "y"))

	// Unseen files: committed content and the intent's own last write can be
	// replaced, and a person's uncommitted work cannot.
	r.Write("src/auth/draft.txt", "a person's draft\n")
	other := r.Connect()
	other.Select("AUTH")
	other.OK("write_to_file", writing("src/auth/b.txt", "B\n"))
	other.OK("write_to_file", writing("src/auth/a.txt", "z"))
	other.Refused(fault.StaleFile, "write_to_file", writing("src/auth/draft.txt", "x"))
	c.Refused(fault.StaleFile, "write_to_file", writing("src/auth/a.txt", "lost update"))
}

func TestTwoAgentsOnOneConnection(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	c := r.Connect()
	c.Select("AUTH")
	mustContain(t, c.Select("PAY").Text, "also selected AUTH")
	as := func(id string, args remittest.Args) remittest.Args { return plus(args, "intent_id", id) }

	c.Refused(fault.IntentRequired, "write_to_file", writing("src/pay/new.txt", "x"))
	c.Refused(fault.ScopeViolation, "write_to_file", as("AUTH", writing("src/pay/new.txt", "x")))

	c.OK("read_file", atPath("shared.txt"))
	c.OK("write_to_file", as("PAY", writing("shared.txt", "pay\n")))
	c.OK("read_file", as("PAY", atPath("shared.txt")))
	c.Refused(fault.StaleFile, "write_to_file", as("AUTH", writing("shared.txt", "auth\n")))
	c.OK("read_file", as("AUTH", atPath("shared.txt")))
	c.OK("write_to_file", as("AUTH", writing("shared.txt", "pay\nauth\n")))
	changes := r.Records(trace.WriteEnd)
	mustEqual(t, "the intents recorded", changes[0].IntentID+" "+changes[1].IntentID, "PAY AUTH")

	// Once one of them is closed, there is no doubt left.
	r.Write(".orchestration/active_intents.yaml", strings.Replace(shopIntents, "IN_PROGRESS", "DONE", 1))
	c.OK("write_to_file", writing("src/pay/new.txt", "x"))
}

func TestOverlapIsReportedWhileTheOtherConnectionLives(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	first, second := r.Connect(), r.Connect()
	first.Select("AUTH")
	mustContain(t, second.Select("PAY").Get("warnings"), "overlaps that of AUTH")
	must(t, first.Process.Process.Kill())
	first.Close()
	mustEqual(t, "the warnings", second.Select("PAY").Get("warnings"), "[]")
}

func TestSecretsAreReadOnlyWhenNamed(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{
		".env": "TOKEN=hunter2\n", ".env.example": "TOKEN=hunter-example\n", "tls/a.pem": "hunter2\n", "vault.txt": "hunter2\n",
		".orchestration/config.yaml":         "secrets: [vault.txt]\n",
		".orchestration/active_intents.yaml": shopIntents + "  - {id: TLS, name: Renew, owned_scope: [\"tls/*.pem\"]}\n",
	})
	must(t, os.Symlink(".env", r.Path("innocent.txt")))
	c := r.Connect("--intent", "ALL")
	for _, path := range []string{".env", "tls/a.pem", "vault.txt", "innocent.txt"} {
		c.Refused(fault.Forbidden, "read_file", atPath(path))
	}
	c.Refused(fault.ProtectedPath, "read_file", atPath(".git/config"))
	c.Refused(fault.Forbidden, "edit_file", editing(".env", "hunter", "x"))
	c.Refused(fault.Forbidden, "move_file", remittest.Args{"from": ".env", "to": "plain.txt"})
	c.Refused(fault.Forbidden, "write_to_file", plus(writing("tls/a.pem", "x"), "intent_id", "TLS"))
	found := c.OK("search_files", remittest.Args{"pattern": "hunter"})
	mustEqual(t, "the matches", found.Get("matches"), `[{"file":".env.example","line":1,"text":"TOKEN=hunter-example"}]`)

	named := r.Connect()
	named.Select("TLS")
	mustEqual(t, "a named secret", named.OK("read_file", atPath("tls/a.pem")).Get("content"), "hunter2\n")
	mustEqual(t, "its diff", named.OK("edit_file", editing("tls/a.pem", "2", "3")).Get("diff"), "")
	mustEqual(t, "its fingerprints", len(r.Records(trace.WriteEnd)[0].Metadata.Files[0].Fingerprints), 0)
}

func TestResultsAreBoundedAndSayHowToGetTheRest(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("<\"line\" é>\n", 6000)
	files := remittest.Files{"big.txt": strings.Repeat("x", 5<<20), "long.txt": long, "a.bin": "\x00\x01\x02", ".gitignore": "ignored/\n", "ignored/i.txt": "x"}
	for i := range 600 {
		files[fmt.Sprintf("many/a-rather-long-folder-name/file-number-%04d.txt", i)] = "needle\n"
	}
	c := shop(t, files).Connect()
	bounded := func(tool string, args remittest.Args) remittest.Result {
		t.Helper()
		res := c.OK(tool, args)
		if size := len(res.Text) + len(res.Structured); size > 40_000 || res.Get("cut") != "" {
			t.Fatalf("%s gave %d bytes, cut: %q", tool, size, res.Get("cut"))
		}
		return res
	}
	big := bounded("read_file", atPath("big.txt"))
	mustContain(t, big.Text, "truncated", "bytes of line 1 are left out; pass start_line 1 and offset")
	mustContain(t, bounded("read_file", atPath("a.bin")).Text, "binary", "3 bytes")

	var page struct {
		Content    string
		Truncated  bool
		EndLine    int `json:"end_line"`
		NextOffset int `json:"next_offset"`
		Files      []string
		Matches    []struct{ File string }
	}
	read := ""
	for page.Truncated = true; page.Truncated; read += page.Content {
		bounded("read_file", plus(atPath("long.txt"), "start_line", page.EndLine+1)).Into(&page)
	}
	mustEqual(t, "the pages add up to the file", read == long, true)
	for tool, args := range map[string]remittest.Args{"list_files": {"glob": "file-*.txt"}, "search_files": {"pattern": "^needle$"}} {
		total := 0
		for offset := 0; total == 0 || offset > 0; offset = page.NextOffset {
			page.NextOffset, page.Files, page.Matches = 0, nil, nil
			bounded(tool, plus(args, "offset", offset)).Into(&page)
			total += len(page.Files) + len(page.Matches)
		}
		mustEqual(t, tool+"'s total", total, 600)
	}
	mustEqual(t, "ignored files", c.OK("list_files", atPath("ignored")).Get("files"), "[]")
}

func TestBadArgumentsChangeNothing(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	c := r.Connect("--intent", "AUTH")
	for _, bad := range []struct {
		code       fault.Code
		tool, says string
		args       remittest.Args
	}{
		{fault.Validation, "write_to_file", "content is required", atPath("src/auth/a.txt")},
		{fault.Validation, "write_to_file", "content must be of type string", plus(atPath("src/auth/a.txt"), "content", 7)},
		{fault.Validation, "write_to_file", `did you mean \"expected_hash\"`, plus(writing("src/auth/a.txt", "x"), "expectedHash", "x")},
		{fault.Validation, "write_to_file", "must be one of", plus(writing("src/auth/a.txt", "x"), "mutation_class", "BIG")},
		{fault.Validation, "write_to_file", "control character", writing("src/auth/a\x00.txt", "x")},
		{fault.Validation, "write_to_file", "is empty", writing("", "x")},
		{fault.Validation, "write_to_file", "is a file", writing("src/auth/a.txt/b.txt", "x")},
		{fault.Validation, "read_file", "is a folder", atPath("src")},
		{fault.Validation, "read_file", "has 3 lines", plus(atPath("src/auth/a.txt"), "start_line", 9)},
		{fault.Validation, "edit_file", "edits[0].new_text is required", plus(atPath("src/auth/a.txt"), "edits", []remittest.Args{{"old_text": "one"}})},
		{fault.Validation, "edit_file", "edits must not be empty", plus(atPath("src/auth/a.txt"), "edits", []string{})},
		{fault.Validation, "search_files", "not valid", remittest.Args{"pattern": "("}},
		{fault.NotFound, "edit_file", "does not exist", editing("src/auth/none.txt", "a", "b")},
		{fault.TooLarge, "write_to_file", "longer than", writing("src/auth/"+strings.Repeat("n", 300), "x")},
		{fault.TooLarge, "write_to_file", "32 MiB", writing("src/auth/huge.txt", strings.Repeat("x", 32<<20+1))},
	} {
		mustContain(t, c.Refused(bad.code, bad.tool, bad.args).Text, bad.says)
	}
	mustEqual(t, "git status", r.Git("status", "--porcelain"), "")
}

func TestABrokenIntentsFileStopsWritesOnly(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	c := r.Connect()
	c.Select("AUTH")
	for line, broken := range map[string]string{
		"5": strings.Split(shopIntents, `", "!src`)[0],
		"2": strings.Replace(shopIntents, "  - id: AUTH", "<<<<<<< HEAD\n  - id: AUTH", 1),
	} {
		r.Write(".orchestration/active_intents.yaml", broken)
		mustEqual(t, "the line", c.Refused(fault.Config, "write_to_file", writing("src/auth/new.txt", "x")).Get("error.line"), line)
		c.OK("read_file", atPath("src/auth/a.txt"))
		mustEqual(t, "doctor's exit status", r.Remit("doctor").Exit, 1)
	}
	mustEqual(t, "the file exists", r.Exists("src/auth/new.txt"), false)
	r.Write(".orchestration/active_intents.yaml", shopIntents)
	c.OK("write_to_file", writing("src/auth/new.txt", "x"))
}

func TestEveryKindOfCheckoutIsGoverned(t *testing.T) {
	t.Parallel()
	files := remittest.Files{".orchestration/active_intents.yaml": shopIntents, "src/auth/a.txt": "one\n"}
	for name, make := range map[string]func(t *testing.T) (r *remittest.Repo, hasRevision bool){
		"no git": func(t *testing.T) (*remittest.Repo, bool) { return remittest.NewFolder(t, files), false },
		"no commit": func(t *testing.T) (*remittest.Repo, bool) {
			r := remittest.NewFolder(t, files)
			r.Git("init", "-q")
			return r, false
		},
		"detached": func(t *testing.T) (*remittest.Repo, bool) {
			r := shop(t, nil)
			r.Git("switch", "-q", "--detach")
			return r, true
		},
		"linked worktree with packed refs": func(t *testing.T) (*remittest.Repo, bool) {
			r := shop(t, nil)
			r.Git("worktree", "add", "-q", "../linked")
			r.Git("pack-refs", "--all")
			return r.In("../linked"), true
		},
		"submodule": func(t *testing.T) (*remittest.Repo, bool) {
			r := remittest.NewRepo(t, nil)
			r.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", shop(t, nil).Dir, "inner")
			return r.In("inner"), true
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, hasRevision := make(t)
			c := r.In("src").Connect()
			c.Select("AUTH")
			c.Refused(fault.ScopeViolation, "write_to_file", writing("other.txt", "x"))
			c.OK("edit_file", editing("src/auth/a.txt", "one", "1"))
			mustContain(t, c.OK("list_files", nil).Text, "src/auth/a.txt")
			vcs := r.Records(trace.WriteEnd)[0].VCS
			if mustEqual(t, "the record has vcs", vcs != nil, hasRevision); hasRevision {
				mustEqual(t, "the revision", vcs.Revision, r.Git("rev-parse", "HEAD"))
			}
			r.Remit("trace", "verify").OK()
			c.Close()
			mustContain(t, r.Read(trace.MapFile), "`src/auth/a.txt`")
		})
	}
}
