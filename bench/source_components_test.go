//go:build bench

package bench

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"remit/internal/source"
	"remit/internal/testing/thirdparty"
)

// BenchmarkSourceRightComponents compares with dependency-cruiser, which has Vue's and Svelte's compilers read their files.
// It does not know Astro, whose compiler turns each component into TypeScript for it first.
func BenchmarkSourceRightComponents(b *testing.B) {
	tools := thirdparty.Npm(b, "dependency-cruiser@17.4.3", "typescript@5.9.3", "@vue/compiler-sfc@3.5.48", "svelte@5.63.0", "@astrojs/compiler@4.0.0")
	for name, c := range map[string]struct{ pkg, folder string }{
		"vue": {"reka-ui@2.12.0", "src"}, "svelte": {"bits-ui@2.22.0", "dist"}, "astro": {"@astrojs/starlight@0.36.0", "."},
	} {
		b.Run(name, func(b *testing.B) {
			dir := thirdparty.Install(b, "npm pack "+c.pkg, func(string) *exec.Cmd {
				return exec.CommandContext(b.Context(), "sh", "-c", "tar xzf $(npm pack --silent "+c.pkg+")")
			})
			root, compiled := b.TempDir(), b.TempDir()
			for _, to := range []string{root, compiled} {
				sourceCopy(b, filepath.Join(dir, "package", c.folder), to, "src", func(name string) bool {
					return !strings.HasSuffix(name, ".d.ts") && name != "package.json"
				})
				sourceWrite(b, to, "tsconfig.json", `{"compilerOptions": {"allowJs": true, "baseUrl": ".", "paths": {"@/*": ["src/*"]}}}`)
			}
			sourceRun(b, tools, nil, "node", "--input-type=module", "-e", `
import {convertToTSX, transform} from "@astrojs/compiler"
import fs from "node:fs"
for (const name of fs.readdirSync(process.argv[1], {recursive: true}).filter(name => name.endsWith(".astro"))) {
  const file = process.argv[1] + "/" + name, text = fs.readFileSync(file, "utf8")
  const scripts = (await transform(text)).scripts.map(script => script.code || "import " + JSON.stringify(script.src))
  fs.writeFileSync(file + ".tsx", [...scripts, (await convertToTSX(text)).code].join("\n"))
}`, compiled)
			sourceWrite(b, compiled, "dc.json", `{"options": {"tsPreCompilationDeps": true, "tsConfig": {"fileName": "tsconfig.json"}}}`)
			peer := map[sourcePair]bool{}
			for p := range sourceCruise(b, filepath.Join(tools, "node_modules", ".bin", "depcruise"), compiled, "src") {
				peer[sourcePair{strings.Replace(p.from, ".astro.tsx", ".astro", 1), p.to}] = true
			}
			typeImport := regexp.MustCompile(`\bimport\s+(type\b|\{\s*type\b)`)
			sourceAgreement{root: root, peer: peer, explainExtra: func(e source.Edge) string {
				if strings.HasSuffix(e.From, ".svelte") && typeImport.MatchString(sourceLines(b, root, e.From)[e.Line-1]) {
					return "an import of types, which Svelte's compiler erases"
				}
				return ""
			}}.report(b)
		})
	}
}
