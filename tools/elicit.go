package tools

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/fault"
)

// roundTripVersion is the first protocol version in which a server cannot call
// its client: it returns a dialog as the result, and the call is repeated with
// the answer.
const roundTripVersion = "2026-07-28"

// runWithApprovals runs a tool, and runs it again each time that a person has decided
// an approval that it needs. Where the client must repeat the call itself, it
// returns the dialog as a *mcp.CallToolResult.
func (c *call) runWithApprovals(ctx context.Context, t tool) (any, error) {
	if q, answered := c.applyAnswer(ctx); answered && q.Question {
		return questionResult(q), nil
	}
	for {
		out, err := t.run(ctx, c)
		if !fault.Is(err, fault.ApprovalRequired) || c.work == nil {
			return out, err
		}
		needed := fault.From(err)
		id, _ := needed.Details["approval_id"].(string)
		q, lookupErr := c.work.Repo.Request(id)
		if lookupErr != nil {
			return out, err
		}
		dialog, settled := c.show(ctx, c.work.Repo, q)
		switch {
		case dialog != nil:
			return dialog, nil
		case !settled:
			return nil, needed.Then("%s", strings.TrimSpace(c.showElsewhere(c.work.Repo, q)+" "+needed.Next))
		}
	}
}

func (c *call) showElsewhere(r *governance.Repo, q governance.Request) string {
	if c.Asked == nil {
		return ""
	}
	return c.Asked(r, q)
}

// openDialogs holds the ids of the requests whose dialog is open in some client.
var openDialogs sync.Map

// show asks the person in a dialog, if the client can show one. It returns the
// result that carries the dialog, or else whether the person has answered.
func (c *call) show(ctx context.Context, r *governance.Repo, q governance.Request) (dialog *mcp.CallToolResult, settled bool) {
	if !c.canShow(r) || c.req.Params.RequestState == sign(r, q.ID) { // The state matches if the person dismissed this dialog.
		return nil, false
	}
	if c.req.ProtocolVersion() >= roundTripVersion {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{q.ID: dialogFor(q)}, RequestState: sign(r, q.ID)}, false
	}
	// The dialog outlives the call: a person may take longer than a client waits,
	// and their answer still counts.
	closed := make(chan struct{})
	if other, open := openDialogs.LoadOrStore(q.ID, closed); open {
		closed = other.(chan struct{})
	} else {
		go func() {
			defer close(closed)
			defer openDialogs.Delete(q.ID)
			ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), q.Expires)
			defer cancel()
			if answer, err := c.req.Session.Elicit(ctx, dialogFor(q)); err == nil {
				c.recordAnswer(ctx, r, q, answer)
			}
		}()
	}
	q, err := governance.Await(ctx, time.Hour, func() (governance.Request, bool, error) {
		dismissed := false
		select {
		case <-closed:
			dismissed = true
		default:
		}
		q, err := r.Request(q.ID)
		return q, dismissed || q.Status != governance.Waiting, err
	})
	return nil, err == nil && q.Status != governance.Waiting && q.Status != governance.Withdrawn
}

// canShow reports whether the client can and may show a dialog. It may not if a
// governed command or a task started this server: the client is then an
// agent's own program, with no person at it.
func (c *call) canShow(r *governance.Repo) bool {
	capabilities := c.req.ClientCapabilities()
	if capabilities == nil || capabilities.Elicitation == nil || c.session.Pin.Task != "" || governance.PersonOnly("answer") != nil {
		return false
	}
	p, err := r.Policy()
	return err == nil && p.Config.Approvals.InClient && (capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil)
}

// applyAnswer records the answer to a dialog, if this call repeats one to carry it.
func (c *call) applyAnswer(ctx context.Context) (q governance.Request, answered bool) {
	for id, response := range c.req.Params.InputResponses {
		answer, ok := response.(*mcp.ElicitResult)
		for _, r := range c.session.Hub.Repos() {
			if !ok || !hmac.Equal([]byte(c.req.Params.RequestState), []byte(sign(r, id))) {
				continue
			}
			if q, err := r.Request(id); err == nil {
				c.recordAnswer(ctx, r, q, answer)
				q, err = r.Request(id)
				return q, err == nil
			}
		}
	}
	return q, false
}

func (c *call) recordAnswer(ctx context.Context, r *governance.Repo, q governance.Request, answer *mcp.ElicitResult) {
	d := governance.Decision{Approve: answer.Action == "accept", Via: "client", By: r.Person(ctx)}
	d.Text, _ = answer.Content["response"].(string)
	always, _ := answer.Content["always"].(bool)
	d.Always = always && q.Class != ""
	var err error
	switch {
	case answer.Action != "accept" && answer.Action != "decline": // The dialog was dismissed, so the request keeps waiting.
	case !q.Question:
		_, err = r.Settle(ctx, q.ID, d)
	case d.Approve:
		_, err = r.Answer(ctx, q.ID, d)
	default:
		_, err = r.Withdraw(ctx, q.ID)
	}
	if err != nil {
		slog.Warn("an answer from the client did not count", "request", q.ID, "error", err)
	}
}

func dialogFor(q governance.Request) *mcp.ElicitParams {
	const shown = 8000
	response := &jsonschema.Schema{Type: "string", Title: "A note for the agent"}
	form := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"response": response}}
	if q.Question {
		response.Title, form.Required = "Your answer", []string{"response"}
		for _, option := range q.Options {
			response.Enum = append(response.Enum, option)
		}
		return &mcp.ElicitParams{Message: q.Title, RequestedSchema: form}
	}
	if q.Class != "" {
		form.Properties["always"] = &jsonschema.Schema{Type: "boolean", Title: "Always, for this intent", Description: "Stops asking about " + q.Covers}
	}
	message := fmt.Sprintf("Approve: %s?\nAsked because %s.\n\n%s", q.Title, strings.Join(q.Reasons, "; "), clip(q.Detail, shown))
	if len(q.Detail) > shown {
		message += fmt.Sprintf("\n\nThe middle is left out here; `remit approvals %s` shows it all.", q.ID)
	}
	return &mcp.ElicitParams{Message: message, RequestedSchema: form}
}

var signingKey = sync.OnceValue(rand.Text)

// sign proves that this process showed a request's dialog, so that an answer
// cannot be sent for one that it did not.
func sign(r *governance.Repo, id string) string {
	mac := hmac.New(sha256.New, []byte(signingKey()))
	mac.Write([]byte(r.Root + "\x00" + id))
	return fmt.Sprintf("%s:%x", id, mac.Sum(nil))
}

// checkState refuses a requestState that this process did not sign, with the
// JSON-RPC error that the protocol demands.
func (c *call) checkState() error {
	state := c.req.Params.RequestState
	id, _, _ := strings.Cut(state, ":")
	signed := func(r *governance.Repo) bool { return hmac.Equal([]byte(state), []byte(sign(r, id))) }
	if state == "" || slices.ContainsFunc(c.session.Hub.Repos(), signed) {
		return nil
	}
	return &jsonrpc.Error{
		Code:    jsonrpc.CodeInvalidParams,
		Message: "This requestState was altered, or is from before the server restarted. Nothing was done. Repeat the call without it.",
	}
}
