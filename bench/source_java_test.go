//go:build bench

package bench

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/source"
	"remit/internal/testing/thirdparty"
)

// BenchmarkSourceRightJava compares with the names as javac binds them, in modules of the JDK. REMIT_JAVA names another
// project's folder to compare instead.
func BenchmarkSourceRightJava(b *testing.B) {
	home := filepath.Join(thirdparty.Conda(b, "openjdk=21.0.10"), "lib", "jvm")
	if root := os.Getenv("REMIT_JAVA"); root != "" {
		sourceJavac(b, home, root)
		return
	}
	archive, err := zip.OpenReader(filepath.Join(home, "lib", "src.zip"))
	if err != nil {
		b.Fatal(err)
	}
	defer archive.Close()
	for _, module := range []string{"jdk.compiler", "java.net.http"} {
		b.Run(module, func(b *testing.B) {
			root := b.TempDir()
			sources, _ := fs.Sub(archive, module)
			if err := os.CopyFS(root, sources); err != nil {
				b.Fatal(err)
			}
			sourceJavac(b, home, root, "--patch-module", module+"="+root, "-d", b.TempDir())
		})
	}
}

func sourceJavac(b *testing.B, home, root string, options ...string) {
	peer := map[sourcePair]bool{}
	argv := append([]string{filepath.Join(home, "bin", "java"), "-Xmx2g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "testdata/source/Edges.java", root}, options...)
	for line := range strings.Lines(string(sourceRun(b, ".", nil, argv...))) {
		from, to, _ := strings.Cut(strings.TrimSpace(line), "\t")
		peer[sourcePair{from, to}] = true
	}
	sourceAgreement{root: root, peer: peer, explainExtra: func(e source.Edge) string {
		if strings.HasSuffix(e.From, "module-info.java") {
			return "in a module-info.java, which javac was not given"
		}
		return ""
	}}.report(b)
}
