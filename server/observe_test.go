package server

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"

	"remit/internal/fault"
	"remit/internal/telemetry"
)

// TestACallIsExportedWithoutItsArguments runs itself again as the server, since
// a process sets up telemetry only once.
func TestACallIsExportedWithoutItsArguments(t *testing.T) {
	const variable, traceID = "SERVER_TEST_EXPORT", "0123456789abcdef0123456789abcdef"
	if os.Getenv(variable) != "" {
		pipe(t, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_file","arguments":{"path":"private-name"},`+
			`"_meta":{"traceparent":"00-`+traceID+`-0123456789abcdef-01"}}}`)
		telemetry.Shutdown()
		return
	}
	var mu sync.Mutex
	var exported bytes.Buffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&exported, req.Body) // A short read fails the checks below.
	}))
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{variable + "=1", "TMPDIR=" + t.TempDir(), "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=" + collector.URL}
	out, err := cmd.CombinedOutput()
	collector.Close()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for text, want := range map[string]bool{"tools/call read_file": true, string(fault.NotFound): true, traceID: true, "private-name": false} {
		if bytes.Contains(exported.Bytes(), []byte(text)) != want {
			t.Errorf("%q being exported should be %v", text, want)
		}
	}
}
