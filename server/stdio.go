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

// Stdio serves one client until its input or the context ends. The process is
// the connection, in every protocol version.
func Stdio(ctx context.Context, o Options, in io.Reader, out io.Writer) error {
	session := o.Hub.Connect(o.Pin)
	defer session.Close()
	page := newPage(o)
	defer page.close()
	server, err := o.newServer(func(*mcp.ServerSession) *governance.Session { return session }, page)
	if err != nil {
		return err
	}
	o.recoverAll(ctx)
	conn := &lineConn{out: out, messages: make(chan jsonrpc.Message), pending: map[jsonrpc.ID]*batch{}}
	conn.life, conn.end = context.WithCancel(ctx)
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
	life     context.Context
	end      context.CancelFunc

	mu      sync.Mutex
	out     io.Writer
	pending map[jsonrpc.ID]*batch // the calls not yet answered; nil if not part of a batch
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
	c.end()
	return nil
}

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.life.Done():
		return nil, io.EOF
	}
}

func (c *lineConn) readAll(in *bufio.Reader) {
	defer c.end()
	for err := error(nil); err == nil; {
		var line []byte
		var whole bool
		if line, whole, err = readLine(in); !whole {
			c.refuse(line, jsonrpc.CodeInvalidRequest, fault.New(fault.TooLarge, "the request is larger than %d MiB", maxRequestBytes>>20).
				Then("Send less at a time. Nothing was done."))
		} else if line = bytes.TrimSpace(line); len(line) > 0 {
			c.dispatch(line)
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

// readLine returns the next line or, of one past the limit, only its two ends.
func readLine(in *bufio.Reader) (line []byte, whole bool, err error) {
	const kept = 200
	var parts [][]byte
	size := 0
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = in.ReadSlice('\n')
		if size += len(part); size > maxRequestBytes {
			parts = [][]byte{parts[0], parts[len(parts)-1]}
		}
		parts = append(parts, bytes.Clone(part))
	}
	if line = bytes.Join(parts, nil); size > maxRequestBytes {
		return append(line[:kept:kept], line[len(line)-kept:]...), false, err
	}
	return line, true, err
}

func (c *lineConn) dispatch(line []byte) {
	items := []json.RawMessage{line}
	var group *batch
	if line[0] == '[' {
		if group = new(batch); json.Unmarshal(line, &items) != nil || len(items) == 0 {
			items, group = []json.RawMessage{line}, nil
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
		messages = append(messages, message)
	}
	for _, message := range messages {
		select {
		case c.messages <- message:
		case <-c.life.Done():
		}
	}
}

func (c *lineConn) expect(message jsonrpc.Message, group *batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A listening call is answered only when the connection ends.
	if req, ok := message.(*jsonrpc.Request); ok && req.IsCall() && req.Method != "subscriptions/listen" {
		if _, twice := c.pending[req.ID]; !twice {
			if c.pending[req.ID] = group; group != nil {
				group.left++
			}
		}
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
		group := c.pending[response.ID]
		if delete(c.pending, response.ID); group != nil {
			if group.answers, group.left = append(group.answers, line), group.left-1; group.left > 0 {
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

// refuse answers a line that could not be decoded, under its id if one shows.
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
