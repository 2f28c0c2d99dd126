// Package resources is remit's MCP resources, a file each. A resource only says
// how it is read: subscriptions (watch.go) notice a change by reading it again.
package resources

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/fault"
)

const (
	jsonType     = "application/json"
	markdownType = "text/markdown"
)

type resource struct {
	URI                      string // may end in {id}
	Name, Title, Description string
	MIME                     string
	AgentForge               bool // it is also served as agentforge://, where that tool's users look
	Read                     func(ctx context.Context, r *governance.Repo, id string) ([]byte, error)
}

var registry []resource

func register(r resource) {
	registry = append(registry, r)
	if r.AgentForge {
		r.URI, r.Name = strings.Replace(r.URI, "remit:", "agentforge:", 1), "agentforge-"+r.Name
		registry = append(registry, r)
	}
}

// Add gives a server every resource. Each is read in the connection's workspace,
// or in the one that a ?workspace=NAME query names.
func Add(server *mcp.Server, session func(*mcp.ServerSession) *governance.Session) {
	read := func(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		target, err := locate(session(req.Session), req.Params.URI)
		if err != nil {
			return nil, protocolError(req.Params.URI, err)
		}
		content, err := target.read(ctx)
		if err != nil {
			return nil, protocolError(req.Params.URI, err)
		}
		return &mcp.ReadResourceResult{
			Cacheable: mcp.Cacheable{CacheScope: "private"}, // by default, any proxy may show it to others
			Contents:  []*mcp.ResourceContents{{URI: req.Params.URI, MIMEType: target.MIME, Text: string(content)}},
		}, nil
	}
	for _, r := range registry {
		if strings.HasSuffix(r.URI, "{id}") {
			server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: r.URI, Name: r.Name, Title: r.Title, Description: r.Description, MIMEType: r.MIME}, read)
		} else {
			server.AddResource(&mcp.Resource{URI: r.URI, Name: r.Name, Title: r.Title, Description: r.Description, MIMEType: r.MIME}, read)
		}
	}
	server.AddResourceTemplate(&mcp.ResourceTemplate{
		URITemplate: "remit://{+resource}?workspace={workspace}", Name: "in-workspace", Title: "A resource of a named workspace",
		Description: "Any other resource, read in a workspace that the connection has not selected.",
	}, read)
}

// target is a resource in one workspace.
type target struct {
	resource
	repo *governance.Repo
	id   string
}

func (t target) read(ctx context.Context) (content []byte, err error) {
	defer fault.RecoverPanic(&err)
	return t.Read(ctx, t.repo, t.id)
}

func locate(session *governance.Session, uri string) (t target, err error) {
	base, query, _ := strings.Cut(uri, "?")
	values, _ := url.ParseQuery(query) // an invalid query is treated as naming no workspace
	for _, r := range registry {
		prefix, takesID := strings.CutSuffix(r.URI, "{id}")
		id, under := strings.CutPrefix(base, prefix)
		hasID := id != ""
		if !under || hasID != takesID {
			continue
		}
		t = target{resource: r}
		if t.id, err = url.PathUnescape(id); err != nil {
			break
		}
		t.repo, err = session.Repo(values.Get("workspace"))
		return t, err
	}
	return t, fault.New(fault.NotFound, "there is no resource %.200s", uri)
}

// protocolError keeps the refusal's code and next step, in the error's data.
func protocolError(uri string, err error) error {
	refusal := fault.From(err)
	if refusal.Code == fault.NotFound {
		return mcp.ResourceNotFoundError(uri)
	}
	data, _ := json.Marshal(refusal) // without it, the message still has the code and the next step
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: string(refusal.Code) + ": " + refusal.Message + " " + refusal.Next, Data: data}
}

// asJSON passes an error on, or else encodes the value for people to read too.
func asJSON[T any](value T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(value, "", "  ")
}
