package tools

import (
	"context"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// rootsRequest names the question for the client's roots, among a result's input requests.
const rootsRequest = "roots"

// followClient finds out which worktree the client is in. Claude Code sends no notice
// when its roots change, so they are asked for at each call. Where the client must
// repeat the call with the answer, it returns the result that asks.
//
//nolint:staticcheck // roots are deprecated, and clients offer nothing in their place
func (c *call) followClient(ctx context.Context) *mcp.CallToolResult {
	var announced bool
	c.session, announced = c.session.During(c.actor("").Call)
	capabilities := c.req.ClientCapabilities()
	if announced || capabilities == nil || capabilities.RootsV2 == nil || c.req.Params.RequestState != "" || !c.session.MayHaveMoved() {
		return nil
	}
	var list *mcp.ListRootsResult
	switch {
	case c.req.ProtocolVersion() < roundTripVersion:
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		var err error
		if list, err = c.req.Session.ListRoots(ctx, nil); err != nil {
			slog.Warn("the client did not list its roots, so the workspace stays as it is", "error", err)
		}
	case len(c.req.Params.InputResponses) == 0:
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{rootsRequest: &mcp.ListRootsParams{}}}
	default:
		list, _ = c.req.Params.InputResponses[rootsRequest].(*mcp.ListRootsResult)
	}
	if list != nil {
		var dirs []string
		for _, root := range list.Roots {
			if dir, ok := localPath(root.URI); ok {
				dirs = append(dirs, dir)
			}
		}
		c.session.Follow(dirs)
	}
	return nil
}

// localPath returns the path of a file URI on this machine. On Windows, such a URI has a slash before the drive.
func localPath(uri string) (string, bool) {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
		return "", false
	}
	path := u.Path
	if onDrive := strings.TrimPrefix(path, "/"); filepath.VolumeName(onDrive) != "" {
		path = onDrive
	}
	return filepath.FromSlash(path), filepath.IsAbs(path)
}
