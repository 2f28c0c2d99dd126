// Package linters tells a project's formatters and linters to leave remit's files alone.
//
// remit goes on writing records, intents and lessons, and no one layout would satisfy every project's settings. Agents
// may not change these files either, so a formatter that an agent runs must skip them. Each tool is therefore given
// an ignore rule, in its own settings, with every other byte kept.
package linters

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"remit/internal/workspace"
)

// Fix makes one tool skip remit's files.
type Fix struct {
	Tool string
	File string // from the workspace root
	// Content is the file's new content. It is nil if remit cannot edit the file safely.
	Content []byte
	// ByHand says what a person must do when there is no Content.
	ByHand string
}

// Plan returns the fixes that the tools at a workspace's root still need. settings are the client settings that hold remit.
func Plan(ctx context.Context, ws *workspace.Workspace, settings []string) ([]Fix, error) {
	files, err := ws.Files(ctx)
	if err != nil {
		return nil, err
	}
	p := &project{ws: ws, files: files, settings: slices.DeleteFunc(slices.Clone(settings), func(f string) bool { return path.Ext(f) != ".json" })}
	p.usage = p.readUsage()
	fixes := slices.Concat(p.prettier(), p.biome(), p.eslint(), p.markdownlint(), p.yamllint())
	return fixes, p.err
}

// project is a workspace whose tools are being looked for.
type project struct {
	ws       *workspace.Workspace
	files    []string
	settings []string // the client settings that are JSON
	usage    string   // the text of the files that would name a tool that the project runs
	err      error    // the first error in reading a file
}

func (p *project) readUsage() string {
	var text strings.Builder
	for _, pattern := range []string{
		"package.json", "pyproject.toml", "requirements*.txt", "tox.ini", "Makefile", "justfile", "Taskfile.y*ml",
		".pre-commit-config.y*ml", "lefthook.y*ml", ".gitlab-ci.yml", ".github/workflows/*",
	} {
		for _, file := range p.matching(pattern) {
			text.WriteString(p.read(file) + "\n")
		}
	}
	return text.String()
}

func (p *project) matching(patterns ...string) (found []string) {
	for _, pattern := range patterns {
		for _, file := range p.files {
			if matches, _ := path.Match(pattern, file); matches {
				found = append(found, file)
			}
		}
	}
	return found
}

// read returns a file's text with LF line ends. A missing file is empty.
func (p *project) read(file string) string {
	return strings.ReplaceAll(string(p.readBytes(file)), "\r\n", "\n")
}

func (p *project) readBytes(file string) []byte {
	content, err := p.ws.Read(file)
	if p.err == nil {
		p.err = err
	}
	return content.Bytes()
}

// edit returns the fix that change makes to a file, which keeps its line ends. There is none if change returns the text
// as it is, and it is left to a person if change returns "".
func (p *project) edit(tool, file, byHand string, change func(text string) string) []Fix {
	before := p.read(file)
	after := change(before)
	mode, exists := p.ws.Kind(file)
	switch {
	case after == "" || exists && !mode.IsRegular():
		return []Fix{{Tool: tool, File: file, ByHand: byHand}}
	case after == before:
		return nil
	case bytes.Contains(p.readBytes(file), []byte("\r\n")):
		after = strings.ReplaceAll(after, "\n", "\r\n")
	}
	return []Fix{{Tool: tool, File: file, Content: []byte(after)}}
}

// ignoreFile adds remit's folder and some more paths to a file in gitignore syntax.
func (p *project) ignoreFile(tool, file string, more ...string) []Fix {
	wanted := append([]string{workspace.Orchestration + "/"}, more...)
	return p.edit(tool, file, "Add "+strings.Join(wanted, " and ")+" to it.", func(text string) string {
		var listed []string
		for line := range strings.Lines(text) {
			listed = append(listed, strings.Trim(strings.TrimSpace(line), "/*"))
		}
		for _, name := range wanted {
			top, _, _ := strings.Cut(name, "/")
			if !slices.Contains(listed, name) && !slices.Contains(listed, top) {
				text = endLine(text) + "/" + name + "\n"
			}
		}
		return text
	})
}

// ownSettings gives remit's folder a settings file of its own for a tool, unless it has one.
func (p *project) ownSettings(tool, name, content string) []Fix {
	file := workspace.Orchestration + "/" + name
	if _, exists := p.ws.Kind(file); exists {
		return nil
	}
	return []Fix{{Tool: tool, File: file, Content: []byte(content)}}
}

// unlisted returns the globs for remit's files that a text does not mention.
func (p *project) unlisted(text string) (globs []string) {
	if !strings.Contains(text, workspace.Orchestration) {
		globs = append(globs, workspace.Orchestration+"/**")
	}
	for _, file := range p.settings {
		if !strings.Contains(text, file) {
			globs = append(globs, file)
		}
	}
	return globs
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// indentOf returns the white space that starts a line.
func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
