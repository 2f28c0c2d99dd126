package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/fault"
)

// Stdio serves one client until its input or the context ends. All calls share one
// session, even in the protocol versions that have no sessions.
func Stdio(ctx context.Context, o Options, in io.Reader, out io.Writer) error {
	session := o.Hub.Connect(o.Pin)
	session.Follows = o.Pin.Task == ""
	defer session.Close()
	page := newPage(o)
	defer page.close()
	server, err := o.newServer(func(*mcp.ServerSession) *governance.Session { return session }, page)
	if err != nil {
		return err
	}
	o.recoverAll(ctx)
	conn := newLineConn(ctx, out)
	go conn.readAll(bufio.NewReaderSize(in, 64<<10))
	if err := server.Run(ctx, conn); err != nil && ctx.Err() == nil {
		return err
	}
	return nil
}

// lineConn is the stdio transport. The SDK's own ends the session at the first
// line that is malformed or too long, and drops the calls still running when
// its input ends. This one answers such a line with an error and goes on, and
// lets calls finish, so that requests can be piped in.
type lineConn struct {
	messages chan jsonrpc.Message
	done     <-chan struct{} // closed when the connection ends
	cancel   context.CancelFunc

	mu        sync.Mutex
	out       io.Writer
	pending   map[jsonrpc.ID]*batch // the calls not yet answered; nil if not part of a batch
	cancelled map[jsonrpc.ID]bool   // those of them that the client has cancelled, which get no answer
}

func newLineConn(ctx context.Context, out io.Writer) *lineConn {
	ctx, cancel := context.WithCancel(ctx)
	return &lineConn{
		messages: make(chan jsonrpc.Message), done: ctx.Done(), cancel: cancel, out: out,
		pending: map[jsonrpc.ID]*batch{}, cancelled: map[jsonrpc.ID]bool{},
	}
}

// batch gathers the answers to calls that came in one array.
type batch struct {
	answers []json.RawMessage
	left    int
}

// drainTimeout is how long calls may still run once the client has closed its end.
const drainTimeout = 3 * time.Second

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *lineConn) SessionID() string                               { return "" }

func (c *lineConn) Close() error {
	c.cancel()
	return nil
}

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.done:
		return nil, io.EOF
	}
}

// readAll passes on each message until the input ends. It then waits up to
// drainTimeout for the pending calls, and closes the connection.
func (c *lineConn) readAll(in *bufio.Reader) {
	defer c.cancel()
	for {
		line, whole, err := readLine(in)
		if !whole {
			c.refuse(line, jsonrpc.CodeInvalidRequest, fault.New(fault.TooLarge, "the request is larger than %d MiB", maxRequestBytes>>20).
				Then("Send less at a time. Nothing was done."))
		} else if line = bytes.TrimSpace(line); len(line) > 0 {
			c.dispatch(line)
		}
		if err != nil {
			break
		}
	}
	for deadline := time.Now().Add(drainTimeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		c.mu.Lock()
		idle := len(c.pending) == 0
		c.mu.Unlock()
		if idle {
			return
		}
	}
}

// readLine returns the next line. Of a line that is too long it returns only
// the start and the end, where the request's id is likely to be.
func readLine(in *bufio.Reader) (line []byte, whole bool, err error) {
	const kept = 200
	var parts [][]byte
	size := 0
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = in.ReadSlice('\n')
		size += len(part)
		if size > maxRequestBytes {
			parts = [][]byte{parts[0], parts[len(parts)-1]}
		}
		parts = append(parts, bytes.Clone(part))
	}
	line = bytes.Join(parts, nil)
	if size > maxRequestBytes {
		return append(line[:kept:kept], line[len(line)-kept:]...), false, err
	}
	return line, true, err
}

func (c *lineConn) dispatch(line []byte) {
	items := []json.RawMessage{line}
	var group *batch
	if line[0] == '[' {
		var list []json.RawMessage
		if json.Unmarshal(line, &list) == nil && len(list) > 0 {
			items = list
			group = new(batch)
		}
	}
	var messages []jsonrpc.Message
	for _, item := range items {
		message, err := jsonrpc.DecodeMessage(item)
		if err != nil {
			code := int64(jsonrpc.CodeParseError)
			if json.Valid(item) {
				code = jsonrpc.CodeInvalidRequest
			}
			c.refuse(item, code, fault.New(fault.Validation, "this line is not a JSON-RPC message: %.200s", err.Error()).Then("Send one message a line."))
			continue
		}
		c.expect(message, group)
		c.noteCancelled(message)
		messages = append(messages, message)
	}
	for _, message := range messages {
		select {
		case c.messages <- message:
		case <-c.done:
		}
	}
}

// expect notes that a message needs an answer, if it is a call.
func (c *lineConn) expect(message jsonrpc.Message, group *batch) {
	req, ok := message.(*jsonrpc.Request)
	// subscriptions/listen is answered only when the connection ends, so nothing waits for it.
	if !ok || !req.IsCall() || req.Method == "subscriptions/listen" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, duplicate := c.pending[req.ID]; duplicate {
		return
	}
	c.pending[req.ID] = group
	if group != nil {
		group.left++
	}
}

// noteCancelled notes the call that a message cancels, if it is such a notification.
func (c *lineConn) noteCancelled(message jsonrpc.Message) {
	req, ok := message.(*jsonrpc.Request)
	var params mcp.CancelledParams
	if !ok || req.Method != "notifications/cancelled" || json.Unmarshal(req.Params, &params) != nil {
		return
	}
	id, err := jsonrpc.MakeID(params.RequestID)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, waiting := c.pending[id]; waiting && err == nil {
		c.cancelled[id] = true
	}
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		group, cancelled := c.pending[response.ID], c.cancelled[response.ID]
		delete(c.pending, response.ID)
		delete(c.cancelled, response.ID)
		if group == nil && cancelled {
			return nil
		}
		if group != nil {
			if !cancelled {
				group.answers = append(group.answers, line)
			}
			group.left--
			if group.left > 0 || len(group.answers) == 0 {
				return nil
			}
			if line, err = json.Marshal(group.answers); err != nil {
				return err
			}
		}
	}
	_, err = c.out.Write(append(line, '\n'))
	return err
}

var idMember = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[{,]\s*"id"\s*:\s*(-?\d{1,15}|"[\w.:-]*")`) })

// refuse answers a line that could not be decoded, under its id if one can be found.
func (c *lineConn) refuse(line []byte, code int64, refusal *fault.Error) {
	id := []byte("null")
	if match := idMember().FindSubmatch(line); match != nil && json.Valid(match[1]) {
		id = match[1]
	}
	data, _ := json.Marshal(refusal) // it holds only text
	wire, _ := json.Marshal(jsonrpc.Error{Code: code, Message: string(refusal.Code) + ": " + refusal.Message, Data: data})
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintf(c.out, "{\"jsonrpc\":\"2.0\",\"id\":%s,\"error\":%s}\n", id, wire)
}
