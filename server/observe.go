package server

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
	"remit/internal/telemetry"
)

// observeCalls gives each request a span and a duration, under the names of
// OpenTelemetry's conventions for MCP. Arguments and results are never exported.
func observeCalls(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		op := telemetry.Operation{
			Span: method, Metric: "mcp.server.operation.duration",
			Labels: map[string]string{"mcp.method.name": method}, Parent: map[string]string{},
		}
		if call, ok := req.(*mcp.CallToolRequest); ok && call.Params != nil {
			op.Span = method + " " + call.Params.Name
			op.Labels["gen_ai.tool.name"] = call.Params.Name
			for _, key := range []string{"traceparent", "tracestate"} {
				op.Parent[key], _ = call.Params.Meta[key].(string)
			}
		}
		if extra := req.GetExtra(); extra != nil && op.Parent["traceparent"] == "" {
			op.Parent["traceparent"], op.Parent["tracestate"] = extra.Header.Get("Traceparent"), extra.Header.Get("Tracestate")
		}
		ctx, done := telemetry.Observe(ctx, op)
		res, err := next(ctx, method, req)
		if result, ok := res.(*mcp.CallToolResult); ok && err == nil && result.IsError {
			done(refusalIn(result))
		} else {
			done(err)
		}
		return res, err
	}
}

func refusalIn(result *mcp.CallToolResult) error {
	for _, content := range result.Content {
		var body struct{ Error *fault.Error }
		if text, ok := content.(*mcp.TextContent); ok && json.Unmarshal([]byte(text.Text), &body) == nil && body.Error != nil {
			return body.Error
		}
	}
	return fault.New(fault.Internal, "the tool failed without saying why")
}
